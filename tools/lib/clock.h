/* SPDX-License-Identifier: MIT */
/* The kernel's clocks, in nanoseconds. */
#ifndef CPUCLK_CLOCK_H
#define CPUCLK_CLOCK_H

#include <time.h>

#include "scan.h"

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* How far a time namespace has put CLOCK_MONOTONIC ahead of the module's, which is in none. */
int64_t clock_namespace_offset_ns(void);

#endif
