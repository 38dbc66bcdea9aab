/* SPDX-License-Identifier: GPL-2.0-only */
/* What follows from a ledger over time: the clock, whether the CPU is busy, and the TSC's total. */
#ifndef CPUCLK_WINDOW_H
#define CPUCLK_WINDOW_H

#include <linux/math64.h>

#include "ledger.h"

/* A CPU is idle below a thousandth of the time. */
#define CPUCLK_IDLE_DIVISOR	1000

struct cpuclk_window {
	u64 ratio;	/* of APERF to MPERF when the CPU last ran; 0 if never measured */
	bool busy;	/* in the last window that was closed */

	/* private: where the open window began */
	u64 time_ns;
	u64 mperf;
	struct cpuclk_pair measured;
};

void cpuclk_window_restart(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			   u64 time_ns);
void cpuclk_window_close(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			 const struct cpuclk_hint *hint);
void cpuclk_window_glance(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			  const struct cpuclk_hint *hint, unsigned int interval_ms);
u64 cpuclk_tsc_gain(u64 delta_tsc, u64 delta_ns, u32 tsc_khz, bool resumed);

/* @ratio times @khz, rounded. */
static inline u64 cpuclk_scale_khz(u64 ratio, u32 khz)
{
	return (mul_u64_u32_shr(ratio, khz, CPUCLK_RATIO_SHIFT - 1) + 1) / 2;
}

#endif
