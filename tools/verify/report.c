// SPDX-License-Identifier: GPL-2.0-only
/* The report. It is pasted in public, so nothing in it names a person, a host or a program. */
#include <stdarg.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "verify.h"

static int counts[FOUND + 1];

static void print_rate(const char *name)
{
	const char *hz = text_of(SYS "%s", name);

	printf(", %s %s", name, *hz ? hz : "-");
}

void report_machine(void)
{
	struct processor p = identify();
	struct utsname system;

	printf("cpuclk verify, module %s\n", text_of("/sys/module/cpuclk/version"));
	printf("processor  %s\n", p.brand + strspn(p.brand, " "));
	printf("           %s family %#x model %#x stepping %u, %ld CPUs%s\n", p.vendor, p.family,
	       p.model, p.stepping, sysconf(_SC_NPROCESSORS_ONLN), p.guest ? ", in a guest" : "");
	/* Whoever builds a kernel may put any name after its number. */
	uname(&system);
	printf("kernel     %.*s\n", (int)strspn(system.release, "0123456789."), system.release);
	printf("source     %s", text_of(SYS "source"));
	print_rate("tsc_hz");
	print_rate("mperf_hz");
	printf(", nominal %s", text_of(SYS "tsc_nominal_hz"));
	printf(" by %s\n", text_of(SYS "tsc_nominal_source"));
}

void report(enum verdict verdict, const char *subject, const char *format, ...)
{
	static const char *const words[] = { "ok", "FAIL", "skipped", "found" };
	va_list arguments;

	counts[verdict]++;
	printf("%-10s %-11s ", words[verdict], subject);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	fflush(stdout);	/* a machine may not come back from suspend */
}

int report_result(bool compared)
{
	printf("result     %s: %d passed, %d failed, %d skipped\n",
	       counts[FAIL] ? "FAILED" : compared ? "passed" : "inconclusive", counts[PASS],
	       counts[FAIL], counts[SKIP]);
	return counts[FAIL] || !compared;
}
