/* SPDX-License-Identifier: MIT */
/* Opens perf events for every thread of a running process. */
#ifndef CPUCLK_THREADS_H
#define CPUCLK_THREADS_H

#include "counters.h"
#include "method.h"

/* Whether this process may count that one. Returns 0 or refuse(). */
int threads_check(pid_t pid, const struct counters *counters, uint64_t set, struct refusal *refusal);

/* Returns the number of threads, and a new array with a gauge for each; or refuse(). */
int threads_open(pid_t pid, const struct counters *counters, uint64_t set, struct gauge **gauges,
		 struct refusal *refusal);

/* Closes the gauges, and frees the array. */
void threads_close(struct gauge *gauges, int count);

#endif
