/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A guest may read its host's own counters, as with KVM_X86_DISABLE_EXITS_APERFMPERF.
 * They then count the host's work too, and change their value and even their rate
 * when the guest moves. Private to ledger.c, which says what a rule is.
 */
#ifndef CPUCLK_GUEST_H
#define CPUCLK_GUEST_H

#include <linux/jiffies.h>

#include "bounds.h"

/* The kernel adds up stolen time at its ticks, so a shorter span may not know of its own. */
static inline bool is_too_soon_to_review(const struct cpuclk_ledger *ledger)
{
	return ledger->hint.clock_ns - ledger->guest.clock_ns <
	       TICK_NSEC * GUEST_REVIEW_PERCENT / 100;
}

static inline bool stood_still_while_stolen(u64 halted, u64 stolen)
{
	return halted >= stolen - stolen / STEAL_ERROR_DIVISOR;
}

/* The guest's own interrupts explain only a little of MPERF's gain in idle time. */
static inline bool host_ran_in_idle_time(const struct cpuclk_ledger *ledger, u64 ran_idle, u64 idle)
{
	return ran_idle > micros(ledger, MAX_WAKE_US) + idle / IDLE_WORK_DIVISOR;
}

static inline bool is_slower_than_its_rate(u64 halted, u64 busy)
{
	return halted > busy / USUAL_HALT_DIVISOR;
}

static inline void start_guest_span(struct cpuclk_ledger *ledger)
{
	ledger->guest.clock_ns = ledger->hint.clock_ns;
	ledger->guest.steal_ns = ledger->hint.steal_ns;
	ledger->guest.tsc = ledger->tsc;
	ledger->guest.busy_tsc = ledger->last.busy_tsc;
	ledger->guest.mperf = ledger->total.mperf;
}

/* Returns how much of MPERF's gain since the last review may be the host's work. */
static inline u64 review_guest_span(struct cpuclk_ledger *ledger)
{
	const struct cpuclk_hint *hint = &ledger->hint;
	u64 elapsed = cpuclk_scale(hint->mperf_per_tsc, ledger->tsc - ledger->guest.tsc);
	u64 busy = min(elapsed, cpuclk_scale(hint->mperf_per_tsc,
					     since(ledger->last.busy_tsc, ledger->guest.busy_tsc)));
	u64 stolen = mul_u64_u32_div(since(hint->steal_ns, ledger->guest.steal_ns),
				     ledger->mperf_khz, NSEC_PER_MSEC);
	u64 ran = ledger->total.mperf - ledger->guest.mperf;
	u64 shortfall = cpuclk_excess(busy, ran), halted = ledger->guest.halted + shortfall;
	u64 foreign = 0;

	if (stood_still_while_stolen(halted, stolen))
		halted = cpuclk_excess(halted, stolen);
	else
		foreign = stolen;
	if (host_ran_in_idle_time(ledger, cpuclk_excess(ran, busy), elapsed - busy))
		foreign += ran - busy;

	/* This span's halts may yet be reported as stolen. The last span's never will. */
	ledger->guest.halted = min(halted, shortfall);
	if (!hint->idle_unseen)
		ledger->outruns += is_slower_than_its_rate(halted - ledger->guest.halted, busy);
	start_guest_span(ledger);
	return foreign;
}

#endif
