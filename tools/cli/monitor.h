/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows every CPU from one interval to the next, for stat and top. */
#ifndef CPUCLK_MONITOR_H
#define CPUCLK_MONITOR_H

#include "machine.h"
#include "lib/scan.h"

struct cpu {
	int number;
	struct topology topology;
	struct track track;
};

/* Starts as zeroes. */
struct monitor {
	struct machine machine;
	/* The present CPUs in turbostat's order: by package, then core, then number. */
	struct cpu **cpus;
	int count;
	struct cpu *by_number[MAX_CPUS];
	/* Whether the module was loaded anew during the last interval. */
	bool reloaded;
	uint64_t interval_ns, deadline_ns;
};

/*
 * Takes the first snapshot, and dies where there is nothing to count with. A privileged caller
 * gets new samples where the interval is short, and always with now, which needs privilege.
 */
void monitor_start(struct monitor *monitor, uint64_t interval_ns, bool now);

/* What is left of the interval. */
uint64_t monitor_remaining_ns(const struct monitor *monitor);

/* Ends the interval, early or not, and begins the next. */
void monitor_update(struct monitor *monitor);

/* Ends the program with status 2 where a chosen CPU does not exist. */
void monitor_check_cpus(const struct monitor *monitor, const struct cpu_list *chosen);

/* As for sorting: 0 where the two CPUs share their package, or their core. */
int compare_packages(const struct cpu *a, const struct cpu *b);
int compare_cores(const struct cpu *a, const struct cpu *b);

#endif
