/* SPDX-License-Identifier: MIT */
/* Pure: keeps one CPU's totals from perf's counts, and leaves out what a reset has spoilt. */
#ifndef CPUCLK_PERF_TOTALS_H
#define CPUCLK_PERF_TOTALS_H

#include "machine.h"

struct perf_sample {
	uint64_t aperf, mperf, tsc;
	/* They were read between these two times of CLOCK_MONOTONIC_RAW. */
	uint64_t raw_before_ns, raw_after_ns;
	/* CLOCK_MONOTONIC just after that. */
	uint64_t time_ns;
	/* The kernel's count of idle and stolen time, and when it was read. 0 where unknown. */
	uint64_t idle_ns, idle_read_ns;
	/* APERF's gain over MPERF's until a second read just after, or 0 where there was none. */
	double spot_ratio;
};

/* Starts as zeroes. */
struct perf_totals {
	struct cpuclk_cpu cpu;
	/* Cleared by the caller where the counts start again. */
	bool has_last;
	struct perf_sample last;
	/* Where the comparison of MPERF with the kernel's idle time began. */
	struct perf_sample compared_from;
	/* Whether the counters have yet to show that the resets are over, and since when. */
	bool suspect;
	struct perf_sample last_reset;
	/* The totals when freq_khz was last measured. */
	uint64_t clock_aperf, clock_mperf;
};

/* Whether @sample needs a spot_ratio, to tell a slow clock from an APERF that was zeroed. */
bool perf_totals_want_spot_ratio(const struct perf_totals *totals, const struct perf_sample *sample,
				 const struct cpuclk_machine *machine);

/* Updates @totals->cpu, all but its number. Only the rates of @machine are used. */
void perf_totals_update(struct perf_totals *totals, const struct perf_sample *sample,
			const struct cpuclk_machine *machine);

#endif
