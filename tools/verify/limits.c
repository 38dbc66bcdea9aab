// SPDX-License-Identifier: GPL-2.0-only
/* The registers that tell of limits: their values, what a read costs, and the module's word. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

#include "verify.h"

#define MSR_THERM_STATUS	0x19c
#define MSR_CLOCK_MODULATION	0x19a
/* A register within the core, whose read costs next to nothing. */
#define MSR_FS_BASE		0xc0000100

static bool read_one(int msr, uint32_t number, uint64_t *value)
{
	return pread(msr, value, sizeof(*value), number) == sizeof(*value);
}

/* In ticks of the TSC, with the system call: the least of many tries. */
static int64_t cost_of(int msr, uint32_t number)
{
	uint64_t least = UINT64_MAX, value;

	for (int i = 0; i < 50; i++) {
		uint64_t start = __rdtsc(), took;

		read_one(msr, number, &value);
		took = __rdtsc() - start;
		least = took < least ? took : least;
	}
	return least;
}

static void report_registers(int msr, const char *subject, const uint32_t *numbers, bool costs)
{
	char text[512] = "", *end = text;
	uint64_t value;

	for (; *numbers; numbers++) {
		if (!read_one(msr, *numbers, &value))
			continue;
		end += sprintf(end, "%s%#x ", end == text ? "" : ", ", *numbers);
		if (costs)
			end += sprintf(end, "%" PRId64,
				       cost_of(msr, *numbers) - cost_of(msr, MSR_FS_BASE));
		else
			end += sprintf(end, "%#" PRIx64, value);
	}
	report(FOUND, subject, "%s%s", costs ? "TSC ticks for " : "", text);
}

/* Bits come and go, so only one that stays set through a whole interval must show. */
static void check_steady_limits(int cpu, int msr)
{
	uint64_t end = now_ns() + 2.5e6 * number_of(PARAMS "interval_ms");
	uint64_t status = UINT64_MAX, modulation = UINT64_MAX, value;
	const char *said;

	do {
		spin_until(now_ns() + 1000000);
		status &= read_one(msr, MSR_THERM_STATUS, &value) ? value : 0;
		modulation &= read_one(msr, MSR_CLOCK_MODULATION, &value) ? value : 0;
	} while (now_ns() < end);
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
	}, sampled[] = {
		MSR_PAIR + MPERF, MSR_PAIR + APERF, 0x19a, 0x19c, 0x1b1, 0x64f, 0
	}, counters[] = { MSR_PAIR + MPERF, MSR_PAIR + APERF, 0 };
	bool is_intel = !strcmp(identify().vendor, "GenuineIntel");
	int msr;

	if (!move_to(cpu))
		err(1, "keep the CPUs online and try again: moving to CPU %d", cpu);
	msr = open_msr(cpu, O_RDONLY);
	if (*text_of(SYS "cpu%d/limits", cpu))
		check_steady_limits(cpu, msr);
	else
		report(FOUND, "limits", "this processor does not say");
	report_registers(msr, "registers", is_intel ? intel : amd, false);
	report_registers(msr, "read cost", is_intel ? sampled : counters, true);
	close(msr);
}
