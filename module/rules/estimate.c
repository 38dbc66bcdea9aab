// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each function here that returns a bool is a rule, as in ledger.c. */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "estimate.h"
#include "tuning.h"

/* A trend that covers more than its horizon is halved, so that old load and clocks fade. */
static bool is_outdated(u64 whole, u64 horizon)
{
	return whole >= horizon;
}

static void trend_add(struct cpuclk_trend *trend, u64 part, u64 whole, u64 horizon)
{
	if (is_outdated(whole, horizon)) {
		*trend = (struct cpuclk_trend) {};
	} else if (is_outdated(trend->whole, horizon)) {
		trend->part /= 2;
		trend->whole /= 2;
	}
	trend->part += part;
	trend->whole += whole;
}

void cpuclk_trends_learn(struct cpuclk_trends *trends, const struct cpuclk_pair *gain, u64 ran,
			 u64 busy, u64 ms)
{
	trend_add(&trends->clock, gain->aperf, gain->mperf, CLOCK_HORIZON_MS * ms);
	trend_add(&trends->halted, cpuclk_excess(busy, ran), busy, HALTED_HORIZON_MS * ms);
}

/* One halt of microseconds would be a large share of so short a time. */
static bool is_too_short_to_trust(const struct cpuclk_trend *trend, u64 ms)
{
	return trend->whole < HALTED_MIN_MS * ms;
}

u64 cpuclk_estimate_mperf(const struct cpuclk_trends *trends, u64 busy, u64 ms)
{
	const struct cpuclk_trend *halted = &trends->halted;

	if (is_too_short_to_trust(halted, ms) || !halted->part)
		return busy;
	return busy - mul_u64_u64_div_u64(busy, halted->part, halted->whole);
}

static u64 long_ratio(const struct cpuclk_trends *trends)
{
	const struct cpuclk_trend *clock = &trends->clock;

	return clock->whole ? cpuclk_ratio(clock->part, clock->whole) : CPUCLK_RATIO_ONE;
}

u64 cpuclk_estimate_ratio(const struct cpuclk_trends *trends)
{
	const struct cpuclk_pair *recent = &trends->recent;

	return recent->mperf ? cpuclk_ratio(recent->aperf, recent->mperf) : long_ratio(trends);
}

/* In a gap much longer than the counts on either side, the clock has returned to its mean. */
static bool is_long_gap(u64 gap, u64 known)
{
	return gap > known;
}

u64 cpuclk_estimate_aperf(const struct cpuclk_trends *trends, u64 mperf,
			  const struct cpuclk_pair *after, u64 ms)
{
	u64 known = trends->recent.mperf + CLOCK_LASTS_US * ms / USEC_PER_MSEC;
	u64 ratio = cpuclk_estimate_ratio(trends);

	/* The clock is as likely to have changed early in the gap as late. */
	if (after) {
		u64 later = cpuclk_ratio(after->aperf, after->mperf);

		ratio = trends->recent.mperf ? (ratio + later) / 2 : later;
		known += after->mperf;
	}
	if (is_long_gap(mperf, known) && trends->clock.whole)
		return cpuclk_scale(ratio, known) +
		       cpuclk_scale(long_ratio(trends), mperf - known);
	return cpuclk_scale(ratio, mperf);
}
