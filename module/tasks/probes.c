// SPDX-License-Identifier: GPL-2.0-only
/*
 * These tracepoints are not exported, so they are found by name. Newer kernels
 * call a probe with preemption on, so those that look an entry up take RCU.
 */
#include <linux/binfmts.h>
#include <linux/mutex.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "cgroups.h"
#include "compat.h"
#include "hardware/isolation.h"
#include "hardware/source.h"
#include "probes.h"
#include "processes.h"
#include "slices.h"

/*
 * Placing or removing a probe patches the kernel, which interrupts every CPU.
 * Anyone can open and close a counter, so removals are at least this far apart.
 * Where a CPU is to be left alone, the task probes stay in place instead.
 */
#define REMOVAL_JIFFIES	HZ

static void on_switch(void *unused, bool preempt, struct task_struct *prev, CPUCLK_SWITCH_TO_NEXT)
{
	cpuclk_slice_switch(next);
}

/* Unlike sched_process_fork, this also sees the threads of io_uring. */
static void on_new_task(void *unused, struct task_struct *task, cpuclk_clone_flags_t flags)
{
	/* The idle task of a CPU that comes up is nobody's child. */
	if (!task->pid)
		return;
	rcu_read_lock();
	cpuclk_threads_inherit(task);
	cpuclk_processes_add(task);
	rcu_read_unlock();
}

/* The same test by which begin_new_exec() ends a task's perf events. */
static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	rcu_read_lock();
	if (!cpuclk_current_is_dumpable() && cpuclk_thread_find(task)) {
		unsigned long flags;

		local_irq_save(flags);
		cpuclk_slice_cut();
		local_irq_restore(flags);
		cpuclk_threads_forget(task, true);
	}
	rcu_read_unlock();
}

/* After the task's last switch, and before its address can be another's. */
static void on_free(void *unused, struct task_struct *task)
{
	rcu_read_lock();
	cpuclk_threads_forget(task, false);
	cpuclk_processes_forget(task);
	rcu_read_unlock();
}

static void on_mkdir(void *unused, struct cgroup *cgroup, const char *path)
{
	cpuclk_cgroups_add(cgroup);
}

static void on_release(void *unused, struct cgroup *cgroup, const char *path)
{
	cpuclk_cgroups_forget(cgroup);
}

/* Like the two above, this runs under trace_cgroup_path_lock. */
static void on_attach(void *unused, struct cgroup *cgroup, const char *path,
		      struct task_struct *task, bool threadgroup)
{
	cpuclk_slices_follow_move(task, threadgroup, cgroup);
}

/* A probe that ends an entry is placed before the one that begins it, and removed after. */
static struct probe {
	enum cpuclk_probe_set set;
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
	bool placed;
} probes[] = {
	{ CPUCLK_TASK_PROBES, "sched_process_free", on_free },
	{ CPUCLK_TASK_PROBES, "sched_process_exec", on_exec },
	{ CPUCLK_TASK_PROBES, "task_newtask", on_new_task },
	{ CPUCLK_TASK_PROBES, "sched_switch", on_switch },
	{ CPUCLK_CGROUP_PROBES, "cgroup_release", on_release },
	{ CPUCLK_CGROUP_PROBES, "cgroup_mkdir", on_mkdir },
	{ CPUCLK_CGROUP_PROBES, "cgroup_attach_task", on_attach },
};

/*
 * Guards which probes are placed. An opener leaves it to a worker: throttled while
 * it held this lock or the kernel's own, it would hold up everybody else.
 */
static DEFINE_MUTEX(lock);
/* 0 while a set is not in place; otherwise 1, and 1 more for each user. */
static atomic_t references[CPUCLK_PROBE_SETS];
static u64 next_removal;

bool cpuclk_probes_exist(enum cpuclk_probe_set set)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(probes); i++)
		if (probes[i].set <= set && !probes[i].tracepoint)
			return false;
	return cpuclk_choice.source;
}

static void remove_probes(enum cpuclk_probe_set set)
{
	struct probe *probe;

	for (probe = probes + ARRAY_SIZE(probes); probe-- > probes;) {
		if (IS_ENABLED(CONFIG_TRACEPOINTS) && probe->set == set && probe->placed) {
			tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
			probe->placed = false;
		}
	}
}

