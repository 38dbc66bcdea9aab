/* SPDX-License-Identifier: MIT */
/* Cycles without a counter: CPU time, times the clock that was timed before and after it. */
#ifndef CPUCLK_ESTIMATE_H
#define CPUCLK_ESTIMATE_H

#include "system/method.h"
#include "system/pmu.h"

/* The latest clock of the CPU that this thread was on. */
struct estimate {
	double hz;		/* 0 if the latest try gave no figure */
	double tsc_hz;
	uint64_t taken_ns;
};

/* Takes the first clock, in 15 to 25 ms. Returns 0, or refuse() with -EOPNOTSUPP. */
int estimate_start(struct estimate *estimate, struct refusal *refusal);

/*
 * Returns the clock, and first times it again if it is older than @max_age_ns. That takes about
 * a millisecond, after up to @ramp_ns in which a CPU that was idle can speed up.
 */
double estimate_clock(struct estimate *estimate, uint64_t max_age_ns, uint64_t ramp_ns);

/* Sets all four counts, from @before_hz and the latest clock. False if neither is known. */
bool estimate_counts(const struct estimate *estimate, double before_hz, uint64_t cpu_ns,
		     uint64_t counts[CLOCK_EVENTS]);

#endif
