// SPDX-License-Identifier: GPL-2.0-only
/* The registers that tell of limits: their values, and the module's word. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "verify.h"

#define MSR_THERM_STATUS	0x19c
#define MSR_CLOCK_MODULATION	0x19a
#define MAX_INTERVAL_MS		5000

static bool read_one(int msr, uint32_t number, uint64_t *value)
{
	return pread(msr, value, sizeof(*value), number) == sizeof(*value);
}

static void report_registers(int msr, const uint32_t *numbers)
{
	char text[512] = "", *end = text;
	uint64_t value;

	for (; *numbers; numbers++)
		if (read_one(msr, *numbers, &value))
			end += sprintf(end, "%s%#x %#" PRIx64, end == text ? "" : ", ", *numbers, value);
	report(FOUND, "registers", "%s", text);
}

/* Bits come and go, so only one that stays set through a whole interval must show. */
static void check_steady_limits(int cpu, int msr)
{
	uint64_t end = raw_ns() + 2.5e6 * file_value_at(PARAMS "interval_ms");
	uint64_t status = UINT64_MAX, modulation = UINT64_MAX, value;
	const char *said;

	do {
		spin_until(raw_ns() + 1000000);
		status &= read_one(msr, MSR_THERM_STATUS, &value) ? value : 0;
		modulation &= read_one(msr, MSR_CLOCK_MODULATION, &value) ? value : 0;
	} while (raw_ns() < end);
	said = text_of(SYS "cpu%d/limits", cpu);
	if ((status & 1 && !strstr(said, "thermal")) || (status & 4 && !strstr(said, "prochot")) ||
	    (modulation & 0x10 && !strstr(said, "modulation")))
		report(FAIL, "limits", "MSRs 0x19c and 0x19a show a limit, but cpu%d has '%s'", cpu, said);
	else
		report(FOUND, "limits", "%s, on cpu%d under load", said, cpu);
}

void check_limits(int cpu)
{
	static const uint32_t intel[] = {
		0xce, 0x19a, 0x19c, 0x1a0, 0x1b1, 0x648, 0x64b, 0x64f, 0x690, 0x770, 0x771, 0x774, 0
	}, amd[] = {
		0xc0010015, 0xc0010061, 0xc00102b0, 0xc00102b1, 0xc00102b3, 0
	};
	int msr;

	move_to(cpu);
	msr = open_msr(cpu, O_RDONLY);
	if (file_value_at(PARAMS "interval_ms") > MAX_INTERVAL_MS)
		report(SKIP, "limits", "with the module's interval_ms that would take too long");
	else if (*text_of(SYS "cpu%d/limits", cpu))
		check_steady_limits(cpu, msr);
	else
		report(FOUND, "limits", "this processor does not say");
	report_registers(msr, processor.identity.vendor == CPUCLK_INTEL ? intel : amd);
	close(msr);
}
