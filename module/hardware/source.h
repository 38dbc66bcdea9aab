/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the counts come from. The choice is made once, at load. */
#ifndef CPUCLK_SOURCE_H
#define CPUCLK_SOURCE_H

#include "calibrate.h"
#include "params.h"
#include "rules/verdict.h"

struct cpuclk_source {
	/* For the calling CPU, with hotplug locked. Returns NULL, or why it cannot work. */
	const char *(*start)(void);
	/* This CPU's clocks, or false. Interrupts are off; may be called from an NMI. */
	bool (*read)(struct cpuclk_pair *raw);
	/* Optional: undoes @start. */
	void (*stop)(void);
	/* Optional: this CPU has lost power without a @stop. Interrupts are off. */
	void (*lost_power)(void);
	/* Optional: for all CPUs after a system sleep, with hotplug locked. */
	void (*wake)(void);
	/* Optional: after the last @read. */
	void (*exit)(void);
	/* Optional: MPERF's MSR, where @read just gives that and the next; or 0. */
	u32 (*plain_msr)(void);
};

extern const struct cpuclk_source cpuclk_source_amd_ro, cpuclk_source_msr, cpuclk_source_pmu;

struct cpuclk_choice {
	enum cpuclk_source_id id;
	const struct cpuclk_source *source;	/* NULL for none */
	bool watch_msrs;			/* 0xE7 and 0xE8 work, but are not the source */
	struct cpuclk_verdict verdicts[CPUCLK_SOURCE_NONE];
};

extern struct cpuclk_choice cpuclk_choice;

int cpuclk_source_init(void);
void cpuclk_source_exit(void);

#endif
