/* SPDX-License-Identifier: GPL-2.0-only */
/* What each cgroup's own tasks have run since the last scan: by the kernel's accounts, and by the module with tasks=1. */
#ifndef CPUCLK_CGROUPS_H
#define CPUCLK_CGROUPS_H

#include "why/gather.h"
#include "workloads.h"

struct cgroup_scan {
	/* The largest, without what their descendants ran. Those that the module has not counted have NAN cycles. */
	struct workloads workloads;
	/* Called for each cgroup whose quota has held it up. This gain includes its descendants. */
	void (*throttled)(const char *name, struct usage gain);
};

/* The first call only takes note of what they have run so far. */
void cgroups_scan(struct cgroup_scan *scan);

/* The CPUs that the cgroup may use, and the numbers of its threads, as new strings; or NULL. */
char *cgroup_cpus(const char *name);
char *cgroup_threads(const char *name);

#endif
