// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <asm/tsc.h>

#include "cgroups.h"
#include "hardware/calibrate.h"
#include "hardware/isolation.h"
#include "processes.h"
#include "sampling/cpu_state.h"
#include "sampling/recheck.h"
#include "sampling/sampler.h"
#include "slices.h"

/*
 * Who pays for a slice. The pointers are keys, never followed: an entry may go
 * while its task runs, and nothing updates them while the probes are away.
 */
struct owner {
	const struct task_struct *thread;	/* NULL where nobody counts it */
	const struct signal_struct *process;	/* NULL where this CPU is not tracked */
	const struct cgroup *cgroup;
	bool idle;
};

/* Written by its own CPU, with interrupts off. Others only look whether to ask for a cut. */
struct slice {
	struct owner owner;
	struct cpuclk_counts start;
	u64 blind_tsc;			/* the TSC at @start, if there were no counters; or 0 */
	struct cpuclk_counts gain;	/* of the last slice; here, to avoid the stack protector */
	const struct signal_struct *untracked;	/* what runs here, where owner.process is NULL */
};

static DEFINE_PER_CPU(struct slice, slices);
static bool tracking __read_mostly;

/* The idle task, or a kernel thread that can run on no other CPU. */
static bool belongs_to_cpu(const struct task_struct *task)
{
	return (task->flags & PF_KTHREAD) && task->nr_cpus_allowed == 1;
}

/* An isolated CPU reads no counter for the tables, so what runs there has no known count. */
static bool mark_if_isolated(struct task_struct *task)
{
	if (!cpuclk_leave_alone(smp_processor_id()))
		return false;
	/* Either this sees a move to another cgroup, or cpuclk_slices_follow_move() sees this. */
	smp_store_mb(this_cpu_ptr(&slices)->untracked, task->signal);
	if (task->pid)
		cpuclk_process_mark_isolated(task->signal);
	if (!belongs_to_cpu(task))
		cpuclk_cgroup_mark_isolated(cpuclk_cgroup_of(task));
	return true;
}

static struct owner owner_of(struct task_struct *task, bool counted)
{
	struct owner owner = { .thread = counted ? task : NULL };

	if (!READ_ONCE(tracking) ||
	    (cpumask_test_cpu(smp_processor_id(), &cpuclk_parked) && mark_if_isolated(task)))
		return owner;
	owner.process = task->signal;
	owner.idle = !task->pid;
	owner.cgroup = cpuclk_cgroup_of(task);
	return owner;
}

/*
 * The ledger stands still while the CPU has no counters: where source=pmu has lost
 * one, or while the CPU goes down, which before Linux 5.11 it does with its tasks
 * still running. The slice's gain is then estimated from the time.
 */
static void estimate_gain(struct slice *slice)
{
	const struct cpuclk_ledger *ledger = cpuclk_cpu_state_ledger();
	u64 ticks = cpuclk_excess(rdtsc(), slice->blind_tsc ?: ledger->last.tsc);
	struct cpuclk_pair gap = { .mperf = cpuclk_scale(cpuclk_mperf_per_tsc(), ticks) };
	struct cpuclk_pair measured = cpuclk_pair_since(&slice->gain.total, &slice->gain.estimated);

	/* The ledger makes up for a gap at its end, with the cycles of all who ran in it. */
	if (slice->blind_tsc)
		slice->gain = (struct cpuclk_counts) {};
	slice->blind_tsc = cpuclk_cpu_state_is_current() ? 0 : rdtsc();
	/* For these the time says nothing: the CPU may have been asleep, or offline. */
	if (belongs_to_cpu(current)) {
		slice->gain = (struct cpuclk_counts) { .total = measured };
		return;
	}
	gap.aperf = cpuclk_scale(cpuclk_estimate_ratio(&ledger->trends), gap.mperf);
	cpuclk_pair_add(&slice->gain.total, &gap);
	cpuclk_pair_add(&slice->gain.estimated, &gap);
}

static bool is_blind(const struct slice *slice)
{
	return unlikely(slice->blind_tsc || !cpuclk_cpu_state_is_current());
}

static void charge_thread(struct slice *slice)
{
	struct cpuclk_thread *thread = cpuclk_thread_find(current);

	if (thread && slice->owner.thread == current)
		cpuclk_thread_charge(thread, &slice->gain);
}

static void cut(struct slice *slice, const struct owner *next)
{
	const struct cpuclk_ledger *ledger = cpuclk_sampler_ledger();
	const struct cpuclk_counts now = { ledger->total, ledger->estimated };

	slice->gain = cpuclk_counts_since(&now, &slice->start);
	slice->start = now;
	if (is_blind(slice))
		estimate_gain(slice);
	if (slice->owner.thread)
		charge_thread(slice);
	if (slice->owner.idle) {
		cpuclk_idle_charge(&slice->gain);
	} else if (slice->owner.process) {
		cpuclk_process_charge(slice->owner.process, &slice->gain);
		cpuclk_cgroup_charge(slice->owner.cgroup, &slice->gain);
	}
	slice->owner = *next;
}

static void switch_owner(struct task_struct *task, bool counted)
{
	struct slice *slice = this_cpu_ptr(&slices);
	struct owner next = owner_of(task, counted);

	if (counted || slice->owner.thread || next.process != slice->owner.process ||
	    next.cgroup != slice->owner.cgroup)
		cut(slice, &next);
}

