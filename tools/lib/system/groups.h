/* SPDX-License-Identifier: MIT */
/* The gains of the calling thread's perf events, which count all the time, between two points. */
#ifndef CPUCLK_GROUPS_H
#define CPUCLK_GROUPS_H

#include "counters.h"

struct group_reading {
	uint64_t events, enabled_ns, running_ns, counts[MAX_ITEMS];	/* as read(2) gives them */
	bool off;	/* RDPMC did not find it on the counters */
};

/* One group, or one for each kind of core. */
struct groups {
	uint64_t set;
	struct gauge gauge;
	/* For RDPMC, that of each event; else all null. */
	struct perf_event_mmap_page *pages[MAX_ITEMS * MAX_CORE_KINDS];
	struct group_reading start[MAX_CORE_KINDS];
};

/* All return 0 or -errno. */
int groups_open(struct groups *groups, const struct counters *counters, uint64_t set);
/* From now on they are read with RDPMC, and no system call, if the kernel allows that. */
void groups_map(struct groups *groups);
int groups_begin(struct groups *groups);
/* Sets the gains by counter. -EAGAIN unless one group has counted all of them all the time. */
int groups_end(const struct groups *groups, uint64_t gains[MAX_ITEMS]);
void groups_close(struct groups *groups);

#endif
