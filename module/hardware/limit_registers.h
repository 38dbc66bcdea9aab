/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads what the processor says of its limits, its rated clocks and its settings.
 * All but init and exit act on the calling CPU, which must not change meanwhile.
 */
#ifndef CPUCLK_LIMIT_REGISTERS_H
#define CPUCLK_LIMIT_REGISTERS_H

#include "rules/settings.h"

int cpuclk_limit_registers_init(void);
void cpuclk_limit_registers_exit(void);
/* As the CPU comes online, once its core type is known. */
void cpuclk_limit_registers_start(void);

/* The limits at @time_ns, which is now, or CPUCLK_LIMITS_UNKNOWN. Interrupts are off. */
unsigned int cpuclk_read_limits(u64 time_ns);
struct cpuclk_clocks cpuclk_read_clocks(u32 mperf_khz);
struct cpuclk_settings cpuclk_read_settings(void);
/* The SMIs since boot, or CPUCLK_NOT_TOLD. */
s64 cpuclk_read_smis(void);
/* The lowest cap that software has set, or 0. On PREEMPT_RT it may sleep. */
u32 cpuclk_read_cap_khz(const struct cpuclk_clocks *clocks);

#endif
