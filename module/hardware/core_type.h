/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPUCLK_CORE_TYPE_H
#define CPUCLK_CORE_TYPE_H

/* Called on each CPU as it comes online: only a core itself can tell its type. */
void cpuclk_core_type_learn(void);
/* "performance", "efficiency", "uniform", or NULL where @cpu has not told. */
const char *cpuclk_core_type(unsigned int cpu);

#endif
