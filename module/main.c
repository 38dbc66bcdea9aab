// SPDX-License-Identifier: GPL-2.0-only
/*
 * cpuclk: the cycles that each CPU really ran, and its clock.
 * docs/design.md shows how the parts fit together.
 *
 * Who writes what, and who reads it:
 *
 * - A CPU's state, ledger, sampler and slice: its own CPU, with interrupts off. A flag keeps out
 *   an NMI, which then gets the totals as they stand.
 * - A CPU's private record: its own CPU, or any while it sleeps, under that CPU's raw spinlock.
 * - The maps' slots: the same, into the copy that is not in use. A reader retries, and never waits.
 * - The history: the same, under a seqcount. Anyone but an NMI reads it.
 * - The log of resets and the writers' notes: any context, with one atomic claim of an entry.
 * - The latches of aperf and mperf: readers, under one spinlock.
 * - Tasks' entries: the fork, exit and cgroup probes, under one raw spinlock. A context switch
 *   finds them under RCU, and adds to their counts atomically.
 *
 * What users can open appears last and goes first. An open perf event pins the module; an open
 * file or a mapping does not. A hook that the kernel lacks is left out, with a line in the log
 * and in /proc/cpuclk/probe. Any other failure unwinds the load.
 */
#include <linux/module.h>

#include "hardware/limit_registers.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "params.h"
#include "records/history.h"
#include "records/publisher.h"
#include "records/slots.h"
#include "sampling/cpu_state.h"
#include "sampling/hotplug.h"
#include "sampling/sampler.h"
#include "sampling/write_hooks.h"
#include "tasks/probes.h"
#include "tasks/tracking.h"
#include "views/views.h"

static int apply_params(bool loading)
{
	int ret;

	cpuclk_slots_update_header();
	cpuclk_sampler_reconfigure();
	if (!cpuclk_write_hooks_reconfigure()) {
		if (!loading)
			return -ENODATA;
		WRITE_ONCE(cpuclk_params.trace_writes, false);
	}
	cpuclk_probes_reconfigure();
	ret = cpuclk_tracking_reconfigure();
	/* One line in modprobe.d serves machines that can count tasks, and those that cannot. */
	if (loading && ret == -ENODATA) {
		WRITE_ONCE(cpuclk_params.tasks, false);
		return 0;
	}
	return ret;
}

static int __init params_init(void)
{
	return cpuclk_params_subscribe(apply_params);
}

static void params_exit(void)
{
	cpuclk_params_subscribe(NULL);
	cpuclk_tracking_exit();
}

/*
 * Each part needs only those above it, and one that fails has undone itself.
 * The PMU is last: an open event pins a module, but cannot stop a failing load.
 */
static const struct {
	const char *name;
	int (*init)(void);
	void (*exit)(void);
} parts[] __refconst = {
	{ "the TSC's rates", cpuclk_tsc_init, cpuclk_tsc_exit },
	{ "a source", cpuclk_source_init, cpuclk_source_exit },
	{ "the limit registers", cpuclk_limit_registers_init, cpuclk_limit_registers_exit },
	{ "the history", cpuclk_history_init, cpuclk_history_exit },
	{ "the slots of the map", cpuclk_slots_init, cpuclk_slots_exit },
	{ "the publisher", cpuclk_publisher_init, cpuclk_publisher_exit },
	{ "the state of each CPU", cpuclk_cpu_state_init, cpuclk_cpu_state_exit },
	{ "the sampler", cpuclk_sampler_init, cpuclk_sampler_exit },
	{ "the write hooks", cpuclk_write_hooks_init, cpuclk_write_hooks_exit },
	{ "hotplug and suspend", cpuclk_hotplug_init, cpuclk_hotplug_exit },
	{ "the task probes", cpuclk_probes_init, cpuclk_probes_exit },
	{ "the parameters", params_init, params_exit },
	{ "/sys/kernel/cpuclk", cpuclk_sysfs_init, cpuclk_sysfs_exit },
	{ "/proc/cpuclk", cpuclk_procfs_init, cpuclk_procfs_exit },
	{ "/proc/cpuclk/map", cpuclk_map_init, cpuclk_map_exit },
	{ "the perf PMU", cpuclk_perf_init, cpuclk_perf_exit },
};

static void unwind(size_t started)
{
	while (started--)
		if (parts[started].exit)
			parts[started].exit();
}

static int __init cpuclk_init(void)
{
	size_t i;
	int ret;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		ret = parts[i].init();
		if (ret) {
			pr_err("cannot set up %s: error %d\n", parts[i].name, ret);
			unwind(i);
			return ret;
		}
	}
	return 0;
}
module_init(cpuclk_init);

static void __exit cpuclk_exit(void)
{
	unwind(ARRAY_SIZE(parts));
}
module_exit(cpuclk_exit);

MODULE_DESCRIPTION("Real cycles and clocks of each CPU, from APERF and MPERF");
MODULE_LICENSE("GPL");
MODULE_VERSION(CPUCLK_VERSION);
