/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The least and the most that the counters can truly have gained in a stretch.
 * The ledger books its best estimate, and declares how far that can be from
 * either bound. Private to ledger.c, which says what a rule is.
 */
#ifndef CPUCLK_BOUNDS_H
#define CPUCLK_BOUNDS_H

#include "stretch.h"

struct bounds {
	struct cpuclk_pair least, most;
};

/* APERF's gain in @mperf ticks at the highest clock that this CPU has shown. */
static inline u64 most_aperf(const struct cpuclk_ledger *ledger, u64 mperf)
{
	return cpuclk_scale(max(ledger->trends.top_ratio, cpuclk_estimate_ratio(&ledger->trends)),
			    mperf);
}

/*
 * The same for time that nothing is booked or taken off for. The clocks shown are means
 * over whole stretches, and a short part of one can be faster. A booked gap needs no such
 * margin: all of it is declared, which covers twice its clock.
 */
static inline u64 most_unbooked_aperf(const struct cpuclk_ledger *ledger, u64 mperf)
{
	u64 raised = cpuclk_estimate_ratio(&ledger->trends) * CLOCK_RISE_PERCENT / 100;

	return max(most_aperf(ledger, mperf), cpuclk_scale(raised, mperf));
}

/*
 * MPERF runs for the busy time, and a little within an idle period: on the way to
 * the halt, and in the interrupts that end it. Those ran for at most @interrupts.
 */
static inline u64 most_mperf(const struct cpuclk_ledger *ledger, const struct stretch *stretch,
			     u64 interrupts)
{
	u64 awake = stretch->slack + min(interrupts, micros(ledger, MAX_WAKE_US));

	return stretch->busy + stretch->busy / RATE_ERROR_DIVISOR +
	       min(awake, cpuclk_excess(stretch->elapsed, stretch->busy));
}

static inline bool has_ever_fallen(const struct cpuclk_ledger *ledger)
{
	return ledger->fall_expires_ns;
}

/*
 * The same where MPERF neither fell nor leapt. A CPU that has had no hidden reset
 * gets no margins, so that it declares nothing unless MPERF really fell short.
 */
static inline u64 most_unnoticed(const struct cpuclk_ledger *ledger, const struct stretch *stretch,
				 u64 raw_mperf)
{
	return has_ever_fallen(ledger) ? most_mperf(ledger, stretch, raw_mperf) : stretch->busy;
}

/* Without the idle hook, every sleep looks like a shortfall. */
static inline bool shortfall_may_be_sleep(const struct cpuclk_ledger *ledger)
{
	return ledger->hint.idle_unseen && !expects_a_reset(ledger);
}

/* MPERF is small enough to have restarted within the stretch and passed its old value. */
static inline bool may_have_restarted(const struct cpuclk_ledger *ledger,
				      const struct stretch *stretch, u64 raw_mperf)
{
	return raw_mperf <= most_unnoticed(ledger, stretch, raw_mperf) + stretch->slack &&
	       !shortfall_may_be_sleep(ledger);
}

/*
 * A reset in an idle period also takes the interrupts that ran before it, which no reading
 * shows. Where most sleeps end in a reset, it is part of the wake, and comes before them.
 */
static inline bool reset_may_follow_interrupts(const struct cpuclk_ledger *ledger)
{
	return ledger->wake_resets_lead < WAKE_RESETS_SEEN;
}

/* For a stretch that is booked as a restart of both counters. Those in @invalid prove it. */
static inline struct bounds restart_bounds(const struct cpuclk_ledger *ledger,
					   const struct cpuclk_pair *raw,
					   const struct stretch *stretch, unsigned int invalid)
{
	u64 interrupts = reset_may_follow_interrupts(ledger) ? stretch->elapsed : raw->mperf;
	u64 mperf = max(most_mperf(ledger, stretch, interrupts), raw->mperf);

	return (struct bounds) {
		.least.aperf = invalid & CPUCLK_APERF ? raw->aperf : stretch->delta.aperf,
		.least.mperf = invalid & CPUCLK_MPERF ? raw->mperf : stretch->delta.mperf,
		/* The second term is for an APERF that was zeroed later than MPERF. */
		.most.aperf = max(raw->aperf + most_aperf(ledger, mperf - raw->mperf),
				  most_aperf(ledger, mperf)),
		.most.mperf = mperf,
	};
}

/* For any other stretch. The gains of the counters in @invalid were not read. */
static inline struct bounds plain_bounds(const struct cpuclk_ledger *ledger,
					 const struct cpuclk_pair *raw,
					 const struct stretch *stretch, unsigned int invalid)
{
	struct bounds bounds = { stretch->delta, stretch->delta };
	struct cpuclk_pair *most = &bounds.most;

	if (invalid & CPUCLK_MPERF) {
		bounds.least.mperf = 0;
		most->mperf = most_mperf(ledger, stretch, 0);
		/* An APERF that is small enough may have restarted too. */
		if (raw->aperf <= most_aperf(ledger, most->mperf))
			most->aperf = most_aperf(ledger, most->mperf);
	} else if (may_have_restarted(ledger, stretch, raw->mperf)) {
		most->mperf = max(most_unnoticed(ledger, stretch, raw->mperf), raw->mperf);
		if (looks_restarted(ledger, raw, stretch))
			most->aperf = raw->aperf +
				      most_unbooked_aperf(ledger, most->mperf - raw->mperf);
	}
	if (invalid & CPUCLK_APERF) {
		bounds.least.aperf = 0;
		most->aperf = most_aperf(ledger, most->mperf);
	}
	return bounds;
}

#endif
