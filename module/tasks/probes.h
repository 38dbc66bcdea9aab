/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes on the scheduler's and the cgroups' tracepoints, in place only while needed. */
#ifndef CPUCLK_PROBES_H
#define CPUCLK_PROBES_H

#include <linux/types.h>

enum cpuclk_probe_set {
	CPUCLK_TASK_PROBES,	/* switches, forks, execs and the ends of tasks */
	CPUCLK_CGROUP_PROBES,	/* only with the first set */
	CPUCLK_PROBE_SETS
};

int cpuclk_probes_init(void);
void cpuclk_probes_exit(void);
/* Follows sample_isolated. */
void cpuclk_probes_reconfigure(void);

/* Has this kernel the tracepoints, and this machine the counters? */
bool cpuclk_probes_exist(enum cpuclk_probe_set set);
/* Fails with -ENODATA where not. */
int cpuclk_probes_get(enum cpuclk_probe_set set);
/* The cgroups' probes have ended when this returns; the others are removed soon after. */
void cpuclk_probes_put(enum cpuclk_probe_set set);

#endif
