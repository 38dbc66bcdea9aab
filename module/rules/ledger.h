/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The ledger turns raw readings of APERF and MPERF into totals that survive
 * resets. It is pure: the caller reads the hardware, and serialises the calls.
 * docs/resets.md explains the method. These finer rules have their numbers in tuning.h:
 *
 * - For 4 s after a counter fell, a shortfall of 36 us and 1/32 of the busy time is a reset.
 * - After eight sleeps in a row that reset the counters, a doubtful wake is booked as one more.
 * - Where only one counter was reset, the other stays exact. Estimates learn only from counts
 *   that were read.
 * - Software zeroes one counter after the other. A skew that is small, or the same at each
 *   reset, is taken for that delay and made up for.
 * - A stuck counter and a slow clock look alike, so one that gains too little is read again.
 * - After 12 s of work without a sample, as on an isolated CPU, only a fall or a leap is a reset.
 */
#ifndef CPUCLK_LEDGER_H
#define CPUCLK_LEDGER_H

#include <linux/kernel.h>

#include "estimate.h"
#include "tsc_total.h"
#include "tuning.h"

/* The counters held @raw at some time from @tsc to @tsc + @width. */
struct cpuclk_reading {
	struct cpuclk_pair raw;
	u64 tsc;
	u64 width;
	u64 busy_tsc;		/* TSC ticks outside the idle loop, from any fixed start */
};

/* What else is known at a reading. */
struct cpuclk_hint {
	u64 clock_ns;		/* CLOCK_MONOTONIC_RAW, which no time daemon slews */
	u64 mperf_per_tsc;	/* a ratio; never zero */
	u64 steal_ns;		/* the total that a host has reported as stolen from this CPU */
	u32 tsc_khz;		/* never zero */
	bool guest;		/* the counters may be those of a host's CPU */
	bool tsc_stops;		/* in deep idle */
	bool idle_unseen;	/* @busy_tsc may include sleep */
	bool was_reread;	/* the counters were read until both moved, or for a while... */
	struct cpuclk_pair reread;	/* ...and gained this much */
	unsigned int written;	/* counters that are known to have been written */
};

struct cpuclk_ledger {
	struct cpuclk_pair total;
	struct cpuclk_pair estimated;	/* how far @total can be from the truth */
	struct cpuclk_pair unfit;	/* the part of @total that is left out of freq_khz */
	unsigned int stuck;		/* counters that stand still while the CPU runs */
	unsigned int outruns;		/* signs of a wrong rate; see CPUCLK_MAX_OUTRUNS */

	/* As of the latest hint: */
	u64 tsc;			/* the total of TSC ticks */
	u32 mperf_khz;
	bool moved;			/* this guest may have just moved to another host */
	struct cpuclk_hint hint;

	/* private: */
	u32 max_ratio;			/* of APERF to MPERF */
	bool had_gap;			/* in the last stretch that had a hint */
	u8 wake_resets;			/* of the latest sleeps, how many ended in a fall */
	u8 wake_resets_lead;		/* by how many such sleeps outnumber the others */
	struct cpuclk_reading last;
	struct cpuclk_trends trends;
	/* Still to be added to @estimated, which never gains more than @total does. */
	struct cpuclk_pair owed;
	struct {
		u64 raw_tsc, busy_tsc, mperf;
		struct cpuclk_pair measured;
	} at_hint;
	u8 even_writes;			/* how many of the latest writes took about... */
	u64 write_time;			/* ...this long */
	s64 zeroing_delay;		/* by how much APERF is zeroed after MPERF, on average */
	u64 fall_expires_ns;		/* until then, a hidden reset is expected */
	u64 worst_halt, worst_halt_expires_ns;
	struct {
		u64 clock_ns, steal_ns, tsc, busy_tsc, mperf;	/* at the last review */
		u64 halted;		/* before it, and not yet reported as stolen */
	} guest;
};

void cpuclk_ledger_init(struct cpuclk_ledger *ledger, u64 raw_tsc, u64 clock_ns);
void cpuclk_ledger_resume(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  const struct cpuclk_hint *hint);
bool cpuclk_ledger_wants_reread(const struct cpuclk_ledger *ledger,
				const struct cpuclk_reading *reading);
unsigned int cpuclk_ledger_update(struct cpuclk_ledger *ledger,
				  const struct cpuclk_reading *reading,
				  const struct cpuclk_hint *hint);
bool cpuclk_ledger_advance(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading);
void cpuclk_ledger_bridge(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  unsigned int written, u64 value);

/* The total of TSC ticks at a later moment than the latest hint. */
static inline u64 cpuclk_ledger_tsc_at(const struct cpuclk_ledger *ledger, u64 raw_tsc,
				       u64 clock_ns)
{
	return ledger->tsc + cpuclk_tsc_gain(raw_tsc - ledger->at_hint.raw_tsc,
					     cpuclk_excess(clock_ns, ledger->hint.clock_ns),
					     ledger->hint.tsc_khz, ledger->hint.tsc_stops);
}

static inline struct cpuclk_pair cpuclk_ledger_measured(const struct cpuclk_ledger *ledger)
{
	return cpuclk_pair_since(&ledger->total, &ledger->unfit);
}

/*
 * Nearly every stretch is plainly work: both counters moved, MPERF by no more
 * than the TSC, and MPERF holds over twice the time, so it cannot have restarted.
 * The bounds are chosen to be cheap. A stretch outside them only needs a closer look.
 */
static inline bool is_plainly_work(u64 delta_aperf, s64 delta_mperf, s64 delta_tsc,
				   u64 raw_mperf)
{
	return likely(delta_mperf - STEP_SLACK_TICKS < delta_tsc) &&
	       likely((s64)((delta_aperf - 1) / STEP_MAX_RATIO) < delta_mperf) &&
	       likely(raw_mperf > 2 * (u64)delta_tsc + STEP_MIN_AGE_TICKS);
}

/*
 * A faster cpuclk_ledger_advance() for the context switch: inline, with the reading in
 * registers. It refuses more readings, and must not be used while a counter is stuck.
 */
static inline bool cpuclk_ledger_step(struct cpuclk_ledger *ledger, u64 raw_aperf,
				      u64 raw_mperf, u64 tsc, u64 busy_tsc)
{
	struct cpuclk_reading *last = &ledger->last;
	u64 delta_aperf = raw_aperf - last->raw.aperf, delta_mperf = raw_mperf - last->raw.mperf;

	if (!is_plainly_work(delta_aperf, delta_mperf, tsc - last->tsc, raw_mperf))
		return false;
	ledger->total.aperf += delta_aperf;
	ledger->total.mperf += delta_mperf;
	last->raw.aperf = raw_aperf;
	last->raw.mperf = raw_mperf;
	last->tsc = tsc;
	last->busy_tsc = busy_tsc;
	return true;
}

#endif
