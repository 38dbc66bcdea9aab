/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A count of TSC ticks that goes on steadily when the TSC itself jumps. Pure. */
#ifndef CPUCLK_TSC_TOTAL_H
#define CPUCLK_TSC_TOTAL_H

#include <linux/types.h>

/*
 * What the total gains while the TSC moves by @delta_tsc and CLOCK_MONOTONIC_RAW
 * by @delta_ns. That is @delta_tsc, unless the TSC was written, ran on through a
 * suspend, or restarted in one. @tsc_stops is for a TSC that stops in deep idle.
 */
u64 cpuclk_tsc_gain(u64 delta_tsc, u64 delta_ns, u32 tsc_khz, bool tsc_stops);

#endif
