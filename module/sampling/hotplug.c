// SPDX-License-Identifier: GPL-2.0-only
/* Follows CPUs as they come and go, and the system as it sleeps. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/suspend.h>

#include "compat.h"
#include "cpu_state.h"
#include "hardware/core_type.h"
#include "hardware/limit_registers.h"
#include "hardware/source.h"
#include "hotplug.h"
#include "records/suspends.h"
#include "sampler.h"
#include "write_hooks.h"

static enum cpuhp_state hotplug_state __ro_after_init;

/* Never fails: a CPU without counters is better than no CPU. */
static int cpu_comes(unsigned int cpu)
{
	const struct cpuclk_source *source = cpuclk_choice.source;
	const char *why_not = source ? source->start() : NULL;

	if (why_not)
		pr_warn("CPU %u is unavailable: %s\n", cpu, why_not);
	cpuclk_core_type_learn();
	cpuclk_limit_registers_start();
	cpuclk_sampler_start();
	return 0;
}

static int cpu_goes(unsigned int cpu)
{
	const struct cpuclk_source *source = cpuclk_choice.source;

	cpuclk_sampler_stop();
	if (source && source->stop)
		source->stop();
	return 0;
}

/* The last CPU is not taken offline for a suspend to RAM, but it loses power too. */
static int last_cpu_suspends(CPUCLK_SYSCORE_ARGS)
{
	cpuclk_cpu_state_close();
	return 0;
}

static void last_cpu_resumes(CPUCLK_SYSCORE_ARGS)
{
	const struct cpuclk_source *source = cpuclk_choice.source;

	cpuclk_cpu_state_open();
	if (source && source->lost_power) {
		source->lost_power();
		/* This fails, so that the time until the counters work again is estimated. */
		cpuclk_cpu_state_sample(CPUCLK_KEEP);
	}
}

CPUCLK_DEFINE_SYSCORE(syscore, last_cpu_suspends, last_cpu_resumes);

static void mark_sleep(void *begins)
{
	cpuclk_sampler_keep_sample();
	cpuclk_cpu_state_set_in_suspend(begins);
}

/* A suspend to idle calls neither of the above, and may still lose the counters. */
static int system_sleeps(struct notifier_block *block, unsigned long event, void *unused)
{
	const struct cpuclk_source *source = cpuclk_choice.source;
	bool begins = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		      event == PM_RESTORE_PREPARE;

	if (!begins && event != PM_POST_SUSPEND && event != PM_POST_HIBERNATION &&
	    event != PM_POST_RESTORE)
		return NOTIFY_DONE;

	if (!begins)
		cpuclk_suspends_add();
	cpuclk_write_hooks_sleep(begins);
	cpus_read_lock();
	if (!begins && source && source->wake)
		source->wake();
	on_each_cpu(mark_sleep, begins ? block : NULL, true);
	cpus_read_unlock();
	return NOTIFY_OK;
}

static struct notifier_block sleep_notifier = { .notifier_call = system_sleeps };

int __init cpuclk_hotplug_init(void)
{
	int ret;

	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "cpuclk:online", cpu_comes, cpu_goes);
	if (ret < 0)
		return ret;
	hotplug_state = ret;

	cpuclk_suspends_init();
	ret = register_pm_notifier(&sleep_notifier);
	if (ret) {
		cpuhp_remove_state(hotplug_state);
		return ret;
	}
	register_syscore(&syscore);
	/* A sleep that began before the notifier was there must not find trace_writes on. */
	cpuclk_wait_out_system_sleep();
	return 0;
}

void cpuclk_hotplug_exit(void)
{
	unregister_syscore(&syscore);
	unregister_pm_notifier(&sleep_notifier);
	cpuhp_remove_state(hotplug_state);
}
