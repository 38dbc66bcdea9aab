/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A module cannot add a field to a task or a cgroup, so what it keeps about one
 * is an entry in a hash table, found by that object's address. A lookup takes
 * no lock, only RCU or interrupts off, and may run under a runqueue's lock.
 */
#ifndef CPUCLK_ENTRIES_H
#define CPUCLK_ENTRIES_H

#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/* Part of the key, since an address that is out of date may be another kind of object's by now. */
enum cpuclk_kind { CPUCLK_THREAD, CPUCLK_PROCESS, CPUCLK_CGROUP };

/* The first member of a structure of at most CPUCLK_ENTRY_SIZE bytes. */
struct cpuclk_entry {
	struct hlist_node node;
	const void *key;
	struct list_head list;		/* for the owner's use */
	struct rcu_head rcu;
};

#define CPUCLK_ENTRY_SIZE	256

/* Guards every change to the table and to the lists of entries. Never taken in a switch. */
extern raw_spinlock_t cpuclk_entries_lock;
extern struct hlist_head *cpuclk_buckets;
extern unsigned int cpuclk_bucket_bits;
/* Unbound, so that its work stays off isolated CPUs. */
extern struct workqueue_struct *cpuclk_tasks_wq;

static inline struct hlist_head *cpuclk_bucket(const void *object)
{
	return &cpuclk_buckets[hash_ptr(object, cpuclk_bucket_bits)];
}

static inline void *cpuclk_entry_find(enum cpuclk_kind kind, const void *object)
{
	struct cpuclk_entry *entry;

	hlist_for_each_entry_rcu(entry, cpuclk_bucket(object), node)
		if (entry->key == object + kind)
			return entry;
	return NULL;
}

static inline void cpuclk_entry_insert(struct cpuclk_entry *entry, enum cpuclk_kind kind,
				       const void *object)
{
	lockdep_assert_held(&cpuclk_entries_lock);
	entry->key = object + kind;
	hlist_add_head_rcu(&entry->node, cpuclk_bucket(object));
}

/* Does nothing to an entry that is out already. */
static inline void cpuclk_entry_remove(struct cpuclk_entry *entry)
{
	lockdep_assert_held(&cpuclk_entries_lock);
	hlist_del_init_rcu(&entry->node);
}

/*
 * The rows of the table of processes, or of cgroups: at most tasks_max. They are shared out by
 * their maker, which is a user within a pid namespace. A maker gets no more rows than it leaves
 * free, so that none can use them up. Only the host's root can. Under cpuclk_entries_lock.
 */
#define CPUCLK_MAKER_BITS	10

struct cpuclk_rows {
	unsigned int count;
	unsigned int of_maker[1 << CPUCLK_MAKER_BITS];	/* by a hash; the host's root is 0 */
};

/* Counts a row that @task makes. Returns its maker, or -ENOSPC. */
int cpuclk_rows_take(struct cpuclk_rows *rows, struct task_struct *task);

static inline void cpuclk_rows_give_back(struct cpuclk_rows *rows, int maker)
{
	rows->count--;
	rows->of_maker[maker]--;
}

/* Between two steps of a walk over the entries. Returns true where the walker was killed. */
static inline bool cpuclk_walk_is_killed(void)
{
	cond_resched();
	return fatal_signal_pending(current);
}

/* Zeroed memory for an entry, from a tracepoint's probe; or NULL. */
void *cpuclk_entry_alloc(size_t size);
/* Once no lookup can hold @entry, which may be NULL. Not under the lock. */
void cpuclk_entry_free(struct cpuclk_entry *entry);

int cpuclk_entries_init(void);
void cpuclk_entries_exit(void);
/* Before the first use of the table: a machine that counts no task pays no memory for it. */
int cpuclk_entries_prepare(void);

#endif
