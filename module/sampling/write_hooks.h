/* SPDX-License-Identifier: GPL-2.0-only */
/* Sees writes to MSRs 0xE7 and 0xE8 as they happen. It never alters or blocks one. */
#ifndef CPUCLK_WRITE_HOOKS_H
#define CPUCLK_WRITE_HOOKS_H

#include "rules/verdict.h"

int cpuclk_write_hooks_init(void);
void cpuclk_write_hooks_exit(void);
/* Follows trace_writes. Returns false where that is set, and cannot be served. */
bool cpuclk_write_hooks_reconfigure(void);
/* A system sleep begins, or has ended. */
void cpuclk_write_hooks_sleep(bool begins);

struct cpuclk_verdict cpuclk_write_hooks_device_verdict(void);
struct cpuclk_verdict cpuclk_write_hooks_kernel_verdict(void);

#endif
