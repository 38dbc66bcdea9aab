/* SPDX-License-Identifier: MIT */
/* Times the TSC against the kernel's clock. */
#ifndef CPUCLK_TSC_TIMING_H
#define CPUCLK_TSC_TIMING_H

#include "clock.h"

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

/* Times the TSC against the kernel's clock, spinning for so long. 0 where that cannot be done. */
double tsc_time_hz(uint64_t spin_ns);

/* The same for 5 ms, in whole hertz. */
uint64_t tsc_measure_hz(void);

#endif
