// SPDX-License-Identifier: GPL-2.0-only
/* Zeroes MSRs 0xE7 and 0xE8 on one CPU and sees what follows. Nothing else in cpuclk writes them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "verify.h"

#define BUSY_NS 100000000

bool locked_down(void)
{
	const char *levels = text_of("/sys/kernel/security/lockdown");

	return *levels && !strstr(levels, "[none]");
}

static uint64_t rdpru(int counter)
{
	uint32_t low, high;

	__asm__ __volatile__(".byte 0x0f, 0x01, 0xfd" : "=a"(low), "=d"(high) : "c"(counter) : "cc");
	return (uint64_t)high << 32 | low;
}

/* Whether RDPRU's answers lie between two reads of @pair. */
static bool rdpru_reads(int msr, uint32_t pair)
{
	uint64_t before[COUNTERS], seen[COUNTERS], after[COUNTERS];
	bool between = read_pair(msr, pair, before);

	for (int i = 0; i < COUNTERS; i++)
		seen[i] = rdpru(i);
	between = between && read_pair(msr, pair, after);
	for (int i = 0; i < COUNTERS; i++)
		between = between && before[i] <= seen[i] && seen[i] <= after[i];
	return between;
}

static void report_rdpru(int msr)
{
	static const char *const answers[2][2] = {
		{ "neither pair", "the read-only pair" },
		{ "the writable pair", "both pairs, which are one" },
	};

	if (processor.identity.ext8_ebx >> 4 & 1)
		report(FOUND, "rdpru", "RDPRU reads %s",
		       answers[rdpru_reads(msr, MSR_PAIR)][rdpru_reads(msr, MSR_AMD_RO_PAIR)]);
	else
		report(SKIP, "rdpru", "this processor has no RDPRU");
}

/* The raw counters, read on either side of the write, add up to what the totals must gain. */
static void judge_totals(const struct reading *first, const uint64_t at_write[COUNTERS],
			 struct reading last)
{
	double worst = 0;

	for (int i = 0; i < COUNTERS; i++) {
		last.before[i] += at_write[i];
		last.after[i] += at_write[i];
		worst = fmax(worst, fabs(totals_error(first, &last, i)));
	}
	report(worst <= 0.01 && last.resets > first->resets ? PASS : FAIL, "write",
	       "the totals are %.4f%% off across it (limit 1%%); the module counted %d resets",
	       100 * worst, (int)(last.resets - first->resets));
}

static void write_and_watch(int cpu, int msr)
{
	uint64_t raw[COUNTERS], ro_then[COUNTERS], ro_now[COUNTERS], zero = 0;
	struct reading first = take_reading(cpu, msr);
	bool has_ro;

	spin_until(raw_ns() + BUSY_NS);
	has_ro = has_read_only_pair() && read_pair(msr, MSR_AMD_RO_PAIR, ro_then);
	for (int i = 0; i < COUNTERS; i++) {
		if (pread(msr, &raw[i], sizeof(*raw), MSR_PAIR + i) < 0 ||
		    pwrite(msr, &zero, sizeof(zero), MSR_PAIR + i) < 0) {
			report(SKIP, "write", "MSR %#x: %s", MSR_PAIR + i, strerror(errno));
			return;
		}
	}
	if (has_ro) {
		need_pair(msr, MSR_AMD_RO_PAIR, ro_now);
		report(FOUND, "read-only", "a write %s the read-only MPERF and %s the read-only APERF",
		       ro_now[MPERF] < ro_then[MPERF] ? "moves" : "spares",
		       ro_now[APERF] < ro_then[APERF] ? "moves" : "spares");
	} else {
		report(SKIP, "read-only", "this processor has no read-only pair");
	}
	report_rdpru(msr);
	spin_until(raw_ns() + BUSY_NS);
	judge_totals(&first, raw, take_reading(cpu, msr));
}

void check_write(int cpu)
{
	int msr = open_msr(cpu, O_RDWR);

	move_to(cpu);
	/*
	 * The kernel logs a warning before the first write, which takes a slow console many
	 * milliseconds. A write of no bytes draws it now, and not between a read and its write.
	 */
	if (pwrite(msr, "", 0, MSR_PAIR) < 0)
		report(SKIP, "write", "lockdown or msr.allow_writes=off forbids it");
	else
		write_and_watch(cpu, msr);
	close(msr);
}
