/* SPDX-License-Identifier: GPL-2.0-only */
/* The online CPUs whose timers are stopped because they are isolated, and their way back. */
#ifndef CPUCLK_RECHECK_H
#define CPUCLK_RECHECK_H

#include <linux/cpumask.h>
#include <linux/smp.h>

/* Each CPU changes its own bit. */
extern struct cpumask cpuclk_parked;

/* @resume will run, in an interrupt, on a parked CPU that is no longer isolated. */
void cpuclk_recheck_init(smp_call_func_t resume);
/* Once no CPU is parked. */
void cpuclk_recheck_exit(void);

/* The calling CPU, @cpu, has stopped its timers. Interrupts are off. */
void cpuclk_recheck_add(unsigned int cpu);

#endif
