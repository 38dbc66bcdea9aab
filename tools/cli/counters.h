/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts perf events for a task on every kind of core, and tells whether a count is whole. */
#ifndef CPUCLK_COUNTERS_H
#define CPUCLK_COUNTERS_H

#include <perfmon/perf_event.h>

#include "lib/pmu.h"
#include "pack.h"

/* The events of one PMU make a group. The kinds of core come first, and then the module. */
#define MODULE_PMU MAX_CORE_KINDS
#define PMUS (MODULE_PMU + 1)

/* One thing to count, as each PMU knows it. A size of 0 says that this PMU does not. */
struct counter {
	struct perf_event_attr attr[PMUS];
};

/* Sets of counters are sets of items, numbered by their place in the list. */
struct counters {
	int kind_count;
	struct core_kind kinds[MAX_CORE_KINDS];
	/* Whether this process may run there. Elsewhere nothing can be tried, or is demanded. */
	bool in_reach[PMUS];
	struct counter list[MAX_ITEMS];
};

struct tally {
	uint64_t count;
	uint64_t running_ns;	/* how long the tasks ran while it counted */
	uint64_t missed_ns;	/* and while it did not */
};

/* The open events of one task, which its later threads and children inherit. */
struct gauge {
	int count;
	struct gauge_event {
		int fd;
		uint8_t counter;
		bool leader;
	} events[MAX_ITEMS * MAX_CORE_KINDS];
};

void counters_init(struct counters *counters);

/* Gives a generic event, or with @everywhere a raw one, to each kind; else to the kind it names. */
void counters_define(struct counters *counters, int number, const struct perf_event_attr *attr,
		     bool everywhere);

/*
 * Counts @set for a moment in this process, on each kind of core. Returns 0, -EBUSY if the
 * kernel accepted the group but did not schedule it, or else why the kernel refused.
 * @advanced may be NULL; it gets those of @set that counted something on each kind.
 */
int counters_try(const struct counters *counters, uint64_t set, uint64_t *advanced);

/* As counters_try(), for one counter, which is first taken from kinds of core that lack it. */
int counters_try_alone(struct counters *counters, int number);

/* The cause of an error from these functions or gauge_open(), and the fix. */
const char *counters_strerror(int error);
_Noreturn void counters_fail(const char *what, int error);

/* Returns 0 or -errno. The gauge starts at the task's next exec, or else by gauge_start(). */
int gauge_open(struct gauge *gauge, const struct counters *counters, uint64_t set, pid_t task,
	       bool at_exec);
void gauge_start(const struct gauge *gauge);
void gauge_stop(const struct gauge *gauge);
/* Adds the counts of a stopped gauge to @tallies. */
void gauge_add(const struct gauge *gauge, struct tally tallies[MAX_ITEMS]);
void gauge_close(struct gauge *gauge);

#endif
