/* SPDX-License-Identifier: MIT */
/* The rate of the time stamp counter (TSC), with no module and no privilege. Not installed. */
#ifndef CPUCLK_LIB_TSC_H
#define CPUCLK_LIB_TSC_H

#include <stdbool.h>
#include <stdint.h>

#include "cpuclk.h"
#include "system/clock.h"
#include "system/method.h"

/* One moment, by the TSC and by CLOCK_MONOTONIC_RAW, which no time daemon slews. */
struct tsc_stamp {
	uint64_t tsc, ns;
	/* The average of many readings lies this far after those two. */
	double more_ticks, more_ns;
	/* False where the clock stood still through all of them, as one that counts jiffies does. */
	bool precise;
};

static inline uint64_t tsc_raw_clock_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC_RAW);
}

/* Takes a few microseconds. */
struct tsc_stamp tsc_stamp(void);

/* The TSC's rate between two stamps, or 0 where they cannot tell. */
double tsc_hz_between(const struct tsc_stamp *first, const struct tsc_stamp *last);

/* Times the TSC against the kernel's clock, spinning for 5 ms. 0 where that cannot be done. */
uint64_t tsc_measure_hz(void);

/* The kernel's own figure, as perf publishes it. Returns 0, or a negative errno value. */
int tsc_perf_hz(uint64_t *hz);

/* The module's figure, perf's, or a measured one. Returns as method_choose() does. */
int tsc_choose_hz(enum method wanted, uint64_t *hz, struct method_choice *choice);

/* The first of those that can be had, or 0. */
uint64_t tsc_best_hz(void);

#endif
