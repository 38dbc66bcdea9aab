// SPDX-License-Identifier: GPL-2.0-only
#include <linux/percpu.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "entries.h"
#include "processes.h"

struct process {
	struct cpuclk_entry entry;
	struct cpuclk_account account;
	int maker;
};

static_assert(sizeof(struct process) <= CPUCLK_ENTRY_SIZE);

/* These three change under cpuclk_entries_lock. */
static LIST_HEAD(processes);
static struct cpuclk_rows rows;
static bool started;

/* Until a process is refused, only a thread's last moments, after its process, find no entry. */
static bool overflowed;
static struct cpuclk_account overflow;
static DEFINE_PER_CPU(struct cpuclk_account, idle);

static struct cpuclk_account *account_of(const struct signal_struct *signal)
{
	struct process *process = cpuclk_entry_find(CPUCLK_PROCESS, signal);

	if (likely(process))
		return &process->account;
	return READ_ONCE(overflowed) ? &overflow : NULL;
}

void cpuclk_process_charge(const struct signal_struct *signal, const struct cpuclk_counts *gain)
{
	struct cpuclk_account *account = account_of(signal);

	if (account)
		cpuclk_account_add(account, gain);
}

void cpuclk_process_mark_isolated(const struct signal_struct *signal)
{
	struct cpuclk_account *account = account_of(signal);

	if (account)
		cpuclk_account_mark(account, CPUCLK_LACKS_ISOLATED);
}

void cpuclk_idle_charge(const struct cpuclk_counts *gain)
{
	cpuclk_account_add(this_cpu_ptr(&idle), gain);
}

/* Returns whether it took @entry, which is NULL where there was no memory. */
static bool insert(struct cpuclk_entry *entry, struct task_struct *task)
{
	unsigned long flags;
	int maker = -EEXIST;

	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	if (started && !cpuclk_entry_find(CPUCLK_PROCESS, task->signal)) {
		maker = entry ? cpuclk_rows_take(&rows, task) : -ENOMEM;
		if (maker < 0)
			WRITE_ONCE(overflowed, true);
	}
	if (maker >= 0) {
		container_of(entry, struct process, entry)->maker = maker;
		cpuclk_entry_insert(entry, CPUCLK_PROCESS, task->signal);
		list_add(&entry->list, &processes);
	}
	raw_spin_unlock_irqrestore(&cpuclk_entries_lock, flags);
	return maker >= 0;
}

void cpuclk_processes_add(struct task_struct *task)
{
	struct cpuclk_entry *entry;

	if (!READ_ONCE(started) || !thread_group_leader(task))
		return;
	entry = cpuclk_entry_alloc(sizeof(struct process));
	if (!insert(entry, task))
		cpuclk_entry_free(entry);
}

/* Drops the lock too. */
static void unlock_and_drop(struct cpuclk_entry *entry, unsigned long flags)
	__releases(&cpuclk_entries_lock)
{
	if (entry) {
		cpuclk_entry_remove(entry);
		list_del(&entry->list);
		cpuclk_rows_give_back(&rows, container_of(entry, struct process, entry)->maker);
	}
	raw_spin_unlock_irqrestore(&cpuclk_entries_lock, flags);
	cpuclk_entry_free(entry);
}

/* A leader is reaped last. One that another thread's exec has replaced is no leader any more. */
void cpuclk_processes_forget(struct task_struct *task)
{
	unsigned long flags;

	if (!thread_group_leader(task) || !cpuclk_entry_find(CPUCLK_PROCESS, task->signal))
		return;
	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	unlock_and_drop(cpuclk_entry_find(CPUCLK_PROCESS, task->signal), flags);
}

/* Steps *@nr to the next pid that is in use, and sets *@task where that is a process's. RCU. */
static bool next_pid(struct pid_namespace *ns, int *nr, struct task_struct **task)
{
	struct pid *pid;

	++*nr;
	pid = idr_get_next(&ns->idr, nr);
	*task = pid_task(pid, PIDTYPE_TGID);
	return pid;
}

int cpuclk_processes_start(void)
{
	struct cpuclk_entry *spare = NULL;
	struct task_struct *task;
	bool more = true;
	unsigned int cpu;
	int nr = 0;

	overflowed = false;
	overflow = (struct cpuclk_account) {};
	for_each_possible_cpu(cpu)
		per_cpu(idle, cpu) = (struct cpuclk_account) {};
	raw_spin_lock_irq(&cpuclk_entries_lock);
	WRITE_ONCE(started, true);
	raw_spin_unlock_irq(&cpuclk_entries_lock);
	/* A fork either sees that, or has its pid in place for the walk. */
	smp_mb();

	while (more && !cpuclk_walk_is_killed()) {
		spare = spare ?: kzalloc(sizeof(struct process), GFP_KERNEL);
		if (!spare)
			return -ENOMEM;
		/* A task that is found under RCU is freed, and so forgotten, only later. */
		rcu_read_lock();
		more = next_pid(&init_pid_ns, &nr, &task);
		if (task && insert(spare, task))
			spare = NULL;
		rcu_read_unlock();
	}
	kfree(spare);
	return more ? -EINTR : 0;
}

void cpuclk_processes_stop(void)
{
	struct cpuclk_entry *entry;
	unsigned long flags;

	do {
		raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
		WRITE_ONCE(started, false);
		entry = list_first_entry_or_null(&processes, struct cpuclk_entry, list);
		unlock_and_drop(entry, flags);
		cond_resched();
	} while (entry);
}

static void show_process(struct task_struct *task, int nr, cpuclk_show_row_t *show, void *data)
{
	const struct process *process = cpuclk_entry_find(CPUCLK_PROCESS, task->signal);
	char name[TASK_COMM_LEN];
	struct cpuclk_task_row row = { .id = nr, .name = name };

	if (!process || !atomic_read(&task->signal->live))
		return;
	cpuclk_account_sum(&process->account, &row.sum);
	get_task_comm(name, task);
	show(data, &row);
}

int cpuclk_processes_show(cpuclk_show_row_t *show, void *data)
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	struct cpuclk_task_row row = { .name = "idle" };
	struct task_struct *task;
	bool more = true;
	unsigned int cpu;
	int nr = 0;

	for_each_possible_cpu(cpu)
		cpuclk_account_sum(per_cpu_ptr(&idle, cpu), &row.sum);
	if (ns == &init_pid_ns)
		show(data, &row);

	while (more) {
		rcu_read_lock();
		more = next_pid(ns, &nr, &task);
		if (task)
			show_process(task, nr, show, data);
		rcu_read_unlock();
		if (cpuclk_walk_is_killed())
			return -EINTR;
	}

	row.sum = (struct cpuclk_sum) {};
	cpuclk_account_sum(&overflow, &row.sum);
	cpuclk_show_overflow(&row.sum, show, data);
	return 0;
}
