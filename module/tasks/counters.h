/* SPDX-License-Identifier: GPL-2.0-only */
/* What an open /proc/cpuclk/thread or tree counts. All of these may sleep. */
#ifndef CPUCLK_COUNTERS_H
#define CPUCLK_COUNTERS_H

#include "tally.h"

#define CPUCLK_MAX_NESTING	32	/* trees around one thread; each adds to its switches */

struct cpuclk_counter;

/* As struct cpuclk_task_counts. */
struct cpuclk_counter_value {
	struct cpuclk_counts counts;
	u32 stopped;	/* tasks whose counting ended at an exec */
	u32 unread;	/* tasks running on isolated CPUs, whose latest cycles are missing */
};

/* Counts the current thread, and if @inherit is set its descendants. Or an ERR_PTR(). */
struct cpuclk_counter *cpuclk_counter_open(bool inherit);
void cpuclk_counter_close(struct cpuclk_counter *counter);
/* Fails where a descendant could not be followed. */
int cpuclk_counter_read(struct cpuclk_counter *counter, struct cpuclk_counter_value *value);

#endif
