/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A stretch is the time between two readings. These are the rules that find a
 * reset in one. They are private to ledger.c, which says what a rule is.
 */
#ifndef CPUCLK_STRETCH_H
#define CPUCLK_STRETCH_H

#include <linux/kernel.h>
#include <linux/time64.h>

#include "ledger.h"

struct stretch {
	struct cpuclk_pair delta;
	u64 elapsed;
	u64 busy;	/* the part of @elapsed outside the idle loop */
	u64 slack;	/* how far two things that are read together may be apart */
	u64 limit;	/* the most that MPERF can have gained */
};

static inline u64 nanos(const struct cpuclk_ledger *ledger, u64 ns)
{
	return ledger->mperf_khz * ns / NSEC_PER_MSEC;
}

static inline u64 micros(const struct cpuclk_ledger *ledger, u64 us)
{
	return ledger->mperf_khz * us / USEC_PER_MSEC;
}

static inline u64 millis(const struct cpuclk_ledger *ledger, u64 ms)
{
	return ledger->mperf_khz * ms;
}

/* @now - @before, or 0 where a count was set back. A count may wrap. */
static inline u64 since(u64 now, u64 before)
{
	return max_t(s64, now - before, 0);
}

static inline struct stretch measure_over(const struct cpuclk_ledger *ledger,
					  const struct cpuclk_reading *reading, u64 elapsed_tsc,
					  u64 busy_tsc)
{
	u64 slack = micros(ledger, READ_SLACK_US) + ledger->last.width + reading->width;
	u64 elapsed = cpuclk_scale(ledger->hint.mperf_per_tsc, elapsed_tsc);

	return (struct stretch) {
		.delta = cpuclk_pair_since(&reading->raw, &ledger->last.raw),
		.elapsed = elapsed,
		.busy = cpuclk_scale(ledger->hint.mperf_per_tsc, min(busy_tsc, elapsed_tsc)),
		.slack = slack,
		.limit = elapsed + elapsed / LEAP_DIVISOR + slack,
	};
}

static inline struct stretch measure(const struct cpuclk_ledger *ledger,
				     const struct cpuclk_reading *reading)
{
	return measure_over(ledger, reading, since(reading->tsc, ledger->last.tsc),
			    since(reading->busy_tsc, ledger->last.busy_tsc));
}

/* Also true of a counter that wrapped, which restarts both. */
static inline bool fell(u64 now, u64 before)
{
	return now < before;
}

static inline bool mperf_leapt(const struct stretch *stretch)
{
	return stretch->delta.mperf > stretch->limit;
}

static inline bool aperf_leapt(const struct cpuclk_ledger *ledger, u64 aperf, u64 mperf)
{
	return aperf > mperf * ledger->max_ratio;
}

static inline unsigned int fallen_counters(const struct cpuclk_ledger *ledger,
					   const struct cpuclk_pair *raw)
{
	return (fell(raw->aperf, ledger->last.raw.aperf) ? CPUCLK_APERF : 0) |
	       (fell(raw->mperf, ledger->last.raw.mperf) ? CPUCLK_MPERF : 0);
}

/* @invalid, and the counters that fell or gained more than time allows. */
static inline unsigned int invalid_counters(const struct cpuclk_ledger *ledger,
					    const struct cpuclk_pair *raw,
					    const struct stretch *stretch, unsigned int invalid)
{
	invalid |= fallen_counters(ledger, raw) | (mperf_leapt(stretch) ? CPUCLK_MPERF : 0);
	if (aperf_leapt(ledger, stretch->delta.aperf, invalid & CPUCLK_MPERF ?
			stretch->limit : stretch->delta.mperf + stretch->slack))
		invalid |= CPUCLK_APERF;
	return invalid;
}

/*
 * Where the kernel keeps time by the TSC, no clock shows that it was set back,
 * and MPERF seems to leap. A write to MPERF would hardly land just above the
 * old value, and APERF would not have kept up with it.
 */
static inline bool tsc_was_set_back(const struct cpuclk_ledger *ledger,
				    const struct stretch *stretch)
{
	u64 most = min(millis(ledger, MAX_SETBACK_MS), ledger->last.raw.mperf);
	u64 mperf = stretch->delta.mperf;

	return mperf > stretch->limit && mperf - stretch->elapsed < most &&
	       stretch->delta.aperf >= cpuclk_scale(cpuclk_estimate_ratio(&ledger->trends),
						    mperf * SETBACK_CLOCK_PERCENT / 100);
}

