/* SPDX-License-Identifier: GPL-2.0-only */
/* A CPU's latest sample as sysfs and the tables show it: judged at the time of the read. */
#ifndef CPUCLK_CPU_ROW_H
#define CPUCLK_CPU_ROW_H

#include "records/slots.h"

/* What all the rows of one read are judged by. */
struct cpuclk_view {
	const struct cpuclk_map *map;
	s64 asleep_before_ns;
	bool has_counts;
	int sampled_cpu;	/* the reader has just sampled on this CPU itself; or -1 */
};

void cpuclk_view_public(struct cpuclk_view *view);
/* After cpuclk_sampler_refresh() or its like, which has returned @sampled_cpu. */
void cpuclk_view_privileged(struct cpuclk_view *view, int sampled_cpu);
void cpuclk_view_row(const struct cpuclk_view *view, unsigned int cpu, struct cpuclk_row *row);

#endif