void cpuclk_slices_reset(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(slices, cpu).owner.thread, NULL);
}

void cpuclk_slice_switch(struct task_struct *next)
{
	bool counted = cpuclk_thread_find(next);

	/* All that a bystander pays while only someone else is counted. */
	if (counted || __this_cpu_read(slices.owner.thread) || READ_ONCE(tracking))
		switch_owner(next, counted);
}

void cpuclk_slice_cut(void)
{
	struct owner next = owner_of(current, cpuclk_thread_find(current));

	lockdep_assert_irqs_disabled();
	cut(this_cpu_ptr(&slices), &next);
}

bool cpuclk_slice_peek(const struct cpuclk_thread *thread, struct cpuclk_counts *counts)
{
	const struct cpuclk_ledger *ledger;
	const struct slice *slice;
	bool blind;

	local_irq_disable();
	ledger = cpuclk_sampler_ledger();
	slice = this_cpu_ptr(&slices);
	*counts = cpuclk_counts_since(&(struct cpuclk_counts) { ledger->total, ledger->estimated },
				      &slice->start);
	cpuclk_tally_sum(&thread->tally, counts);
	blind = is_blind(slice);
	local_irq_enable();
	return !blind;
}

static void cut_here(void *unused)
{
	cpuclk_slice_cut();
}

struct cut_request {
	const struct cpuclk_thread *thread;
	const struct cpuclk_tree *tree;
	unsigned int unread;
};

static bool should_cut_counted(int cpu, void *data)
{
	/* A task that has left the CPU was charged before the owner changed. */
	const struct task_struct *task = smp_load_acquire(&per_cpu(slices, cpu).owner.thread);
	struct cut_request *request = data;

	if (!task || !(request->thread ? cpuclk_thread_find(task) == request->thread :
					 cpuclk_tree_holds(request->tree, task)))
		return false;
	if (cpuclk_may_call(cpu, NULL))
		return true;
	request->unread++;
	return false;
}

unsigned int cpuclk_slices_cut_counted(const struct cpuclk_thread *thread,
				       const struct cpuclk_tree *tree)
{
	struct cut_request request = { thread, tree };

	on_each_cpu_cond(should_cut_counted, cut_here, &request, true);
	return request.unread;
}

/* A CPU that was isolated in the middle of a slice still has an owner, which it has not marked. */
static bool should_cut_or_mark(int cpu, void *unused)
{
	const struct owner *owner = &per_cpu(slices, cpu).owner;
	const struct signal_struct *process;

	if (cpuclk_may_call(cpu, NULL))
		return true;
	process = READ_ONCE(owner->process);
	if (process && !READ_ONCE(owner->idle)) {
		const struct cgroup *cgroup = READ_ONCE(owner->cgroup);

		cpuclk_process_mark_isolated(process);
		if (cgroup)
			cpuclk_cgroup_mark_isolated(cgroup);
	}
	return false;
}

void cpuclk_slices_cut_all(void)
{
	on_each_cpu_cond(should_cut_or_mark, cut_here, NULL, true);
}

static DEFINE_PER_CPU(call_single_data_t, move_calls);

void cpuclk_slices_follow_move(const struct task_struct *task, bool whole_process,
			       const struct cgroup *cgroup)
{
	unsigned int cpu;

	preempt_disable();
	/* Pairs with the barrier in mark_if_isolated(). */
	smp_mb();
	for_each_online_cpu(cpu) {
		const struct slice *slice = per_cpu_ptr(&slices, cpu);
		const void *process = READ_ONCE(slice->owner.process);

		if ((process ?: READ_ONCE(slice->untracked)) != task->signal ||
		    (!whole_process && cpu != task_cpu(task)) || !READ_ONCE(tracking))
			continue;
		/* A call fails where the last one has yet to run, which then serves for both. */
		if (should_cut_or_mark(cpu, NULL))
			smp_call_function_single_async(cpu, per_cpu_ptr(&move_calls, cpu));
		else
			cpuclk_cgroup_mark_isolated(cgroup);
	}
	preempt_enable();
}

void cpuclk_slices_start_tracking(void)
{
	unsigned int cpu;

	/* No initialiser can do this: the loader does not relocate a module's per-CPU data. */
	for_each_possible_cpu(cpu)
		per_cpu(move_calls, cpu).func = cut_here;
	/* Whoever sees this finds the calls ready. */
	smp_store_release(&tracking, true);
	/* Isolated CPUs too, as at any change of a parameter: they mark what they are running. */
	on_each_cpu(cut_here, NULL, true);
}

static void stop_here(void *unused)
{
	if (__this_cpu_read(slices.owner.process))
		cpuclk_slice_cut();
}

void cpuclk_slices_stop_tracking(void)
{
	unsigned int cpu;

	WRITE_ONCE(tracking, false);
	cpus_read_lock();
	/* Twice: a call for a move may run just after the first, in the same interrupt. */
	on_each_cpu(stop_here, NULL, true);
	on_each_cpu(stop_here, NULL, true);
	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			per_cpu(slices, cpu).owner = (struct owner) {};
	cpus_read_unlock();
}
