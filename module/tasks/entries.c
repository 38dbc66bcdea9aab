// SPDX-License-Identifier: GPL-2.0-only
/* The table's memory, and its entries'. */
#include <linux/cred.h>
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "entries.h"
#include "params.h"
#include "rules/pair.h"

/* The kernel allows a thread for every 32 pages (set_max_threads()), so chains stay short. */
#define PAGES_PER_BUCKET	32
#define MIN_BUCKET_BITS		10
#define MAX_BUCKET_BITS		17
/* How many tasks or cgroups PREEMPT_RT can create while the refill waits for a CPU. */
#define RESERVE			1024

DEFINE_RAW_SPINLOCK(cpuclk_entries_lock);
struct hlist_head *cpuclk_buckets __read_mostly;
unsigned int cpuclk_bucket_bits __read_mostly;
struct workqueue_struct *cpuclk_tasks_wq __ro_after_init;

/* A probe may run with preemption off, where PREEMPT_RT allows no allocation at all. */
static LIST_HEAD(reserve);
static unsigned int reserved;

static void refill(struct work_struct *unused)
{
	struct cpuclk_entry *entry;

	while (READ_ONCE(reserved) < RESERVE) {
		entry = kzalloc(CPUCLK_ENTRY_SIZE, GFP_KERNEL);
		if (!entry)
			return;
		raw_spin_lock_irq(&cpuclk_entries_lock);
		list_add(&entry->list, &reserve);
		WRITE_ONCE(reserved, reserved + 1);
		raw_spin_unlock_irq(&cpuclk_entries_lock);
	}
}

static DECLARE_WORK(refill_work, refill);

void *cpuclk_entry_alloc(size_t size)
{
	struct cpuclk_entry *entry;
	unsigned long flags;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return kzalloc(size, GFP_ATOMIC | __GFP_NOWARN);

	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	entry = list_first_entry_or_null(&reserve, struct cpuclk_entry, list);
	if (entry) {
		list_del(&entry->list);
		WRITE_ONCE(reserved, reserved - 1);
	}
	raw_spin_unlock_irqrestore(&cpuclk_entries_lock, flags);
	if (READ_ONCE(reserved) < RESERVE - RESERVE / 16)
		queue_work(cpuclk_tasks_wq, &refill_work);
	return entry;
}

void cpuclk_entry_free(struct cpuclk_entry *entry)
{
	if (entry)
		kfree_rcu(entry, rcu);
}

static int maker_of(struct task_struct *task)
{
	const struct pid_namespace *ns = task_active_pid_ns(task);
	kuid_t user = task_uid(task);

	if (ns == &init_pid_ns && uid_eq(user, GLOBAL_ROOT_UID))
		return 0;
	return 1 + jhash_2words(__kuid_val(user), hash32_ptr(ns), 0) % (BIT(CPUCLK_MAKER_BITS) - 1);
}

int cpuclk_rows_take(struct cpuclk_rows *rows, struct task_struct *task)
{
	unsigned int free = cpuclk_excess(READ_ONCE(cpuclk_params.tasks_max), rows->count);
	int maker = maker_of(task);

	lockdep_assert_held(&cpuclk_entries_lock);
	if (!free || (maker && rows->of_maker[maker] >= free))
		return -ENOSPC;
	rows->count++;
	rows->of_maker[maker]++;
	return maker;
}

int cpuclk_entries_prepare(void)
{
	if (cpuclk_buckets)
		return 0;
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		refill(NULL);
	cpuclk_bucket_bits = clamp_t(int, order_base_2(totalram_pages() / PAGES_PER_BUCKET),
				     MIN_BUCKET_BITS, MAX_BUCKET_BITS);
	cpuclk_buckets = kvcalloc(BIT(cpuclk_bucket_bits), sizeof(*cpuclk_buckets), GFP_KERNEL);
	return cpuclk_buckets ? 0 : -ENOMEM;
}

int __init cpuclk_entries_init(void)
{
	cpuclk_tasks_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return cpuclk_tasks_wq ? 0 : -ENOMEM;
}

void cpuclk_entries_exit(void)
{
	struct cpuclk_entry *entry, *next;

	destroy_workqueue(cpuclk_tasks_wq);
	list_for_each_entry_safe(entry, next, &reserve, list)
		kfree(entry);
	kvfree(cpuclk_buckets);
}
