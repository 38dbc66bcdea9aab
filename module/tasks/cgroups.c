// SPDX-License-Identifier: GPL-2.0-only
/*
 * A switch charges only the task's own cgroup: charging its ancestors too would
 * have every CPU write to the root's entry. The reader adds up the hierarchy.
 * A cgroup that the kernel has released is folded into its parent a little later.
 */
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/nsproxy.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "cgroups.h"
#include "entries.h"

/* The bytes of all the paths in one table: 128 for each row that tasks_max allows by default. */
#define MAX_PATH_BYTES	SZ_32M

struct group {
	struct cpuclk_entry entry;	/* out of the table once @cgroup is released */
	struct cpuclk_account account;
	struct cgroup *cgroup;
	struct group *parent;
	size_t path_length;		/* from the root, for which it is 0 */
	unsigned int children;		/* under cpuclk_entries_lock */
	int maker;
	struct cpuclk_sum sum;		/* with its descendants; under walk_lock */
};

static_assert(sizeof(struct group) <= CPUCLK_ENTRY_SIZE);

/*
 * Each group comes after its parent. Adding one at the end takes the entries'
 * lock, and removing one takes walk_lock too, which so protects a walk.
 */
static LIST_HEAD(groups);
static DEFINE_MUTEX(walk_lock);
static struct cpuclk_rows rows;
static struct cpuclk_account overflow;

static struct cpuclk_account *account_of(const struct cgroup *cgroup)
{
	struct group *group = cpuclk_entry_find(CPUCLK_CGROUP, cgroup);

	return likely(group) ? &group->account : &overflow;
}

void cpuclk_cgroup_charge(const struct cgroup *cgroup, const struct cpuclk_counts *gain)
{
	cpuclk_account_add(account_of(cgroup), gain);
}

void cpuclk_cgroup_mark_isolated(const struct cgroup *cgroup)
{
	cpuclk_account_mark(account_of(cgroup), CPUCLK_LACKS_ISOLATED);
}

/* From Linux 6.15 the name is __rcu, for renames, which the unified hierarchy does not allow. */
static const char *name_of(const struct cgroup *cgroup)
{
	return (const char __force *)cgroup->kn->name;
}

/*
 * Returns whether it took @group, which is NULL where there was no memory.
 * A cgroup whose parent has no entry gets none.
 */
