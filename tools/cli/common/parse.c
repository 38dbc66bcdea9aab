// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "parse.h"
#include "text.h"

uint64_t parse_number(const char *option, const char *text, uint64_t low, uint64_t high)
{
	uint64_t number;
	const char *fault = scan_number(text, &number);

	if (!fault && (number < low || number > high))
		fault = number < low ? "is too small" : "is too large";
	if (fault)
		errx(EXIT_USAGE, "%s: '%s' %s; give a whole number from %" PRIu64 " to %" PRIu64,
		     option, printable(text), fault, low, high);
	return number;
}

uint64_t parse_interval(const char *option, const char *text)
{
	uint64_t interval_ns;
	const char *fault = scan_interval(text, &interval_ns);

	if (fault)
		errx(EXIT_USAGE, "%s: '%s' %s; give a time such as 0.5, 2s, 250ms, 1min or 1h",
		     option, printable(text), fault);
	return interval_ns;
}

double parse_percent(const char *option, const char *text, double low)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || !(is_name(end, "") || is_name(end, "%")) || !isfinite(percent) || percent < low)
		errx(EXIT_USAGE, "%s: '%s' %s; give a percentage of %g or more, such as 0.5 or 2%%", option, printable(text),
		     *end == ',' ? "has a comma for a decimal point" :
		     end > text && percent < low ? "is too small" : "is not a number", low);
	return percent / 100;
}

const char *parse_output(const char *option, const char *text)
{
	if (!*text)
		errx(EXIT_USAGE, "%s: the name is empty; name a file, or leave it out", option);
	return text;
}

void parse_cpus(const char *option, const char *text, struct cpu_list *cpus)
{
	struct cpu_list more;
	const char *fault = scan_cpus(text, &more);

	if (fault)
		errx(EXIT_USAGE, "%s: '%s' %s; give a list such as 0-3,8, or all",
		     option, printable(text), fault);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		cpus->has[cpu] |= more.has[cpu];
	cpus->all |= more.all;
}
