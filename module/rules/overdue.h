/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Pure, and compiled by the tools too. */
#ifndef CPUCLK_OVERDUE_H
#define CPUCLK_OVERDUE_H

#include <linux/types.h>

/*
 * The age at which a CPU's sample is overdue, in the unit of the arguments. A CPU that
 * does anything is sampled before then, so an overdue sample means a sleep in which
 * no other CPU could publish for it.
 * The timer wheel is late by up to an eighth, and rounds to ticks at both ends.
 */
static inline u64 cpuclk_overdue_age(u64 interval, u64 tick)
{
	return interval + interval / 4 + 3 * tick;
}

#endif
