/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* When a CPU's samples fall due. Pure, like the ledger. Times are in jiffies, unless named _ns. */
#ifndef CPUCLK_SCHEDULE_H
#define CPUCLK_SCHEDULE_H

#include <linux/bits.h>
#include <linux/jiffies.h>
#include <linux/types.h>

/* A CPU that sleeps again within this many TSC ticks, about 0.4 ms, woke only briefly. */
#define CPUCLK_BRIEF_WAKE_TSC	BIT(20)
#define CPUCLK_MANY_WAKES	16
#define CPUCLK_FAST_JIFFIES	(4 * HZ)

struct cpuclk_schedule {
	unsigned long due;	/* the first tick of the next interval */
	bool fast;		/* a gap was found lately */

	/* private: */
	u8 brief_wakes;		/* in a row, up to CPUCLK_MANY_WAKES */
	unsigned long gap_found;
};

unsigned long cpuclk_schedule_expiry(const struct cpuclk_schedule *schedule, unsigned long now,
				     unsigned long expired, unsigned long fast_period);
u64 cpuclk_schedule_wait_ns(const struct cpuclk_schedule *schedule, unsigned long now, bool fast);

static inline void cpuclk_schedule_start_fast(struct cpuclk_schedule *schedule, unsigned long now)
{
	schedule->fast = true;
	schedule->gap_found = now;
}

/* Ends fast sampling once no gap was found for a while. Returns true while it lasts. */
static inline bool cpuclk_schedule_stays_fast(struct cpuclk_schedule *schedule, unsigned long now)
{
	if (now - schedule->gap_found > CPUCLK_FAST_JIFFIES)
		schedule->fast = false;
	return schedule->fast;
}

/* The CPU has been awake for @awake_tsc ticks. */
static inline void cpuclk_schedule_note_wake(struct cpuclk_schedule *schedule, u64 awake_tsc)
{
	if (awake_tsc >= CPUCLK_BRIEF_WAKE_TSC)
		schedule->brief_wakes = 0;
	else if (schedule->brief_wakes < CPUCLK_MANY_WAKES)
		schedule->brief_wakes++;
}

/* Starting an hrtimer for such a wake would cost a quarter as much again, and it would not fire. */
static inline bool cpuclk_schedule_expects_brief_wake(const struct cpuclk_schedule *schedule)
{
	return schedule->brief_wakes == CPUCLK_MANY_WAKES;
}

#endif
