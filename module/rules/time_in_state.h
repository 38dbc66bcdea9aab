/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A CPU's running time at each clock, in the units of cpufreq's time_in_state. Pure. */
#ifndef CPUCLK_TIME_IN_STATE_H
#define CPUCLK_TIME_IN_STATE_H

#include <linux/kernel.h>
#include <linux/time64.h>

#define CPUCLK_STEP_KHZ		100000
#define CPUCLK_STEPS		100
/* USER_HZ is 100 on x86. */
#define CPUCLK_STATE_UNIT_NS	(10 * NSEC_PER_MSEC)

/* Starts as zeroes. */
struct cpuclk_time_in_state {
	u64 added_ns, carry_ns;
	u64 units[CPUCLK_STEPS];	/* index 0 is one step */
};

/*
 * What is less than a unit goes to the next clock. Rounding each step by itself
 * would lose up to a unit in each, and the sum would miss the running time.
 */
static inline void cpuclk_time_in_state_add(struct cpuclk_time_in_state *times, u32 khz, u64 ns)
{
	u32 step = clamp_t(u32, (khz + CPUCLK_STEP_KHZ / 2) / CPUCLK_STEP_KHZ, 1, CPUCLK_STEPS);

	times->added_ns += ns;
	ns += times->carry_ns;
	times->units[step - 1] += ns / CPUCLK_STATE_UNIT_NS;
	times->carry_ns = ns % CPUCLK_STATE_UNIT_NS;
}

/* Adds what @times lacks of @total_ns. Where @khz is 0, that waits for the next clock. */
static inline void cpuclk_time_in_state_reach(struct cpuclk_time_in_state *times, u32 khz,
					      u64 total_ns)
{
	if (khz && total_ns > times->added_ns)
		cpuclk_time_in_state_add(times, khz, total_ns - times->added_ns);
}

#endif
