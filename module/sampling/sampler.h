/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides when and where a sample is taken. */
#ifndef CPUCLK_SAMPLER_H
#define CPUCLK_SAMPLER_H

#include "cpu_state.h"
#include "rules/verdict.h"

int cpuclk_sampler_init(void);
void cpuclk_sampler_exit(void);

/* For the calling CPU, from a thread that is bound to it. */
void cpuclk_sampler_start(void);
void cpuclk_sampler_stop(void);

/* Follows a change of the parameters, on every CPU. */
void cpuclk_sampler_reconfigure(void);

/*
 * Have a new sample taken for privileged readers, on one CPU or on all at once,
 * except where that would interrupt a CPU that is to be left alone. They return
 * the CPU that the caller ran on.
 */
int cpuclk_sampler_refresh(unsigned int cpu);
int cpuclk_sampler_refresh_all(void);

/* Takes a sample for the public on this CPU, due or not. Interrupts are off. */
void cpuclk_sampler_keep_sample(void);
/*
 * Has this CPU take a sample by its next tick. While the counters are small, a reset
 * can pass for a halt; that sample ends the doubt early. Interrupts off, or an NMI.
 */
void cpuclk_sampler_sample_soon(void);

/* These two bring this CPU's ledger up to date, if they can. Interrupts off, or an NMI. */
const struct cpuclk_ledger *cpuclk_sampler_settle(void);

static inline const struct cpuclk_ledger *cpuclk_sampler_ledger(void)
{
	return cpuclk_cpu_state_advance() ?: cpuclk_sampler_settle();
}

struct cpuclk_verdict cpuclk_sampler_idle_verdict(void);

#endif
