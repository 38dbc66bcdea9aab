/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each CPU's published samples add up to: its time at each clock, its time
 * under each limit, and its dips. That CPU alone writes them, with interrupts
 * off; anyone copies them, from any context but an NMI.
 */
#ifndef CPUCLK_HISTORY_H
#define CPUCLK_HISTORY_H

#include "rules/dip.h"
#include "rules/row.h"
#include "rules/settings.h"
#include "rules/time_in_state.h"

/* For each CPU, so that one which flaps pushes out only its own. */
#define CPUCLK_DIPS_KEPT	32

struct cpuclk_history_totals {
	struct cpuclk_clocks clocks;
	u64 dips, dip_ns;
	u64 busy_ns, limited_ns[CPUCLK_LIMITS];
	u8 limits;		/* at the latest busy sample */
};

enum cpuclk_history_step {
	CPUCLK_WITHIN_WINDOW,
	CPUCLK_WINDOW_ENDS,
	CPUCLK_AFTER_GAP,	/* nothing is known of the time since the last sample */
};

int cpuclk_history_init(void);
void cpuclk_history_exit(void);

/* @khz is the clock of the latest window that ended, or 0. */
void cpuclk_history_add(const struct cpuclk_sample *sample, u32 khz, u32 mperf_khz,
			enum cpuclk_history_step step);

void cpuclk_history_totals(unsigned int cpu, struct cpuclk_history_totals *totals);
u64 cpuclk_history_time_in_step(unsigned int cpu, unsigned int step);
/* Returns how many there are, in no order. */
unsigned int cpuclk_history_dips(unsigned int cpu, struct cpuclk_dip dips[CPUCLK_DIPS_KEPT]);

#endif
