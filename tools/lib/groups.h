/* SPDX-License-Identifier: GPL-2.0-only */
/* The gains of the calling thread's perf events, which count all the time, between two points. */
#ifndef CPUCLK_GROUPS_H
#define CPUCLK_GROUPS_H

#include "counters.h"

/* What read(2) gives for a leader. */
struct group_reading {
	uint64_t events, enabled_ns, running_ns, counts[MAX_ITEMS];
};

/* One group, or one for each kind of core. */
struct groups {
	uint64_t set;
	struct gauge gauge;
	struct group_reading start[MAX_CORE_KINDS];
};

/* All return 0 or -errno. */
int groups_open(struct groups *groups, const struct counters *counters, uint64_t set);
int groups_begin(struct groups *groups);
/* Sets the gains by counter. -EAGAIN unless one group has counted all of them all the time. */
int groups_end(const struct groups *groups, uint64_t gains[MAX_ITEMS]);
void groups_close(struct groups *groups);

#endif
