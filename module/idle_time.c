// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the kernel's idle time where that is exact, and otherwise times the idle
 * periods itself. Those can include the interrupt that ends them, which errs on
 * the safe side: too little busy time is never taken for a reset.
 */
#include <linux/ktime.h>
#include <linux/percpu.h>

#include "compat.h"
#include "idle_time.h"
#include "ledger.h"

/* One word, for an interrupt to read: the sum so far, less the start of a period that is open. */
#define PERIOD_OPEN	BIT_ULL(0)

static DEFINE_PER_CPU(u64, own_ns);
static bool timed_here __read_mostly;

static u64 kernel_s_idle_ns(unsigned int cpu)
{
	u64 us = CPUCLK_KERNEL_TIMES_ALL_IDLE ? get_cpu_idle_time_us(cpu, NULL) : U64_MAX;

	/* Without NOHZ the kernel knows idle time only to the tick, and gives -1. */
	if (us == U64_MAX)
		return CPUCLK_IDLE_UNKNOWN;
	return (us + get_cpu_iowait_time_us(cpu, NULL)) * NSEC_PER_USEC;
}

void __init cpuclk_idle_time_init(bool has_hook)
{
	if (kernel_s_idle_ns(raw_smp_processor_id()) != CPUCLK_IDLE_UNKNOWN)
		return;
	WRITE_ONCE(timed_here, has_hook);
	if (!has_hook)
		pr_notice("no idle time: hidden resets are found and sized less well\n");
}

static u64 even_now_ns(void)
{
	return ktime_get_mono_fast_ns() & ~PERIOD_OPEN;
}

void cpuclk_idle_time_mark(bool idle)
{
	u64 ns = this_cpu_read(own_ns);

	if (!READ_ONCE(timed_here) || idle == (bool)(ns & PERIOD_OPEN))
		return;
	ns = idle ? ns - even_now_ns() : ns + even_now_ns();
	this_cpu_write(own_ns, ns ^ PERIOD_OPEN);
}

u64 cpuclk_idle_time_ns(void)
{
	u64 ns = this_cpu_read(own_ns);

	if (!timed_here)
		return kernel_s_idle_ns(smp_processor_id());
	return ns & PERIOD_OPEN ? ns + even_now_ns() : ns;
}
