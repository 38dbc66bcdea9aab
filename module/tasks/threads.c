// SPDX-License-Identifier: GPL-2.0-only
#include "threads.h"

static_assert(sizeof(struct cpuclk_thread) <= CPUCLK_ENTRY_SIZE);

/* Under RCU: a tree that is dissolved meanwhile still leads to those around it. */
static struct cpuclk_tree *innermost(const struct cpuclk_thread *thread)
{
	return thread ? READ_ONCE(thread->tree) : NULL;
}

static struct cpuclk_tree *outer(const struct cpuclk_tree *tree)
{
	return READ_ONCE(tree->outer);
}

void cpuclk_thread_charge(struct cpuclk_thread *thread, const struct cpuclk_counts *gain)
{
	struct cpuclk_tree *tree;

	cpuclk_tally_add(&thread->tally, gain);
	for (tree = innermost(thread); tree; tree = outer(tree))
		cpuclk_tally_add(&tree->tally, gain);
}

bool cpuclk_tree_holds(const struct cpuclk_tree *tree, const struct task_struct *task)
{
	const struct cpuclk_tree *around = innermost(cpuclk_thread_find(task));

	while (around && around != tree)
		around = outer(around);
	return around;
}

unsigned int cpuclk_tree_depth(const struct task_struct *task)
{
	const struct cpuclk_tree *tree;
	unsigned int depth = 0;

	rcu_read_lock();
	for (tree = innermost(cpuclk_thread_find(task)); tree; tree = outer(tree))
		depth++;
	rcu_read_unlock();
	return depth;
}

/* Nothing joins a tree that is being dissolved, so forks cannot keep that from ending. */
static struct cpuclk_tree *skip_dissolving(struct cpuclk_tree *tree)
{
	lockdep_assert_held(&cpuclk_entries_lock);
	while (tree && tree->dissolving)
		tree = tree->outer;
	return tree;
}

static void move_tree(struct cpuclk_tree *tree, struct cpuclk_tree *around)
{
	around = skip_dissolving(around);
	list_del_init(&tree->sibling);
	if (around)
		list_add(&tree->sibling, &around->inner);
	WRITE_ONCE(tree->outer, around);
}

static void move_thread(struct cpuclk_thread *thread, struct cpuclk_tree *tree)
{
	tree = skip_dissolving(tree);
	if (thread->tree)
		list_del(&thread->entry.list);
	if (tree)
		list_add(&thread->entry.list, &tree->threads);
	/* A switch that finds the tree by this pointer sees it initialised. */
	smp_store_release(&thread->tree, tree);
}

/* Drops the lock, and @thread too if nobody counts it any more. */
static void unlock_and_prune(struct cpuclk_thread *thread, unsigned long flags)
	__releases(&cpuclk_entries_lock)
{
	bool unused = thread && !thread->users && !thread->tree;

	if (unused)
		cpuclk_entry_remove(&thread->entry);
	raw_spin_unlock_irqrestore(&cpuclk_entries_lock, flags);
	if (unused)
		cpuclk_entry_free(&thread->entry);
}

struct cpuclk_thread *cpuclk_thread_get(struct cpuclk_thread **spare)
{
	struct cpuclk_thread *thread;

	raw_spin_lock(&cpuclk_entries_lock);
	thread = cpuclk_thread_find(current);
	if (!thread) {
		swap(thread, *spare);
		cpuclk_entry_insert(&thread->entry, CPUCLK_THREAD, current);
	}
	thread->users++;
	raw_spin_unlock(&cpuclk_entries_lock);
	return thread;
}

void cpuclk_thread_put(struct cpuclk_thread *thread)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	thread->users--;
	unlock_and_prune(thread, flags);
}

void cpuclk_tree_plant(struct cpuclk_tree *tree, struct cpuclk_thread *thread)
{
	unsigned long flags;

	INIT_LIST_HEAD(&tree->threads);
	INIT_LIST_HEAD(&tree->inner);
	INIT_LIST_HEAD(&tree->sibling);
	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	move_tree(tree, thread->tree);
	move_thread(thread, tree);
	raw_spin_unlock_irqrestore(&cpuclk_entries_lock, flags);
}

void cpuclk_tree_dissolve(struct cpuclk_tree *tree)
{
	struct cpuclk_thread *thread;
	struct cpuclk_tree *inner;
	unsigned long flags;

	/* One member at a time, so that a large tree does not hold the lock for long. */
	do {
		raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
		tree->dissolving = true;
		thread = list_first_entry_or_null(&tree->threads, struct cpuclk_thread, entry.list);
		inner = list_first_entry_or_null(&tree->inner, struct cpuclk_tree, sibling);
		if (thread)
			move_thread(thread, tree->outer);
		else if (inner)
			move_tree(inner, tree->outer);
		else
			list_del(&tree->sibling);
		unlock_and_prune(thread, flags);
		cond_resched();
	} while (thread || inner);
}

void cpuclk_threads_inherit(struct task_struct *child)
{
	struct cpuclk_thread *parent = cpuclk_thread_find(current), *thread;
	struct cpuclk_tree *tree = innermost(parent);
	unsigned long flags;

	if (!tree)
		return;
	thread = cpuclk_entry_alloc(sizeof(*thread));
	if (!thread) {
		for (; tree; tree = outer(tree))
			atomic_inc(&tree->gaps.untracked);
		return;
	}
	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	move_thread(thread, parent->tree);
	cpuclk_entry_insert(&thread->entry, CPUCLK_THREAD, child);
	unlock_and_prune(thread, flags);
}

void cpuclk_threads_forget(struct task_struct *task, bool stopped)
{
	struct cpuclk_thread *thread;
	struct cpuclk_tree *tree;
	unsigned long flags;

	if (!cpuclk_thread_find(task))
		return;
	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	thread = cpuclk_thread_find(task);
	if (thread) {
		atomic_add(stopped, &thread->gaps.stopped);
		for (tree = thread->tree; tree && stopped; tree = outer(tree))
			atomic_inc(&tree->gaps.stopped);
		move_thread(thread, NULL);
		cpuclk_entry_remove(&thread->entry);
	}
	unlock_and_prune(thread, flags);
}
