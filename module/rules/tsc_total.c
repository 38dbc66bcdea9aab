// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each function here that returns a bool is a rule, as in ledger.c. */
#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "tsc_total.h"
#include "tuning.h"

/* Also true of a TSC that fell, whose difference is huge as an unsigned number. */
static bool ran_ahead(u64 delta_tsc, u64 by_clock, u64 margin)
{
	return delta_tsc > by_clock + margin;
}

static bool fell_behind(u64 delta_tsc, u64 by_clock, u64 margin)
{
	return delta_tsc + margin < by_clock;
}

u64 cpuclk_tsc_gain(u64 delta_tsc, u64 delta_ns, u32 tsc_khz, bool tsc_stops)
{
	u64 by_clock = mul_u64_u32_div(delta_ns, tsc_khz, NSEC_PER_MSEC);
	u64 lag_ns = TICK_NSEC * CLOCK_LAG_PERCENT / 100;
	u64 margin = by_clock / TSC_ERROR_DIVISOR + lag_ns * tsc_khz / NSEC_PER_MSEC;

	if (ran_ahead(delta_tsc, by_clock, margin) ||
	    (!tsc_stops && fell_behind(delta_tsc, by_clock, margin)))
		return by_clock;
	return delta_tsc;
}
