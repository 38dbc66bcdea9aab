// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "cgroup_scope.h"
#include "lib/system/file.h"

/* Hierarchies of cgroup v1 come first in this file, and the unified one has the number 0. */
static bool uses_cgroup_v1(void)
{
	char *text = file_text("/proc/self/cgroup");
	bool uses = text && *text && *text != '0';

	free(text);
	return uses;
}

const char *cgroup_scope_warning(const struct task_table *cgroups)
{
	/* The reader's own root has the lowest ID, and comes first. */
	if (cgroups->count && cgroups->rows->id != ROOT_CGROUP_ID && cgroups->rows->id != TASK_NO_ID)
		return "in this cgroup namespace, / is only the container; run cpuclk in the host's";
	if (cgroups->count == 1 && uses_cgroup_v1())
		return "cgroup v1 is not counted; boot with systemd.unified_cgroup_hierarchy=1 for v2";
	return NULL;
}
