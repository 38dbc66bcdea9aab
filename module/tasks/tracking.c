// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rwsem.h>

#include "cgroups.h"
#include "params.h"
#include "probes.h"
#include "processes.h"
#include "slices.h"
#include "tracking.h"

/* Guards these, and keeps the tables' readers and a change of the parameter apart. */
static DECLARE_RWSEM(lock);
static bool has_processes, has_cgroups;

static void stop(void)
{
	if (!has_processes)
		return;
	if (has_cgroups)
		cpuclk_probes_put(CPUCLK_CGROUP_PROBES);
	cpuclk_slices_stop_tracking();
	cpuclk_cgroups_stop();
	cpuclk_processes_stop();
	cpuclk_probes_put(CPUCLK_TASK_PROBES);
	WRITE_ONCE(has_processes, false);
	WRITE_ONCE(has_cgroups, false);
}

static int start(void)
{
	int ret = cpuclk_probes_get(CPUCLK_TASK_PROBES);

	if (ret)
		return ret;
	WRITE_ONCE(has_processes, true);
	ret = cpuclk_processes_start();
	if (!ret && cpuclk_probes_exist(CPUCLK_CGROUP_PROBES)) {
		ret = cpuclk_probes_get(CPUCLK_CGROUP_PROBES);
		WRITE_ONCE(has_cgroups, !ret);
		ret = ret ?: cpuclk_cgroups_start();
	}
	if (ret)
		stop();
	else
		cpuclk_slices_start_tracking();
	return ret;
}

int cpuclk_tracking_reconfigure(void)
{
	int ret = 0;

	down_write(&lock);
	if (!READ_ONCE(cpuclk_params.tasks))
		stop();
	else if (!has_processes)
		ret = start();
	else
		cpuclk_slices_cut_all();	/* sample_isolated may have brought CPUs in */
	up_write(&lock);
	if (ret == -ENODATA)
		pr_notice("tasks stays 0: there are no counters, or no sched tracepoints\n");
	else if (ret)
		pr_err("cannot set up tasks=1: error %d\n", ret);
	return ret;
}

void cpuclk_tracking_exit(void)
{
	down_write(&lock);
	stop();
	up_write(&lock);
}

static int show_table(const bool *tracked, int (*table)(cpuclk_show_row_t *, void *),
		      cpuclk_show_row_t *show, void *data)
{
	int ret = -ENODATA;

	if (down_read_killable(&lock))
		return -EINTR;
	if (*tracked) {
		cpuclk_slices_cut_all();
		ret = table(show, data);
	}
	up_read(&lock);
	return ret;
}

int cpuclk_tracking_show_processes(cpuclk_show_row_t *show, void *data)
{
	return show_table(&has_processes, cpuclk_processes_show, show, data);
}

int cpuclk_tracking_show_cgroups(cpuclk_show_row_t *show, void *data)
{
	return show_table(&has_cgroups, cpuclk_cgroups_show, show, data);
}

static struct cpuclk_verdict verdict(const char *rule, enum cpuclk_probe_set set, bool on,
				     const char *reason)
{
	if (!cpuclk_probes_exist(set))
		return (struct cpuclk_verdict) { rule, CPUCLK_REJECTED, 0,
						 "the kernel lacks the tracepoints" };
	if (on)
		return (struct cpuclk_verdict) { rule, CPUCLK_TAKEN, 0, reason };
	return (struct cpuclk_verdict) { rule, CPUCLK_UNUSED, 0, "off: it takes tasks=1" };
}

struct cpuclk_verdict cpuclk_threads_verdict(void)
{
	return verdict("threads", CPUCLK_TASK_PROBES, true,
		       "counted at each switch while thread or tree is open");
}

struct cpuclk_verdict cpuclk_processes_verdict(void)
{
	return verdict("processes", CPUCLK_TASK_PROBES, READ_ONCE(has_processes),
		       "counted at each switch between them");
}

struct cpuclk_verdict cpuclk_cgroups_verdict(void)
{
	return verdict("cgroups", CPUCLK_CGROUP_PROBES, READ_ONCE(has_cgroups),
		       "counted at each switch between them");
}
