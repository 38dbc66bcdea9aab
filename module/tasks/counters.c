// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "counters.h"
#include "probes.h"
#include "slices.h"

struct cpuclk_counter {
	/* All the counters of one thread share its entry, each from its own start. */
	struct cpuclk_thread *thread;	/* NULL for a tree */
	struct cpuclk_counts start;
	struct cpuclk_tree tree;
	uid_t user;
	struct rcu_head rcu;
};

/* Guards the nesting of trees, and the number of counters that each user has open. */
static DEFINE_MUTEX(lock);
static DEFINE_XARRAY(open_by_user);

static unsigned long open_by(uid_t user)
{
	return xa_to_value(xa_load(&open_by_user, user));
}

static int set_open_by(uid_t user, unsigned long count)
{
	return xa_err(xa_store(&open_by_user, user, count ? xa_mk_value(count) : NULL, GFP_KERNEL));
}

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
		cpuclk_tally_sum(&thread->entry.tally, &counter->start);
	}
	cpuclk_slice_cut();
	local_irq_enable();
}

static int admit(struct cpuclk_counter *counter, bool inherit, bool unlimited)
{
	unsigned long open = open_by(counter->user);

	if ((open >= CPUCLK_MAX_COUNTERS && !unlimited) ||
	    (inherit && cpuclk_tree_depth(current) >= CPUCLK_MAX_NESTING))
		return -EMFILE;
	return set_open_by(counter->user, open + 1);
}

struct cpuclk_counter *cpuclk_counter_open(bool inherit, bool unlimited)
{
	struct cpuclk_counter *counter = kzalloc(sizeof(*counter), GFP_KERNEL_ACCOUNT);
	struct cpuclk_thread *spare = kzalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT);
	int ret = counter && spare ? cpuclk_probes_get(CPUCLK_TASK_PROBES) : -ENOMEM;

	if (!ret) {
		counter->user = __kuid_val(current_uid());
		mutex_lock(&lock);
		ret = admit(counter, inherit, unlimited);
		if (!ret)
			start(counter, inherit, &spare);
		mutex_unlock(&lock);
		if (ret)
			cpuclk_probes_put(CPUCLK_TASK_PROBES);
	}
	kfree(spare);
	if (!ret)
		return counter;
	kfree(counter);
	return ERR_PTR(ret);
}

void cpuclk_counter_close(struct cpuclk_counter *counter)
{
	mutex_lock(&lock);
	if (counter->thread)
		cpuclk_thread_put(counter->thread);
	else
		cpuclk_tree_dissolve(&counter->tree);
	set_open_by(counter->user, open_by(counter->user) - 1);
	mutex_unlock(&lock);
	kfree_rcu(counter, rcu);
	cpuclk_probes_put(CPUCLK_TASK_PROBES);
}

static noinline int read_anywhere(const struct cpuclk_counter *counter,
				  struct cpuclk_counts *counts)
{
	const struct cpuclk_thread *thread = counter->thread;

	if (thread)
		cpuclk_slices_cut_thread(thread);
	else
		cpuclk_slices_cut_tree(&counter->tree);
	*counts = (struct cpuclk_counts) {};
	cpuclk_tally_sum(thread ? &thread->entry.tally : &counter->tree.tally, counts);
	return atomic_read(&counter->tree.gaps.untracked) ? -ENOMEM : 0;
}

int cpuclk_counter_read(struct cpuclk_counter *counter, struct cpuclk_counter_value *value)
{
	const struct cpuclk_thread *thread = counter->thread;
	const struct cpuclk_gaps *gaps = thread ? &thread->gaps : &counter->tree.gaps;
	int ret = 0;

	if (!thread || !cpuclk_thread_is_current(thread) ||
	    !cpuclk_slice_peek(thread, &value->counts))
		ret = read_anywhere(counter, &value->counts);
	value->counts = cpuclk_counts_since(&value->counts, &counter->start);
	value->stopped = atomic_read(&gaps->stopped);
	return ret;
}
