/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This CPU's time outside its idle periods, in TSC ticks. Interrupts are off;
 * nothing here takes or waits for a lock, so an NMI may read it too.
 *
 * The kernel's get_cpu_idle_time_us() would not do: it needs NOHZ, misses short
 * sleeps by Linux 7.3, waits for seqcounts that a probe may have interrupted, and
 * rests on a clock that is slewed and can take a microsecond to read.
 *
 * A period can include the interrupt that ends it, which errs on the safe side:
 * too little busy time is never taken for a reset.
 */
#ifndef CPUCLK_IDLE_TIME_H
#define CPUCLK_IDLE_TIME_H

#include <linux/percpu.h>
#include <asm/msr.h>

/*
 * One word, so that an NMI never sees half a change. Above its lowest bit it holds
 * the busy ticks so far while CPUCLK_ASLEEP is set, and else the TSC less those.
 */
DECLARE_PER_CPU(u64, cpuclk_idle_word);
#define CPUCLK_ASLEEP	BIT_ULL(0)

/* Set before any sample, where the idle hook is in place. Otherwise all time counts as busy. */
extern bool cpuclk_idle_is_timed;

static inline bool cpuclk_is_asleep(void)
{
	return this_cpu_read(cpuclk_idle_word) & CPUCLK_ASLEEP;
}

/* Is @cpu in an idle period? If so, @busy_tsc is set to its busy time. */
static inline bool cpuclk_sleeps(unsigned int cpu, u64 *busy_tsc)
{
	*busy_tsc = READ_ONCE(per_cpu(cpuclk_idle_word, cpu));
	return *busy_tsc & CPUCLK_ASLEEP;
}

/* Begins an idle period, or ends the open one, at @tsc. */
static inline void cpuclk_idle_toggle(u64 tsc)
{
	this_cpu_write(cpuclk_idle_word, (tsc | CPUCLK_ASLEEP) - this_cpu_read(cpuclk_idle_word));
}

static inline u64 cpuclk_busy_tsc(u64 tsc)
{
	u64 word = raw_cpu_read(cpuclk_idle_word);

	return word & CPUCLK_ASLEEP ? word : tsc - word;
}

#endif
