// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A sample is due once an interval. But a hidden reset loses what was counted
 * since the last sample, so one starts fast sampling: the period drops to 1 ms,
 * and grows with the time since the reset.
 */
#include <linux/kernel.h>

#include "schedule.h"

#define MAX_WHEEL_LAG		16
#define FAST_MIN_PERIOD_NS	NSEC_PER_MSEC
#define FAST_CALM_DIVISOR	192

/*
 * The next expiry of the deferrable timer, which has just run for @expired.
 * During fast sampling it runs every @fast_period.
 *
 * The timer wheel rounds an expiry up by as much as an eighth of its distance
 * from the wheel's own clock. After a sleep, other overdue timers hold that
 * clock back: an hour asleep could put the next sample off for minutes. All
 * that is known of it is that it has reached @expired. So approach the present
 * in steps, each too short to be rounded into the future.
 */
unsigned long cpuclk_schedule_expiry(const struct cpuclk_schedule *schedule, unsigned long now,
				     unsigned long expired, unsigned long fast_period)
{
	long lag = now - expired;

	if (lag > MAX_WHEEL_LAG)
		return now - lag / 4;
	if (schedule->fast && time_before(now + fast_period, schedule->due))
		return now + fast_period;
	return schedule->due;
}

/* How long an hrtimer is to wait for the next sample: a due one, or with @fast any. */
u64 cpuclk_schedule_wait_ns(const struct cpuclk_schedule *schedule, unsigned long now, bool fast)
{
	u64 ns = max_t(long, schedule->due - now, 1) * TICK_NSEC;
	u64 calm_ns = (now - schedule->gap_found) * TICK_NSEC;

	return fast ? min(max_t(u64, calm_ns / FAST_CALM_DIVISOR, FAST_MIN_PERIOD_NS), ns) : ns;
}
