/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPUCLK_INTERVAL_H
#define CPUCLK_INTERVAL_H

#include <linux/jiffies.h>

#include "params.h"

/* The parameter interval_ms, rounded down to the kernel's ticks. */
static inline u64 cpuclk_interval_ns(void)
{
	return max(READ_ONCE(cpuclk_params.interval_ms) * HZ / MSEC_PER_SEC, 1L) * (u64)TICK_NSEC;
}

#endif
