// SPDX-License-Identifier: GPL-2.0-only
/* The report. It is pasted in public, so nothing in it names a person, a host or a program. */
#include <stdarg.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/text.h"
#include "verify.h"

static int counts[FOUND + 1];

void report_machine(void)
{
	static const char *const rates[][2] = {
		{ "source     ", "source" }, { ", tsc_hz ", "tsc_hz" }, { ", mperf_hz ", "mperf_hz" },
		{ ", nominal ", "tsc_nominal_hz" }, { " by ", "tsc_nominal_source" },
	};
	struct utsname system;

	printf("cpuclk verify " VERSION ", module %s\n", file_inode(SYS) ? text_of("/sys/module/cpuclk/version") : "not loaded");
	printf("processor  %s\n", printable(processor.name + strspn(processor.name, " ")));
	printf("           family %#x model %#x stepping %u, %ld CPUs%s\n", processor.identity.family, processor.identity.model,
	       processor.stepping, sysconf(_SC_NPROCESSORS_ONLN), processor.identity.guest ? ", in a guest" : "");
	/* Whoever builds a kernel may put any name after its number. */
	uname(&system);
	printf("kernel     %.*s\n", (int)strspn(system.release, "0123456789."), system.release);
	if (!file_inode(SYS))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		const char *value = text_of(SYS "%s", rates[i][1]);

		printf("%s%s", rates[i][0], *value ? value : "-");
	}
	putchar('\n');
}

void report(enum outcome outcome, const char *subject, const char *format, ...)
{
	static const char *const words[] = { "ok", "FAIL", "skipped", "found" };
	va_list arguments;

	flockfile(stdout);
	counts[outcome]++;
	printf("%-10s %-11s ", words[outcome], subject);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	fflush(stdout);	/* a machine may not come back from suspend */
	funlockfile(stdout);
}

int report_result(bool compared)
{
	printf("result     %s: %d passed, %d failed, %d skipped\n",
	       counts[FAIL] ? "FAILED" : compared ? "passed" : "inconclusive", counts[PASS], counts[FAIL], counts[SKIP]);
	puts(counts[FAIL] ? "Do not rely on the module's figures on this machine. Please send this report to the project." :
	     compared ? "The module counts right on this machine, as far as these checks can tell." :
	     "The module's totals could not be checked on this machine; the skipped lines say why.");
	return counts[FAIL] || !compared;
}
