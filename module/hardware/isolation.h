/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPUCLK_ISOLATION_H
#define CPUCLK_ISOLATION_H

#include "compat.h"
#include "params.h"

/* Is @cpu to get no timer and no interrupt? A cpuset can change the answer at any time. */
static inline bool cpuclk_leave_alone(unsigned int cpu)
{
	return cpuclk_cpu_is_isolated(cpu) && !READ_ONCE(cpuclk_params.sample_isolated);
}

/* For on_each_cpu_cond(). The caller's own CPU is always among them, as it takes no interrupt. */
static inline bool cpuclk_may_call(int cpu, void *unused)
{
	return !cpuclk_leave_alone(cpu) || cpu == smp_processor_id();
}

/* An online CPU that may be kept busy for a moment. CPU hotplug is locked. */
static inline unsigned int cpuclk_housekeeper(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (!cpuclk_cpu_is_isolated(cpu))
			return cpu;
	return cpumask_first(cpu_online_mask);
}

#endif