static bool insert(struct group *group, struct cgroup *cgroup)
{
	size_t name_length = strlen(name_of(cgroup));
	struct group *parent = NULL;
	unsigned long flags;
	bool wanted;

	raw_spin_lock_irqsave(&cpuclk_entries_lock, flags);
	wanted = !cpuclk_entry_find(CPUCLK_CGROUP, cgroup);
	if (wanted && cgroup_parent(cgroup)) {
		parent = cpuclk_entry_find(CPUCLK_CGROUP, cgroup_parent(cgroup));
		wanted = parent;
	}
	if (wanted && group)
		group->maker = cpuclk_rows_take(&rows, current);
	if (wanted && (!group || group->maker < 0)) {
		if (parent)
			cpuclk_account_mark(&parent->account, CPUCLK_LACKS_OVERFLOW);
		wanted = false;
	}
	if (wanted) {
		group->cgroup = cgroup;
		group->parent = parent;
		if (parent) {
			group->path_length = parent->path_length + 1 + name_length;
			parent->children++;
		}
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
	if (!insert(group, cgroup) && group)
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

static void read_account(struct group *group)
{
	group->sum = (struct cpuclk_sum) {};
	cpuclk_account_sum(&group->account, &group->sum);
}

static void fold_groups(bool all)
{
	struct group *group, *previous;

	mutex_lock(&walk_lock);
	for (group = last_group(); &group->entry.list != &groups; group = previous) {
		previous = list_prev_entry(group, entry.list);
		if ((all || is_released(group)) && unlink_group(group)) {
			read_account(group);
			if (group->parent)
				cpuclk_account_merge(&group->parent->account, &group->sum);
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
		cpuclk_rows_give_back(&rows, container_of(entry, struct group, entry)->maker);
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

	overflow = (struct cpuclk_account) {};
	for (css = next_cgroup(NULL); css; css = next_cgroup(css)) {
		group = kzalloc(sizeof(*group), GFP_KERNEL);
		if (group && !insert(group, css->cgroup))
			kfree(group);
		if (!group || cpuclk_walk_is_killed()) {
			css_put(css);
			return group ? -EINTR : -ENOMEM;
		}
	}
	return 0;
}

void cpuclk_cgroups_stop(void)
{
	cancel_delayed_work_sync(&fold_work);
	fold_groups(true);
	memset(&rows, 0, sizeof(rows));
}

/* One read of the table. It walks the groups three times, under walk_lock. */
struct reader {
	struct group *top;		/* the root of its cgroup namespace */
	struct group *last;
	struct cpuclk_sum overflow;
	unsigned int paths_of_length[PATH_MAX];
	char path[PATH_MAX];
};

/* Under RCU, since a cgroup is freed a grace period after its release. */
static bool is_visible(const struct reader *reader, const struct group *group)
{
	return !is_released(group) && (READ_ONCE(group->cgroup->self.flags) & CSS_ONLINE) &&
	       cgroup_is_descendant(group->cgroup, reader->top->cgroup);
}

static size_t path_length(const struct reader *reader, const struct group *group)
{
	return group->path_length - reader->top->path_length;
}

static int read_groups(struct reader *reader)
{
	struct group *group = reader->last;

	list_for_each_entry_from_reverse(group, &groups, entry.list) {
		read_account(group);
		rcu_read_lock();
		if (is_visible(reader, group) && path_length(reader, group) < PATH_MAX)
			reader->paths_of_length[path_length(reader, group)]++;
		rcu_read_unlock();
		if (cpuclk_walk_is_killed())
			return -EINTR;
	}
	return 0;
}

static void add_sum(struct cpuclk_sum *sum, const struct cpuclk_sum *part)
{
	int i;

	for (i = 0; i < CPUCLK_TOTALS; i++)
		sum->totals[i] += part->totals[i];
	sum->lacks |= part->lacks;
}

static int sum_hierarchy(const struct reader *reader)
{
	struct group *group = reader->last;

	list_for_each_entry_from_reverse(group, &groups, entry.list) {
		if (group->parent) {
			add_sum(&group->parent->sum, &group->sum);
		} else {
			add_sum(&group->sum, &reader->overflow);
			group->sum.lacks &= ~CPUCLK_LACKS_OVERFLOW;
		}
		if (cpuclk_walk_is_killed())
			return -EINTR;
	}
	return 0;
}

/* The longest paths are left out first, so that they cannot push out anyone's ordinary ones. */
static size_t longest_path_shown(const struct reader *reader)
{
	size_t length, bytes = 0;

	for (length = 1; length < PATH_MAX; length++) {
		bytes += length * reader->paths_of_length[length];
		if (bytes > MAX_PATH_BYTES)
			break;
	}
	return length - 1;
}

/* Not by cgroup_path(), whose time grows with the square of the depth. @group is visible. */
static const char *build_path(struct reader *reader, const struct group *group)
{
	if (group == reader->top)
		return "/";
	reader->path[path_length(reader, group)] = '\0';
	for (; group != reader->top; group = group->parent) {
		char *slash = reader->path + path_length(reader, group->parent);

		*slash = '/';
		memcpy(slash + 1, name_of(group->cgroup),
		       group->path_length - group->parent->path_length - 1);
	}
	return reader->path;
}

static int show_groups(struct reader *reader, cpuclk_show_row_t *show, void *data)
{
	size_t longest = longest_path_shown(reader);
	struct group *group;

	list_for_each_entry(group, &groups, entry.list) {
		rcu_read_lock();
		if (is_visible(reader, group)) {
			struct cpuclk_task_row row = { group->sum, cgroup_id(group->cgroup) };

			if (path_length(reader, group) <= longest)
				row.name = build_path(reader, group);
			show(data, &row);
		}
		rcu_read_unlock();
		if (group == reader->last)
			break;
		if (cpuclk_walk_is_killed())
			return -EINTR;
	}
	return 0;
}

int cpuclk_cgroups_show(cpuclk_show_row_t *show, void *data)
{
	struct reader *reader = kvzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!reader)
		return -ENOMEM;
	cpuclk_account_sum(&overflow, &reader->overflow);
	/* The namespace keeps its root from being released. If that has no row, none in it has. */
	rcu_read_lock();
	reader->top = cpuclk_entry_find(CPUCLK_CGROUP,
					current->nsproxy->cgroup_ns->root_cset->dfl_cgrp);
	rcu_read_unlock();
	ret = mutex_lock_killable(&walk_lock);
	if (!ret) {
		reader->last = last_group();
		if (reader->top)
			ret = read_groups(reader) ?: sum_hierarchy(reader) ?:
			      show_groups(reader, show, data);
		mutex_unlock(&walk_lock);
	}
	if (!ret)
		cpuclk_show_overflow(&reader->overflow, show, data);
	kvfree(reader);
	return ret;
}
