/* SPDX-License-Identifier: MIT */
/* The hardware's clocks of the calling thread, read with RDPMC where that is allowed. */
#ifndef CPUCLK_PERF_RDPMC_H
#define CPUCLK_PERF_RDPMC_H

#include "backend.h"

#define RDPMC_CLOCKS (REF_CYCLES + 1)

/* The mapped clocks of one kind of core. Without reference cycles, both are the cycles' page. */
struct pages {
	struct perf_event_mmap_page *cycles, *ref;
};

/* Raw values, and the first fields of the pages that give them a meaning. */
struct rdpmc_reading {
	uint64_t pmc[RDPMC_CLOCKS], tsc;
	uint32_t locks;
	struct perf_event_mmap_page page[RDPMC_CLOCKS];
};

/* A handle's state. */
struct thread_clocks {
	struct event_set events;
	/* The first kind is the one that counted last; the list ends with null pointers. */
	struct pages pages[MAX_CORE_KINDS + 1];
	uint64_t pmc_mask;
	struct rdpmc_reading start;
	struct cpuclk *next;	/* in the process's list of such handles */
};

static inline struct thread_clocks *clocks_of(const struct cpuclk *clk)
{
	return handle_state(clk, struct thread_clocks);
}

extern const struct region_ends rdpmc_ends;
extern const struct source thread_clocks_source;

/*
 * A processor has one counter of reference cycles, so a thread's handles share their clocks.
 * Returns those that it has open, or 0, and whether they count kernel mode.
 */
uint64_t thread_clocks_held(bool *with_kernel);

#endif
