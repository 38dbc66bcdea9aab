// SPDX-License-Identifier: GPL-2.0-only
/*
 * A switch charges only the task's own cgroup: charging its ancestors too would
 * have every CPU write to the root's entry. The reader adds up the hierarchy.
 * A cgroup that the kernel has released is folded into its parent a little later.
 */
#include <linux/mutex.h>
#include <linux/nsproxy.h>
#include <linux/slab.h>

#include "cgroups.h"
#include "entries.h"
#include "params.h"

struct group {
	struct cpuclk_entry entry;	/* out of the table once @cgroup is released */
	struct cgroup *cgroup;
	struct group *parent;
	unsigned int children;		/* under cpuclk_entries_lock */
	struct cpuclk_counts sum;	/* the reader's; zero between reads */
};

static_assert(sizeof(struct group) <= CPUCLK_ENTRY_SIZE);

/*
 * Each group comes after its parent. Adding one at the end takes the entries'
 * lock, and removing one takes walk_lock too, which so protects a walk.
 */
static LIST_HEAD(groups);
static DEFINE_MUTEX(walk_lock);
static unsigned int count;
static struct cpuclk_tally overflow;

void cpuclk_cgroup_charge(const struct cgroup *cgroup, const struct cpuclk_counts *gain)
{
	struct cpuclk_entry *entry = cpuclk_entry_find(CPUCLK_CGROUP, cgroup);

	cpuclk_tally_add(likely(entry) ? &entry->tally : &overflow, gain);
}

/* Returns whether it took @group. A cgroup whose parent has no entry gets none. */
static bool insert(struct group *group, struct cgroup *cgroup)
{
	struct cgroup *parent = cgroup_parent(cgroup);
	unsigned long flags;
	bool wanted;

	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	group->cgroup = cgroup;
	group->parent = parent ? cpuclk_entry_find(CPUCLK_CGROUP, parent) : NULL;
	wanted = (group->parent || !parent) && count < READ_ONCE(cpuclk_params.tasks_max) &&
		 !cpuclk_entry_find(CPUCLK_CGROUP, cgroup);
	if (wanted) {
		if (parent)
			group->parent->children++;
		count++;
		list_add_tail(&group->entry.list, &groups);
		cpuclk_entry_insert(&group->entry, CPUCLK_CGROUP, cgroup);
	}
	raw_spin_unlock_irqrestore(&cpuclk_entries_lock, flags);
	return wanted;
}

void cpuclk_cgroups_add(struct cgroup *cgroup)
{
	struct group *group;

	if (cgroup->root != &cgrp_dfl_root)
		return;
	group = cpuclk_entry_alloc(sizeof(*group));
	if (group && !insert(group, cgroup))
		cpuclk_entry_free(&group->entry);
}

/* The end of a walk: groups that are added after it are not visited. */
static struct group *last_group(void)
{
	struct group *last;

	raw_spin_lock_irq(&cpuclk_entries_lock);
	last = list_last_entry(&groups, struct group, entry.list);
	raw_spin_unlock_irq(&cpuclk_entries_lock);
	return last;
}

static bool is_released(const struct group *group)
{
	return hlist_unhashed_lockless(&group->entry.node);
}

/* Returns false, and does nothing, while a child has yet to be folded into @group. */
static bool unlink_group(struct group *group)
{
	bool childless;

	raw_spin_lock_irq(&cpuclk_entries_lock);
	childless = !group->children;
	if (childless) {
		cpuclk_entry_remove(&group->entry);
		list_del(&group->entry.list);
		if (group->parent)
			group->parent->children--;
	}
	raw_spin_unlock_irq(&cpuclk_entries_lock);
	return childless;
}

static void fold_groups(bool all)
{
	struct group *group, *previous;

	mutex_lock(&walk_lock);
	for (group = last_group(); &group->entry.list != &groups; group = previous) {
		previous = list_prev_entry(group, entry.list);
		if ((all || is_released(group)) && unlink_group(group)) {
			cpuclk_tally_sum(&group->entry.tally, &group->sum);
			if (group->parent)
				cpuclk_tally_add(&group->parent->entry.tally, &group->sum);
			cpuclk_entry_free(&group->entry);
		}
		cond_resched();
	}
	mutex_unlock(&walk_lock);
}

