// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing tells a module that a cpuset has given a CPU back. So while a cpuset
 * isolates one, a housekeeping CPU checks again and again, and is woken for that.
 * Isolation from the kernel's command line never ends, and needs no check.
 */
#include <linux/cpu.h>
#include <linux/workqueue.h>

#include "hardware/isolation.h"
#include "recheck.h"

/* With the timer wheel's rounding, this is still within the second that the docs promise. */
#define RECHECK_JIFFIES	(HZ * 3 / 4)

struct cpumask cpuclk_parked __read_mostly;

static smp_call_func_t resume_sampling __ro_after_init;

static void recheck(struct work_struct *work);
static DECLARE_DELAYED_WORK(recheck_work, recheck);

static void recheck_later(unsigned int cpu)
{
	if (!cpuclk_cpu_is_isolated_for_good(cpu) && !delayed_work_pending(&recheck_work))
		queue_delayed_work_on(cpuclk_housekeeper(), system_freezable_wq, &recheck_work,
				      RECHECK_JIFFIES);
}

static void recheck(struct work_struct *work)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_cpu(cpu, &cpuclk_parked) {
		if (cpuclk_leave_alone(cpu))
			recheck_later(cpu);
		else
			smp_call_function_single(cpu, resume_sampling, NULL, true);
	}
	cpus_read_unlock();
}

void cpuclk_recheck_add(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &cpuclk_parked);
	/* A check that is no longer pending sees the bit. Pairs with the workqueue's barrier. */
	smp_mb__after_atomic();
	recheck_later(cpu);
}

void __init cpuclk_recheck_init(smp_call_func_t resume)
{
	resume_sampling = resume;
}

void cpuclk_recheck_exit(void)
{
	cancel_delayed_work_sync(&recheck_work);
}
