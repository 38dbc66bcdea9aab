/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroups as they are now: with the module's counts where it has them all, and else from the kernel's accounts. */
#ifndef CPUCLK_CGROUP_LIST_H
#define CPUCLK_CGROUP_LIST_H

#include "lib/module/task_table.h"
#include "owner.h"
#include "why/gather.h"

/* All figures include its descendants. */
struct cgroup_row {
	/* The row owns the name. */
	struct task_row counts;
	struct usage usage;
	int depth;

	/* For cgroup_series.c. */
	struct owner owner;
	char members[17];	/* of "other" in a single write: a hash of what it sums */
	bool has_owner, is_listed;
	double recent_work, rank;
};

/* Each cgroup comes just before its descendants. */
struct cgroup_list {
	struct cgroup_row *rows;
	int count;
	bool is_by_module;
};

/* Down to this depth, where the root has 0. Returns 0, or refuse() with an empty list. */
int cgroup_list_read(struct cgroup_list *list, int depth, struct refusal *refusal);

/* Copies the name, and leaves out what lies below @max_depth. */
void cgroup_list_add(struct cgroup_list *list, struct task_row counts, struct usage usage, int max_depth);
void cgroup_list_free(struct cgroup_list *list);

#endif
