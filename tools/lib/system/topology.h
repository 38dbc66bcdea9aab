/* SPDX-License-Identifier: MIT */
/* Which CPUs there are, and where. None of it needs the module. */
#ifndef CPUCLK_TOPOLOGY_H
#define CPUCLK_TOPOLOGY_H

#include "scan.h"

struct topology {
	/* -1 where unknown, as for a CPU that is offline. */
	int package, die, core, node;
	/* "performance", "efficiency", "uniform" or "unknown". */
	char core_type[24];
};

void topology_read(int cpu, struct topology *topology);

static inline bool topology_shares_core(const struct topology *a, const struct topology *b)
{
	return a->core >= 0 && a->core == b->core && a->die == b->die && a->package == b->package;
}

/* These two are false, with errno set, where sysfs cannot be read. */
bool cpus_present(struct cpu_list *cpus);
bool cpus_online(struct cpu_list *cpus);

/* By isolcpus, nohz_full, or from Linux 6.8 an isolated cpuset. */
void cpus_isolated(struct cpu_list *cpus);

#endif
