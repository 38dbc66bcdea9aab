/* SPDX-License-Identifier: MIT */
/* What to count, as perf events for every kind of core, and trials of whether the kernel will. */
#ifndef CPUCLK_COUNTERS_H
#define CPUCLK_COUNTERS_H

#include <sched.h>

#include "pack.h"
#include "perf_call.h"
#include "pmu.h"
#include "scan.h"

/*
 * The events of one PMU make a group. The kinds of core come first. The last place is for a PMU
 * whose events take no hardware counter: the module's, or the kernel's "msr".
 */
#define SOFTWARE_PMU MAX_CORE_KINDS
#define PMUS (SOFTWARE_PMU + 1)
#define ALL_PMUS ((1U << PMUS) - 1)

/* One thing to count, as each PMU knows it. A size of 0 says that this PMU does not. */
struct counter {
	struct perf_event_attr attr[PMUS];
	/* The PMUs whose count is ignored: their event only shows how long the task ran there. */
	uint64_t time_only;
};

struct affinity {
	cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
};

/* Sets of counters are sets of items, numbered by their place in the list. */
struct counters {
	int kind_count;
	struct core_kind kinds[MAX_CORE_KINDS];
	/* Where this thread may run, and the part of that which each kind of core has. */
	struct affinity allowed, allowed_on[MAX_CORE_KINDS];
	/* Whether it may run there at all. Elsewhere nothing can be tried, or is demanded. */
	bool in_reach[PMUS];
	struct counter list[MAX_ITEMS];
};

void counters_init(struct counters *counters);

/* Whether the kernel has found hardware counters, as far as can be seen from here. */
bool counters_exist(const struct counters *counters);

/* Gives a generic event, or with @everywhere a raw one, to each kind; else to the kind it names. */
void counters_define(struct counters *counters, int number, const struct perf_event_attr *attr,
		     bool everywhere);

/* Makes it the count of one kind of core, which is whole even if the task also runs on others. */
void counters_confine(struct counters *counters, int number, int kind);

/* Defines it as the event @name of a PMU that takes no counter. False if there is none. */
bool counters_define_software(struct counters *counters, int number, const char *pmu,
			      const char *name);

/*
 * Counts @set for a moment in this thread, on each kind of core. Returns 0, -EBUSY if the
 * kernel accepted the group but did not schedule it, or else why the kernel refused.
 * With @must_advance it is -ENODATA if a count stayed 0.
 */
int counters_try(const struct counters *counters, uint64_t set, bool must_advance);

/* As counters_try(), for one counter, which is first taken from kinds of core that lack it. */
int counters_try_alone(struct counters *counters, int number);

#endif