static int place_probes(enum cpuclk_probe_set set)
{
	int ret = cpuclk_entries_prepare();
	struct probe *probe;

	if (set == CPUCLK_TASK_PROBES)
		cpuclk_slices_reset();
	for (probe = probes; !ret && probe < probes + ARRAY_SIZE(probes); probe++) {
		if (IS_ENABLED(CONFIG_TRACEPOINTS) && probe->set == set) {
			ret = tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
			probe->placed = !ret;
		}
	}
	if (ret) {
		remove_probes(set);
		tracepoint_synchronize_unregister();
	}
	return ret;
}

struct placement {
	struct work_struct work;
	enum cpuclk_probe_set set;
	int error;
};

static void place_and_get(struct work_struct *work)
{
	struct placement *placement = container_of(work, struct placement, work);
	enum cpuclk_probe_set set = placement->set;

	mutex_lock(&lock);
	if (!atomic_inc_not_zero(&references[set])) {
		placement->error = place_probes(set);
		if (!placement->error)
			atomic_set_release(&references[set], 2);
	}
	mutex_unlock(&lock);
}

int cpuclk_probes_get(enum cpuclk_probe_set set)
{
	struct placement placement = { .set = set };

	if (atomic_inc_not_zero(&references[set]))
		return 0;
	if (!cpuclk_probes_exist(set))
		return -ENODATA;
	INIT_WORK_ONSTACK(&placement.work, place_and_get);
	queue_work(cpuclk_tasks_wq, &placement.work);
	flush_work(&placement.work);
	destroy_work_on_stack(&placement.work);
	return placement.error;
}

static bool has_isolated_cpu(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (cpuclk_leave_alone(cpu))
			return true;
	return false;
}

static void remove_if_unused(enum cpuclk_probe_set set)
{
	mutex_lock(&lock);
	if (atomic_cmpxchg(&references[set], 1, 0) == 1) {
		if (set == CPUCLK_TASK_PROBES)
			WRITE_ONCE(next_removal, get_jiffies_64() + REMOVAL_JIFFIES);
		remove_probes(set);
	}
	mutex_unlock(&lock);
}

static void remove_task_probes(struct work_struct *unused)
{
	if (!has_isolated_cpu())
		remove_if_unused(CPUCLK_TASK_PROBES);
}

static DECLARE_DELAYED_WORK(removal_work, remove_task_probes);

void cpuclk_probes_put(enum cpuclk_probe_set set)
{
	if (atomic_dec_return(&references[set]) > 1)
		return;
	if (set == CPUCLK_CGROUP_PROBES) {
		remove_if_unused(set);
		tracepoint_synchronize_unregister();
	} else {
		queue_delayed_work(cpuclk_tasks_wq, &removal_work,
				   cpuclk_excess(READ_ONCE(next_removal), get_jiffies_64()));
	}
}

/*
 * An ordinary user's first open must not interrupt an isolated CPU, so there the
 * probes are placed beforehand, unless restrict=1 keeps such users out.
 */
void cpuclk_probes_reconfigure(void)
{
	bool beforehand = has_isolated_cpu() && !cpuclk_params.restricted;

	if ((beforehand || atomic_read(&references[CPUCLK_TASK_PROBES])) &&
	    !cpuclk_probes_get(CPUCLK_TASK_PROBES))
		cpuclk_probes_put(CPUCLK_TASK_PROBES);
}

static void __init note_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(probes); i++)
		if (!strcmp(tracepoint->name, probes[i].name))
			probes[i].tracepoint = tracepoint;
}

int __init cpuclk_probes_init(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(note_tracepoint, NULL);
	if (cpuclk_choice.source && !cpuclk_probes_exist(CPUCLK_TASK_PROBES))
		pr_notice("no sched tracepoints: threads, processes and cgroups are not counted\n");
	return cpuclk_entries_init();
}

void cpuclk_probes_exit(void)
{
	cancel_delayed_work_sync(&removal_work);
	remove_probes(CPUCLK_TASK_PROBES);
	/* Without the table, no probe was ever placed. */
	if (cpuclk_buckets)
		tracepoint_synchronize_unregister();
	cpuclk_entries_exit();
}
