// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample is due once an interval. But a hidden reset loses what was counted
 * since the last sample, so one starts a hurry: the period drops to 1 ms, and
 * grows with the calm until the hurry ends.
 */
#include <linux/jiffies.h>
#include <linux/kernel.h>

#include "beat.h"

#define MAX_WHEEL_LAG		16
#define HURRY_MIN_PERIOD_NS	NSEC_PER_MSEC
#define HURRY_CALM_DIVISOR	128
#define HURRY_JIFFIES		(4 * HZ)
#define FENCE_PERIOD_NS		(100 * NSEC_PER_USEC)

/* Opens the next window. Returns true where the last one ran much too long, as after a sleep. */
bool cpuclk_beat_next(struct cpuclk_beat *beat, unsigned long now, unsigned long interval)
{
	bool late = time_after(now, beat->due + interval / 4 + 2);

	/* Keep the beat, unless the next window would be much too short. */
	beat->due += interval;
	if (time_before(beat->due, now + interval - interval / 8 - 1))
		beat->due = now + interval;
	return late;
}

/*
 * The next expiry of the deferrable timer, which has just run for @expired.
 *
 * The timer wheel rounds an expiry up by as much as an eighth of its distance
 * from the wheel's own clock. After a sleep, other overdue timers hold that
 * clock back: an hour asleep could put the next sample off for minutes. All
 * that is known of it is that it has reached @expired. So approach the present
 * in steps, each too short to be rounded into the future.
 */
unsigned long cpuclk_beat_expiry(const struct cpuclk_beat *beat, unsigned long now,
				 unsigned long expired)
{
	long lag = now - expired;

	return lag > MAX_WHEEL_LAG ? now - lag / 4 : beat->due;
}

void cpuclk_beat_hurry(struct cpuclk_beat *beat, unsigned long now)
{
	beat->hurried = true;
	beat->gap_found = now;
}

/* How long until the next sample, or 0 where the tick will do. */
u64 cpuclk_beat_wait_ns(struct cpuclk_beat *beat, unsigned long now, bool tickless)
{
	u64 ns = max_t(long, beat->due - now, 1) * TICK_NSEC;
	unsigned long calm = now - beat->gap_found;

	if (calm > HURRY_JIFFIES)
		beat->hurried = false;
	if (beat->hurried)
		return clamp_t(u64, calm * TICK_NSEC / HURRY_CALM_DIVISOR, HURRY_MIN_PERIOD_NS, ns);
	return tickless ? ns : 0;
}

/*
 * Is this idle period to have a sample on either side? In a hurry, that keeps a
 * reset within it from costing any work. But a CPU can go idle very often.
 */
bool cpuclk_beat_fence(struct cpuclk_beat *beat, u64 now_ns)
{
	if (!beat->hurried || now_ns < beat->fenced_ns + FENCE_PERIOD_NS)
		return false;
	beat->fenced_ns = now_ns;
	return true;
}
