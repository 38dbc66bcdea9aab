/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPUCLK_POWER_H
#define CPUCLK_POWER_H

/* Sampling runs from the one to the other. */
int cpuclk_power_init(void);
void cpuclk_power_exit(void);

#endif