static void fold_released(struct work_struct *unused)
{
	fold_groups(false);
}

static DECLARE_DELAYED_WORK(fold_work, fold_released);

/* No task is in a cgroup that is released, not even a dead one. */
void cpuclk_cgroups_forget(struct cgroup *cgroup)
{
	struct cpuclk_entry *entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	entry = cpuclk_entry_find(CPUCLK_CGROUP, cgroup);
	if (entry) {
		cpuclk_entry_remove(entry);
		count--;
	}
	raw_spin_unlock_irqrestore(&cpuclk_entries_lock, flags);
	/* One walk serves all the releases of a second. */
	if (entry)
		queue_delayed_work(cpuclk_tasks_wq, &fold_work, HZ);
}

/* Trades a reference to @css, or NULL, for one to the next cgroup, removed ones included. */
static struct cgroup_subsys_state *next_cgroup(struct cgroup_subsys_state *css)
{
	struct cgroup_subsys_state *next = css;

	rcu_read_lock();
	do {
		next = css_next_descendant_pre(next, &cgrp_dfl_root.cgrp.self);
	} while (next && !css_tryget(next));
	rcu_read_unlock();
	if (css)
		css_put(css);
	return next;
}

int cpuclk_cgroups_start(void)
{
	struct cgroup_subsys_state *css;
	struct group *group;

	overflow = (struct cpuclk_tally) {};
	for (css = next_cgroup(NULL); css; css = next_cgroup(css)) {
		group = kzalloc(sizeof(*group), GFP_KERNEL);
		if (!group) {
			css_put(css);
			return -ENOMEM;
		}
		if (!insert(group, css->cgroup))
			kfree(group);
		cond_resched();
	}
	return 0;
}

void cpuclk_cgroups_stop(void)
{
	cancel_delayed_work_sync(&fold_work);
	fold_groups(true);
	count = 0;
}

static void sum_hierarchy(struct group *last)
{
	struct group *group = last;

	list_for_each_entry_from_reverse(group, &groups, entry.list) {
		struct cpuclk_counts *sum = &group->sum;

		cpuclk_tally_sum(&group->entry.tally, sum);
		if (group->parent) {
			cpuclk_pair_add(&group->parent->sum.total, &sum->total);
			cpuclk_pair_add(&group->parent->sum.estimated, &sum->estimated);
		} else {
			cpuclk_tally_sum(&overflow, sum);
		}
		cond_resched();
	}
}

static void show_group(const struct group *group, char *path, cpuclk_show_row_t *show, void *data)
{
	struct cgroup *top = current->nsproxy->cgroup_ns->root_cset->dfl_cgrp;
	struct cpuclk_task_row row = { .counts = group->sum };
	struct cgroup *cgroup = group->cgroup;
	int length;

	/* A cgroup is freed a grace period after its release. */
	rcu_read_lock();
	if (!is_released(group) && (READ_ONCE(cgroup->self.flags) & CSS_ONLINE) &&
	    cgroup_is_descendant(cgroup, top)) {
		length = kernfs_path_from_node(cgroup->kn, top->kn, path, PATH_MAX);
		row.name = length > 0 && length < PATH_MAX ? path : NULL;
		row.id = cgroup_id(cgroup);
		show(data, &row);
	}
	rcu_read_unlock();
}

int cpuclk_cgroups_show(cpuclk_show_row_t *show, void *data)
{
	struct cpuclk_task_row row = { .id = CPUCLK_NO_ID, .name = "overflow" };
	char *path = kmalloc(PATH_MAX, GFP_KERNEL);
	struct group *group, *last;

	if (!path)
		return -ENOMEM;
	cpuclk_tally_sum(&overflow, &row.counts);
	mutex_lock(&walk_lock);
	last = last_group();
	sum_hierarchy(last);
	list_for_each_entry(group, &groups, entry.list) {
		show_group(group, path, show, data);
		group->sum = (struct cpuclk_counts) {};
		if (group == last)
			break;
		cond_resched();
	}
	mutex_unlock(&walk_lock);
	kfree(path);
	if (row.counts.total.mperf)
		show(data, &row);
	return 0;
}
