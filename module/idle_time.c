// SPDX-License-Identifier: GPL-2.0-only
/*
 * Not get_cpu_idle_time_us(): it needs NOHZ, misses short sleeps by Linux 7.3,
 * and waits for seqcounts that a perf read from a probe may have interrupted.
 *
 * A period can include the interrupt that ends it, which errs on the safe side:
 * too little busy time is never taken for a reset.
 */
#include <linux/ktime.h>
#include <linux/percpu.h>

#include "idle_time.h"
#include "ledger.h"

#define PERIOD_OPEN	BIT_ULL(0)

/* One word, for a probe to read: the sum so far, less the start of a period that is open. */
static DEFINE_PER_CPU(u64, idle_ns);
static DEFINE_PER_CPU(u64, woke_ns);
static bool enabled __ro_after_init;

void __init cpuclk_idle_time_enable(void)
{
	enabled = true;
}

bool cpuclk_idle_time_enabled(void)
{
	return enabled;
}

void cpuclk_idle_time_mark(bool idle)
{
	u64 ns = this_cpu_read(idle_ns), now_ns;

	if (idle == (bool)(ns & PERIOD_OPEN))
		return;
	now_ns = ktime_get_mono_fast_ns() & ~PERIOD_OPEN;
	this_cpu_write(idle_ns, (idle ? ns - now_ns : ns + now_ns) ^ PERIOD_OPEN);
	this_cpu_write(woke_ns, idle ? 0 : now_ns);
}

u64 cpuclk_idle_time_ns(u64 now_ns)
{
	u64 ns = this_cpu_read(idle_ns);

	if (unlikely(!enabled))
		return CPUCLK_IDLE_UNKNOWN;
	return ns & PERIOD_OPEN ? ns + now_ns : ns;
}

u64 cpuclk_idle_time_awake_ns(void)
{
	u64 since_ns = this_cpu_read(woke_ns);

	return since_ns ? ktime_get_mono_fast_ns() - since_ns : 0;
}
