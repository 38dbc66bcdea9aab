/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's published result. That CPU alone writes it, with interrupts off;
 * anyone copies it, from any context but an NMI, and never holds up the writer.
 */
#ifndef CPUCLK_SNAPSHOT_H
#define CPUCLK_SNAPSHOT_H

#include "rules/row.h"

/* What all the rows of one read are judged by. */
struct cpuclk_view {
	s64 idle_before_ns;
	u32 mperf_khz;
	int sampled_cpu;	/* the reader has just sampled on this CPU itself; or -1 */
};

int cpuclk_snapshot_init(void);
void cpuclk_snapshot_exit(void);

/* @ratio is APERF's to MPERF, or 0. */
void cpuclk_snapshot_publish(const struct cpuclk_sample *sample, u64 ratio,
			     enum cpuclk_state state);
void cpuclk_snapshot_set_state(enum cpuclk_state state);
/* May be called from an NMI. */
void cpuclk_snapshot_count_reset(void);

void cpuclk_view_init(struct cpuclk_view *view, int sampled_cpu);
void cpuclk_view_row(const struct cpuclk_view *view, unsigned int cpu, struct cpuclk_row *row);

#endif
