/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The log of the latest system sleeps. CLOCK_MONOTONIC leaves them out, so a reader
 * needs them to tell the time of day of an earlier dip or reset.
 */
#ifndef CPUCLK_SUSPENDS_H
#define CPUCLK_SUSPENDS_H

#include <linux/types.h>

#define CPUCLK_SUSPENDS_KEPT	256

struct cpuclk_suspend {
	u64 time_ns;
	u64 slept_ns;
};

void cpuclk_suspends_init(void);
/* After a system sleep. The callers are serialised. */
void cpuclk_suspends_add(void);
/* Oldest first. False past the last. */
bool cpuclk_suspends_get(unsigned int index, struct cpuclk_suspend *suspend);

#endif
