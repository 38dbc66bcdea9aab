/* SPDX-License-Identifier: GPL-2.0-only */
/* The TSC's rates. The kernel refines its figure after boot, so nothing here is worth caching. */
#ifndef CPUCLK_TSC_H
#define CPUCLK_TSC_H

#include <asm/tsc.h>

#include "rules/tsc_rules.h"

int cpuclk_tsc_init(void);
void cpuclk_tsc_exit(void);
bool cpuclk_tsc_is_stable(void);
void cpuclk_tsc_get_nominal(struct cpuclk_tsc_nominal *nominal);
struct cpuclk_verdict cpuclk_tsc_kernel_verdict(void);
struct cpuclk_verdict cpuclk_tsc_clocksource_verdict(void);

/* The best figure known, or 0. Any context. */
u32 cpuclk_tsc_khz(void);

static inline u64 cpuclk_tsc_hz(void)
{
	return cpuclk_tsc_khz() * 1000ULL;
}

#endif
