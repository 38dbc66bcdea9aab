/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads that someone counts, and the trees that they are in. A thread has
 * an entry while it has /proc/cpuclk/thread open or is in a tree. Trees nest: a
 * thread's cycles go to its innermost tree and to all those around it.
 */
#ifndef CPUCLK_THREADS_H
#define CPUCLK_THREADS_H

#include <linux/sched.h>

#include "entries.h"
#include "tally.h"

/* How often something kept cycles out of a count. */
struct cpuclk_gaps {
	atomic_t stopped;	/* a task executed a program that must not be observed */
	atomic_t untracked;	/* there was no memory for a new task's entry */
};

/* To be freed an RCU grace period after it is dissolved. */
struct cpuclk_tree {
	struct cpuclk_tally tally;
	struct cpuclk_tree *outer;
	struct cpuclk_gaps gaps;
	/* The rest is under the entries' lock. */
	struct list_head threads;	/* whose innermost tree this is */
	struct list_head inner, sibling;
	bool dissolving;
};

struct cpuclk_thread {
	struct cpuclk_entry entry;
	struct cpuclk_tally tally;
	struct cpuclk_tree *tree;	/* the innermost, or NULL */
	struct cpuclk_gaps gaps;
	unsigned int users;		/* they keep the entry after its task has gone */
};

static inline struct cpuclk_thread *cpuclk_thread_find(const struct task_struct *task)
{
	return cpuclk_entry_find(CPUCLK_THREAD, task);
}

static inline bool cpuclk_thread_is_current(const struct cpuclk_thread *thread)
{
	return thread->entry.key == current && !hlist_unhashed_lockless(&thread->entry.node);
}

/* Interrupts are off for these three. */
void cpuclk_thread_charge(struct cpuclk_thread *thread, const struct cpuclk_counts *gain);
bool cpuclk_tree_holds(const struct cpuclk_tree *tree, const struct task_struct *task);
/* The current task's entry. Where it has none, this takes *@spare, which is zeroed memory. */
struct cpuclk_thread *cpuclk_thread_get(struct cpuclk_thread **spare);

void cpuclk_thread_put(struct cpuclk_thread *thread);

unsigned int cpuclk_tree_depth(const struct task_struct *task);
/* Makes @tree, which is zeroed memory, the innermost tree of @thread. */
void cpuclk_tree_plant(struct cpuclk_tree *tree, struct cpuclk_thread *thread);
/* Hands what is in @tree to the tree around it. May sleep. */
void cpuclk_tree_dissolve(struct cpuclk_tree *tree);

/* For the probes, under RCU. The current task has created @child; @task is not to be counted. */
void cpuclk_threads_inherit(struct task_struct *child);
void cpuclk_threads_forget(struct task_struct *task, bool stopped);

#endif
