/* SPDX-License-Identifier: GPL-2.0-only */
/* Sees writes to MSRs 0xE7 and 0xE8 as they happen. It never alters or blocks one. */
#ifndef CPUCLK_WATCH_H
#define CPUCLK_WATCH_H

#include "rules/probe_result.h"

int cpuclk_watch_init(void);
void cpuclk_watch_exit(void);
/* Follows trace_writes. */
void cpuclk_watch_reconfigure(void);
/* A system sleep begins, or has ended. */
void cpuclk_watch_sleep(bool begins);

struct cpuclk_verdict cpuclk_watch_device_verdict(void);
struct cpuclk_verdict cpuclk_watch_kernel_verdict(void);

#endif
