/* SPDX-License-Identifier: GPL-2.0-only */
/* The online CPUs whose timers are stopped because they are isolated, and their way back. */
#ifndef CPUCLK_PARKING_H
#define CPUCLK_PARKING_H

#include <linux/cpumask.h>

/* Each CPU changes its own bit. */
extern struct cpumask cpuclk_parked;

/* @recall will run, in an interrupt, on a parked CPU that is no longer isolated. */
void cpuclk_parking_init(void (*recall)(void));
/* After the last patrol. */
void cpuclk_parking_exit(void);

/* For the CPUs that are not parked, now and then. Interrupts are off. */
void cpuclk_parking_patrol(void);

#endif
