/* SPDX-License-Identifier: MIT */
/*
 * Finds a reset in the counts of the kernel's msr PMU. That subtracts one raw value from the next,
 * so a write to a counter makes its count fall or leap. Pure.
 */
#ifndef CPUCLK_MSR_RESET_H
#define CPUCLK_MSR_RESET_H

#include <stdbool.h>
#include <stdint.h>

/* No core runs at ten times its reference clock, or is throttled to a two-hundredth of it. */
#define MSR_MAX_RATIO		10
#define MSR_MIN_RATIO		0.005
/* MPERF's rate is up to 1.3% off the TSC's, and it stands still while the clock changes. */
#define MSR_MPERF_TOLERANCE	0.02
#define MSR_HALT_TICKS		100000

/* Of gains in any one unit. @read_gap is how far apart the two counters may have been read. */
static inline bool msr_fell_or_leapt(double aperf, double mperf, double most_mperf, double read_gap)
{
	return mperf < 0 || mperf > most_mperf || aperf < 0 ||
	       aperf > (mperf + read_gap) * MSR_MAX_RATIO || aperf < (mperf - read_gap) * MSR_MIN_RATIO;
}

/* A task is never idle while it is counted, so its MPERF must also keep up with its TSC. */
static inline bool msr_task_met_reset(int64_t aperf, int64_t mperf, uint64_t tsc)
{
	double slack = tsc * MSR_MPERF_TOLERANCE + MSR_HALT_TICKS;

	return mperf < tsc - slack || msr_fell_or_leapt(aperf, mperf, tsc + slack, 0);
}

#endif
