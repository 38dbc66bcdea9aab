/* SPDX-License-Identifier: GPL-2.0-only */
/* What users can open. Each exit waits for the readers that are inside. */
#ifndef CPUCLK_VIEWS_H
#define CPUCLK_VIEWS_H

int cpuclk_sysfs_init(void);
void cpuclk_sysfs_exit(void);
int cpuclk_procfs_init(void);
void cpuclk_procfs_exit(void);
int cpuclk_map_init(void);
void cpuclk_map_exit(void);
int cpuclk_perf_init(void);
void cpuclk_perf_exit(void);

#endif
