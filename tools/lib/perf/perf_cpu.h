/* SPDX-License-Identifier: MIT */
/* One CPU's clocks as a group of the kernel's own perf events. */
#ifndef CPUCLK_PERF_CPU_H
#define CPUCLK_PERF_CPU_H

#include "perf_totals.h"

enum { PERF_CPU_APERF, PERF_CPU_MPERF, PERF_CPU_TSC, PERF_CPU_EVENTS };

/* Which events to use on this machine, and what they count in. */
struct perf_source {
	/* The hardware's cycles and reference cycles stand in for the msr PMU's aperf and mperf. */
	bool hardware;
	int msr_type, configs[PERF_CPU_EVENTS];
	/* Clocks to a count, as a power of two. */
	int shift;
	double mperf_per_tsc;
};

/* Starts as zeroes, which is closed. */
struct perf_cpu {
	int fds[PERF_CPU_EVENTS], count;
	/* At the latest read. */
	uint64_t enabled_ns, tsc;
};

/*
 * Finds the events, and times their reference clock against the TSC, which takes 10 ms. Returns
 * 0, -ENOENT where there are none, -ENODATA where they do not count, or perf's error.
 */
int perf_source_find(struct perf_source *source, bool hardware, uint64_t tsc_hz);

/* Returns -ENODEV for a CPU that is offline. */
int perf_cpu_open(struct perf_cpu *group, const struct perf_source *source, int cpu);
void perf_cpu_close(struct perf_cpu *group);

/*
 * Interrupts the CPU once, or twice where the first read was delayed half way, and sets the counts
 * and the raw times. False where the events have stopped for good: the CPU has been offline, or
 * others have taken the counters.
 */
bool perf_cpu_read(struct perf_cpu *group, const struct perf_source *source, uint64_t tsc_hz,
		   struct perf_sample *sample);

#endif
