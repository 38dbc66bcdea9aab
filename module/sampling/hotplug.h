/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPUCLK_HOTPLUG_H
#define CPUCLK_HOTPLUG_H

/* Sampling runs from the one to the other. */
int cpuclk_hotplug_init(void);
void cpuclk_hotplug_exit(void);

#endif
