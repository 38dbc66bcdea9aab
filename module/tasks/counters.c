// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "counters.h"
#include "probes.h"
#include "slices.h"

struct cpuclk_counter {
	/* All the counters of one thread share its entry, each from its own start. */
	struct cpuclk_thread *thread;	/* NULL for a tree */
	struct cpuclk_counts start;
	struct cpuclk_tree tree;
	struct rcu_head rcu;
};

static void start(struct cpuclk_counter *counter, bool inherit, struct cpuclk_thread **spare)
{
	struct cpuclk_thread *thread;

	/* The first cut keeps earlier cycles out; the second notes that the task is counted. */
	local_irq_disable();
	cpuclk_slice_cut();
	thread = cpuclk_thread_get(spare);
	if (inherit) {
		cpuclk_tree_plant(&counter->tree, thread);
		cpuclk_thread_put(thread);
	} else {
		counter->thread = thread;
		cpuclk_tally_sum(&thread->tally, &counter->start);
	}
	cpuclk_slice_cut();
	local_irq_enable();
}

/* Neither this nor a close takes a sleeping lock, which a throttled task could hold for long. */
struct cpuclk_counter *cpuclk_counter_open(bool inherit)
{
	struct cpuclk_counter *counter = kzalloc(sizeof(*counter), GFP_KERNEL_ACCOUNT);
	struct cpuclk_thread *spare = kzalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT);
	int ret = counter && spare ? cpuclk_probes_get(CPUCLK_TASK_PROBES) : -ENOMEM;

	if (!ret && inherit && cpuclk_tree_depth(current) >= CPUCLK_MAX_NESTING) {
		cpuclk_probes_put(CPUCLK_TASK_PROBES);
		ret = -EMFILE;
	}
	if (!ret)
		start(counter, inherit, &spare);
	kfree(spare);
	if (!ret)
		return counter;
	kfree(counter);
	return ERR_PTR(ret);
}

void cpuclk_counter_close(struct cpuclk_counter *counter)
{
	if (counter->thread)
		cpuclk_thread_put(counter->thread);
	else
		cpuclk_tree_dissolve(&counter->tree);
	kfree_rcu(counter, rcu);
	cpuclk_probes_put(CPUCLK_TASK_PROBES);
}

static int read_anywhere(const struct cpuclk_counter *counter,
			 struct cpuclk_counter_value *value)
{
	const struct cpuclk_thread *thread = counter->thread;
	struct cpuclk_counts *counts = &value->counts;

	value->unread = cpuclk_slices_cut_counted(thread, &counter->tree);
	*counts = (struct cpuclk_counts) {};
	cpuclk_tally_sum(thread ? &thread->tally : &counter->tree.tally, counts);
	return atomic_read(&counter->tree.gaps.untracked) ? -ENOMEM : 0;
}

int cpuclk_counter_read(struct cpuclk_counter *counter, struct cpuclk_counter_value *value)
{
	const struct cpuclk_thread *thread = counter->thread;
	const struct cpuclk_gaps *gaps = thread ? &thread->gaps : &counter->tree.gaps;
	int ret = 0;

	value->unread = 0;
	if (!thread || !cpuclk_thread_is_current(thread) ||
	    !cpuclk_slice_peek(thread, &value->counts))
		ret = read_anywhere(counter, value);
	value->counts = cpuclk_counts_since(&value->counts, &counter->start);
	value->stopped = atomic_read(&gaps->stopped);
	return ret;
}
