// SPDX-License-Identifier: GPL-2.0-only
/* Nothing tells a module that a cpuset has given a CPU back, so the others look once a second. */
#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "isolation.h"
#include "parking.h"

struct cpumask cpuclk_parked __read_mostly;

static void (*on_recall)(void) __ro_after_init;
static DEFINE_PER_CPU(call_single_data_t, summons);
static DEFINE_PER_CPU(atomic_t, summoned);	/* another CPU has claimed the summons */
static DEFINE_PER_CPU(unsigned long, last_patrol);

static void answer_summons(void *unused)
{
	on_recall();
	atomic_set(this_cpu_ptr(&summoned), 0);
}

void cpuclk_parking_patrol(void)
{
	unsigned int cpu;

	if (jiffies - this_cpu_read(last_patrol) < HZ)
		return;
	this_cpu_write(last_patrol, jiffies);
	for_each_cpu(cpu, &cpuclk_parked) {
		atomic_t *claim = per_cpu_ptr(&summoned, cpu);

		if (!cpuclk_leave_alone(cpu) && !atomic_xchg(claim, 1) &&
		    smp_call_function_single_async(cpu, per_cpu_ptr(&summons, cpu)))
			atomic_set(claim, 0);
	}
}

void __init cpuclk_parking_init(void (*recall)(void))
{
	unsigned int cpu;

	on_recall = recall;
	for_each_possible_cpu(cpu)
		per_cpu(summons, cpu).func = answer_summons;
}

static void do_nothing(void *unused)
{
}

void cpuclk_parking_exit(void)
{
	/* A summons may run just after a call in the same interrupt, but not after the next. */
	on_each_cpu(do_nothing, NULL, true);
	on_each_cpu(do_nothing, NULL, true);
}