static inline bool outran_its_rate(const struct stretch *stretch)
{
	return stretch->delta.mperf >
	       stretch->elapsed + stretch->elapsed / RATE_ERROR_DIVISOR + stretch->slack;
}

/* How far MPERF may fall short of the busy time through halts at changes of clock. */
static inline u64 usual_halts(const struct cpuclk_ledger *ledger, const struct stretch *stretch)
{
	return stretch->slack + micros(ledger, USUAL_HALT_US) + stretch->busy / USUAL_HALT_DIVISOR;
}

static inline bool is_usual_halt(const struct cpuclk_ledger *ledger, const struct stretch *stretch,
				 u64 shortfall)
{
	return shortfall <= usual_halts(ledger, stretch);
}

/* Stolen time and threads that halt can cost any amount, but they tend to come again. */
static inline bool is_rare_halt(const struct cpuclk_ledger *ledger, const struct stretch *stretch,
				u64 shortfall)
{
	return shortfall <= micros(ledger, RARE_HALT_US) + stretch->busy / RARE_HALT_DIVISOR +
			    ledger->worst_halt * WORST_HALT_PERCENT / 100;
}

/* Once a counter was seen to fall, another reset is likelier than a rare halt. */
static inline bool expects_a_reset(const struct cpuclk_ledger *ledger)
{
	return ledger->hint.clock_ns < ledger->fall_expires_ns;
}

/* MPERF holds more than it could have counted since the last reading. */
static inline bool is_too_large_to_be_new(const struct cpuclk_ledger *ledger, u64 raw_mperf,
					  const struct stretch *stretch)
{
	return raw_mperf > stretch->busy + usual_halts(ledger, stretch);
}

/* After hours without a sample, as on an isolated CPU, any value is small enough to be new. */
static inline bool is_too_long_to_judge(const struct cpuclk_ledger *ledger,
					const struct stretch *stretch)
{
	return stretch->busy > millis(ledger, MAX_WATCHED_MS);
}

/*
 * A zeroed counter may pass its old value before the next reading. The only sign is
 * then that MPERF gained less than the busy time, by more than halts explain.
 */
static inline bool restarted_unseen(const struct cpuclk_ledger *ledger,
				    const struct cpuclk_pair *raw, const struct stretch *stretch)
{
	u64 shortfall = cpuclk_excess(cpuclk_estimate_mperf(&ledger->trends, stretch->busy,
							    ledger->mperf_khz),
				      stretch->delta.mperf);

	if (ledger->hint.idle_unseen || is_too_long_to_judge(ledger, stretch) ||
	    is_too_large_to_be_new(ledger, raw->mperf, stretch) ||
	    is_usual_halt(ledger, stretch, shortfall))
		return false;
	return expects_a_reset(ledger) || !is_rare_halt(ledger, stretch, shortfall);
}

/* Could both counters have counted up to @raw from zero within the stretch? */
static inline bool looks_restarted(const struct cpuclk_ledger *ledger,
				   const struct cpuclk_pair *raw, const struct stretch *stretch)
{
	return raw->mperf <= stretch->limit &&
	       !aperf_leapt(ledger, raw->aperf, raw->mperf + stretch->slack);
}

static inline bool slept(const struct stretch *stretch)
{
	return stretch->busy + stretch->slack < stretch->elapsed;
}

/*
 * Some CPUs zero the counters at each wake. If they held 30 us, and the interrupt that
 * ends the sleep runs for 50, they seem to have gained 20: no fall, and no shortfall,
 * since that is idle time. Where the latest wakes all reset them, assume that this did.
 */
static inline bool resets_at_each_wake(const struct cpuclk_ledger *ledger,
				       const struct cpuclk_pair *raw, const struct stretch *stretch)
{
	return ledger->wake_resets >= WAKE_RESETS_SEEN && expects_a_reset(ledger) &&
	       slept(stretch) && ledger->last.raw.mperf < micros(ledger, MAX_WAKE_US) &&
	       looks_restarted(ledger, raw, stretch);
}

/* A fall of APERF alone leaves MPERF exact, unless that is small enough to be new as well. */
static inline bool both_restarted(const struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
				  const struct stretch *stretch, unsigned int invalid)
{
	return looks_restarted(ledger, raw, stretch) &&
	       (invalid != CPUCLK_APERF || !is_too_large_to_be_new(ledger, raw->mperf, stretch) ||
		resets_at_each_wake(ledger, raw, stretch));
}

#endif
