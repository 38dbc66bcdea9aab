/* SPDX-License-Identifier: MIT */
/* Opens perf events for every thread of a running process. */
#ifndef CPUCLK_THREADS_H
#define CPUCLK_THREADS_H

#include "event_set.h"
#include "method.h"

/* Whether this process may count that one. Returns 0 or refuse(). */
int threads_check(pid_t pid, const struct counters *counters, uint64_t set, struct refusal *refusal);

/* Fills the empty set @events, which the caller closes in any case. Returns 0 or refuse(). */
int threads_open(struct event_set *events, const struct counters *counters, uint64_t set, pid_t pid,
		 struct refusal *refusal);

#endif
