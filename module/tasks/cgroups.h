/* SPDX-License-Identifier: GPL-2.0-only */
/* The cycles of each cgroup of the unified hierarchy, while the parameter "tasks" is set. */
#ifndef CPUCLK_CGROUPS_H
#define CPUCLK_CGROUPS_H

#include <linux/cgroup.h>

#include "account.h"

struct cgroup;

#ifdef CONFIG_CGROUPS

/* The caller serialises these three, and keeps the probes in place from start to stop. */
int cpuclk_cgroups_start(void);
/* After the last charge and the last probe. */
void cpuclk_cgroups_stop(void);
/* Those in the current task's cgroup namespace. */
int cpuclk_cgroups_show(cpuclk_show_row_t *show, void *data);

/* Interrupts are off. @cgroup is only a key, and may have gone. */
void cpuclk_cgroup_charge(const struct cgroup *cgroup, const struct cpuclk_counts *gain);
/* Likewise, with preemption off: one of its tasks runs on an isolated CPU. */
void cpuclk_cgroup_mark_isolated(const struct cgroup *cgroup);

/* For the probes. */
void cpuclk_cgroups_add(struct cgroup *cgroup);
void cpuclk_cgroups_forget(struct cgroup *cgroup);

static inline const struct cgroup *cpuclk_cgroup_of(struct task_struct *task)
{
	return task_dfl_cgroup(task);
}

#else

static inline int cpuclk_cgroups_start(void) { return 0; }
static inline void cpuclk_cgroups_stop(void) {}
static inline int cpuclk_cgroups_show(cpuclk_show_row_t *show, void *data) { return -ENODATA; }
static inline void cpuclk_cgroup_charge(const struct cgroup *cgroup,
					const struct cpuclk_counts *gain) {}
static inline void cpuclk_cgroup_mark_isolated(const struct cgroup *cgroup) {}
static inline void cpuclk_cgroups_add(struct cgroup *cgroup) {}
static inline void cpuclk_cgroups_forget(struct cgroup *cgroup) {}
static inline const struct cgroup *cpuclk_cgroup_of(struct task_struct *task) { return NULL; }

#endif

#endif
