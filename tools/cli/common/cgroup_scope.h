/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the module's table of cgroups may lack those that the user is looking for. */
#ifndef CPUCLK_CGROUP_SCOPE_H
#define CPUCLK_CGROUP_SCOPE_H

#include "lib/module/task_table.h"

/* The inode number of the true root of the unified hierarchy. */
#define ROOT_CGROUP_ID 1

/* The cause and its fix, or NULL where the table covers the machine. */
const char *cgroup_scope_warning(const struct task_table *cgroups);

#endif
