// SPDX-License-Identifier: GPL-2.0-only
/* Pure, like the ledger. */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "window.h"

/* Opens a window that owes nothing to the time before. */
void cpuclk_window_restart(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			   u64 time_ns)
{
	window->time_ns = time_ns;
	window->mperf = ledger->total.mperf;
	window->measured = ledger->measured;
}

/* Less than 1 ms of running time is carried into the next window. */
static void take_ratio(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
		       u32 mperf_khz)
{
	u64 mperf = ledger->measured.mperf - window->measured.mperf;

	if (mperf < mperf_khz)
		return;
	window->ratio = mul_u64_u64_div_u64(ledger->measured.aperf - window->measured.aperf,
					    CPUCLK_RATIO_ONE, mperf);
	window->measured = ledger->measured;
}

void cpuclk_window_close(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			 const struct cpuclk_hint *hint)
{
	take_ratio(window, ledger, hint->mperf_khz);
	window->busy = ledger->total.mperf - window->mperf >
		       mul_u64_u32_div(hint->time_ns - window->time_ns, hint->mperf_khz,
				       NSEC_PER_MSEC * CPUCLK_IDLE_DIVISOR);
	window->time_ns = hint->time_ns;
	window->mperf = ledger->total.mperf;
}

/* Takes from the open window what is certain already: a first clock, and that the CPU is busy. */
void cpuclk_window_glance(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			  const struct cpuclk_hint *hint, unsigned int interval_ms)
{
	if (!window->ratio)
		take_ratio(window, ledger, hint->mperf_khz);
	if (ledger->total.mperf - window->mperf >
	    (u64)interval_ms * hint->mperf_khz / CPUCLK_IDLE_DIVISOR)
		window->busy = true;
}

/*
 * What the total of TSC ticks gains. It keeps pace with CLOCK_MONOTONIC where
 * the TSC was set back, ran on through a suspend, or restarted in one.
 */
u64 cpuclk_tsc_gain(u64 delta_tsc, u64 delta_ns, u32 tsc_khz, bool resumed)
{
	u64 by_time = mul_u64_u32_div(delta_ns, tsc_khz, NSEC_PER_MSEC);
	/* 20 ms cover a clock that moves by jiffies. */
	u64 margin = by_time / 16 + 20ULL * tsc_khz;

	if (delta_tsc > by_time + margin || (resumed && delta_tsc + margin < by_time))
		return by_time;
	return delta_tsc;
}
