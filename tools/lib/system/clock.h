/* SPDX-License-Identifier: MIT */
/* The kernel's clocks, and its account of each CPU's time, in nanoseconds. */
#ifndef CPUCLK_CLOCK_H
#define CPUCLK_CLOCK_H

#include <time.h>

#include "scan.h"

/* 0 where the clock is gone, as that of a process which has ended. */
static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* How far a time namespace has put CLOCK_MONOTONIC ahead of the module's, which is in none. */
int64_t clock_namespace_offset_ns(void);

/* Since boot, in steps of a hundredth of a second. Idle includes the waits for I/O. */
struct cpu_times {
	unsigned int cpu;
	uint64_t all_ns, idle_ns, stolen_ns;
};

/* Takes the next CPU from *@rest, which begins as the text of /proc/stat, or NULL. */
bool next_cpu_times(char **rest, struct cpu_times *times);

#endif
