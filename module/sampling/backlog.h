/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells the idle hook whether this CPU has run for so long since its last kept sample
 * that it must take another before it sleeps. Interrupts are off.
 *
 * The time outside the idle periods cannot tell, since some idle drivers run the interrupt
 * that ends a sleep before they report its end. So MPERF itself is read, but only once
 * enough time has passed for it to have reached the limit. For example, with 3 ms left
 * the first read comes after 3 ms. If that finds 1 ms of work, the next comes 2 ms later.
 */
#ifndef CPUCLK_BACKLOG_H
#define CPUCLK_BACKLOG_H

#include "compat.h"
#include "cpu_state.h"
#include "hardware/calibrate.h"
#include "hardware/source.h"

struct cpuclk_backlog {
	u64 check_tsc;		/* the limit cannot be reached before this */
	u64 raw_limit;		/* the counter's own value at the limit */
	u64 most_left;		/* with more than this left, the counter has been reset */
	u64 tsc_per_mperf;	/* a ratio */
};

/* Whether MPERF, which holds @raw_mperf at @tsc, is within the limit. Then sets the next check. */
static inline bool cpuclk_backlog_has_room(struct cpuclk_backlog *backlog, u64 tsc,
					   u64 raw_mperf)
{
	u64 left = backlog->raw_limit - raw_mperf;

	if (left > backlog->most_left)
		return false;
	backlog->check_tsc = tsc + (backlog->tsc_per_mperf * left >> CPUCLK_RATIO_SHIFT);
	return true;
}

/* After a sample that was kept, or that found a gap. */
static inline void cpuclk_backlog_restart(struct cpuclk_backlog *backlog)
{
	const struct cpuclk_ledger *ledger = cpuclk_cpu_state_ledger();

	backlog->most_left = cpuclk_excess(cpuclk_publisher_mperf_limit(), ledger->total.mperf);
	backlog->raw_limit = ledger->last.raw.mperf + backlog->most_left;
	backlog->tsc_per_mperf = cpuclk_ratio(CPUCLK_RATIO_ONE, cpuclk_mperf_per_tsc());
	cpuclk_backlog_has_room(backlog, rdtsc(), ledger->last.raw.mperf);
}

/* The counter was written, so its value says nothing until the next sample. Also for an NMI. */
static inline void cpuclk_backlog_forget(struct cpuclk_backlog *backlog)
{
	WRITE_ONCE(backlog->most_left, 0);
}

/* For any source. */
static inline bool cpuclk_backlog_is_full(struct cpuclk_backlog *backlog)
{
	struct cpuclk_pair raw;
	u64 tsc = rdtsc();

	return tsc >= backlog->check_tsc &&
	       !(cpuclk_choice.source->read(&raw) &&
		 cpuclk_backlog_has_room(backlog, tsc, raw.mperf));
}

/* False where it is surely not. This is the way of most sleeps, and each instruction counts. */
static inline bool cpuclk_backlog_may_be_full(struct cpuclk_backlog *backlog, u64 tsc)
{
	u32 msr = cpuclk_plain_msr;

	return tsc >= backlog->check_tsc &&
	       !(msr && cpuclk_backlog_has_room(backlog, tsc, cpuclk_rdmsr_or_zero(msr)));
}

#endif
