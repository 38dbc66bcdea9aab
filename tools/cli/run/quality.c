// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "quality.h"

const char *quality_text(struct count count)
{
	static char text[96];
	char *end = text;

	if (count.estimated < count.value && count.estimated)
		end += sprintf(end, ", %.2g%% estimated", fmin(100 * count_estimated_share(count), 99));
	else if (count.flags & CPUCLK_ESTIMATED && count.estimated == count.value)
		end = stpcpy(end, ", estimated");
	if (count.resolution)
		end += sprintf(end, ", in steps of %.0f", count.resolution);
	if (count.flags & CPUCLK_INCOMPLETE)
		end = stpcpy(end, ", incomplete");
	if (end == text)
		return "";
	strcpy(end, ")");
	return memcpy(text, " (", 2);
}

json_t *quality_json(json_t *object, struct count count)
{
	json_object_update_new(object, json_pack("{sssbsbso}", "method", cpuclk_method_name(count.method),
						 "complete", count_is_complete(count),
						 "estimated", !!(count.flags & CPUCLK_ESTIMATED),
						 "resolution_cycles", json_count(count.resolution ?: NAN)));
	return object;
}

void quality_warn(const char *subject, struct count count)
{
	if (count.flags & CPUCLK_PRIVILEGED)
		warnx("%s lack a set-user-ID or otherwise privileged program, which the kernel stops counting; run cpuclk as that user, or estimate with --method timed",
		      subject);
	if (count.flags & CPUCLK_STILL_RUNNING)
		warnx("%s lack a process that is still running after the command has ended; have the command wait for it",
		      subject);
	if ((count.flags & (CPUCLK_INCOMPLETE | CPUCLK_PRIVILEGED | CPUCLK_STILL_RUNNING)) == CPUCLK_INCOMPLETE)
		warnx("%s may lack children that this method cannot follow: those of a process that ignores SIGCHLD, or that is named by -p; use the module or perf",
		      subject);
}

json_t *json_count(double value)
{
	return isnan(value) ? json_null() : json_integer(llround(value));
}
