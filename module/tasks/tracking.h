/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts every process and cgroup while the parameter "tasks" is set. */
#ifndef CPUCLK_TRACKING_H
#define CPUCLK_TRACKING_H

#include "account.h"
#include "rules/verdict.h"

/* Follows the parameter. After a failure nothing is tracked; -ENODATA says that nothing can be. */
int cpuclk_tracking_reconfigure(void);
void cpuclk_tracking_exit(void);

/* These fail with -ENODATA while nothing is tracked. */
int cpuclk_tracking_show_processes(cpuclk_show_row_t *show, void *data);
int cpuclk_tracking_show_cgroups(cpuclk_show_row_t *show, void *data);

struct cpuclk_verdict cpuclk_threads_verdict(void);
struct cpuclk_verdict cpuclk_processes_verdict(void);
struct cpuclk_verdict cpuclk_cgroups_verdict(void);

#endif
