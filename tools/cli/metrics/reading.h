/* SPDX-License-Identifier: GPL-2.0-only */
/* What one write of the metrics shows: each CPU's totals, by the module or by perf, and the verdict on the last watch. */
#ifndef CPUCLK_READING_H
#define CPUCLK_READING_H

#include <stdio.h>

#include "lib/machine.h"
#include "lib/module/history.h"
#include "lib/system/topology.h"

/* The kernel's accounts say little of a shorter watch, and perf must show no finer steps than the module does. */
#define MIN_WATCH_NS (NS_PER_S / 5)

struct cpu_reading {
	struct cpuclk_cpu sample;
	/* The time whose cycles are missing from the totals. */
	uint64_t lost_ns;
	/* NULL for a CPU that has been offline all along, since the kernel does not describe those. */
	const struct topology *place;
	struct cpu_clocks clocks;
	struct cpu_limits limits;
};

struct reading {
	/* METHOD_AUTO where none reads the clocks. A module without counters still gives the CPUs' states. */
	enum method method;
	bool has_counters;
	/* The module has restrict=1, and others would see the counts. */
	bool is_withheld;
	const char *model;
	uint64_t mperf_hz, tsc_hz, now_ns;
	struct cpu_reading *cpus;
	int count;
	/* The series of the verdict, or NULL. */
	char *verdict;
	/* Why there are no CPUs; else empty. */
	struct refusal fault;
};

#define for_each_reading(cpu, reading) \
	for (struct cpu_reading *cpu = (reading)->cpus; cpu < (reading)->cpus + (reading)->count; cpu++)

struct reading_request {
	enum method method;
	/* 0 for a single reading. */
	uint64_t interval_ns;
	/* Others will see it, so it has only what any user may read, and what the next two add. */
	bool is_shared, with_limits, ignores_restrict;
	/* The first reading waits for a watch. One that is not by the module always does. */
	bool needs_verdict;
};

/* @reading starts as zeroes. */
void reading_take(struct reading *reading, const struct reading_request *request);

/* Adds the module's limits. Returns 0, or refuse(). */
int reading_add_limits(struct reading *reading, struct refusal *refusal);

/* Perf counts only while cpuclk runs. These comments let the next writer of a file go on from its totals. */
void reading_print_carry(FILE *out, const struct reading *reading);
void reading_restore_carry(const char *contents);

#endif
