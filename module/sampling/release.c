// SPDX-License-Identifier: GPL-2.0-only
#include <linux/atomic.h>
#include <linux/cpumask.h>
#include <linux/ktime.h>

#include "hardware/interval.h"
#include "idle_time.h"
#include "recheck.h"
#include "records/publisher.h"
#include "release.h"

/* The start of the first interval in which nobody has published for the sleepers yet. */
static u64 next_release_ns __cacheline_aligned;

static void release(u64 now_ns)
{
	struct cpuclk_record now = {
		.sample.time_ns = now_ns,
		.clock_ns = ktime_get_raw_fast_ns(),
	};
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (!cpumask_test_cpu(cpu, &cpuclk_parked) && cpuclk_sleeps(cpu, &now.busy_tsc))
			cpuclk_publisher_release(cpu, &now);
}

void cpuclk_release_sleepers(u64 now_ns)
{
	u64 next_ns = READ_ONCE(next_release_ns), interval_ns;

	if (likely(now_ns < next_ns))
		return;
	/* A reader who was preempted half way would hold up the samples of all others. */
	preempt_disable();
	now_ns = ktime_get_mono_fast_ns();
	interval_ns = cpuclk_interval_ns();
	if (cmpxchg(&next_release_ns, next_ns,
		    cpuclk_interval_start(now_ns, interval_ns) + interval_ns) == next_ns)
		release(now_ns);
	preempt_enable();
}

void cpuclk_release_reconfigure(void)
{
	WRITE_ONCE(next_release_ns, 0);
}
