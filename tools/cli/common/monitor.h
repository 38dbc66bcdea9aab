/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows every CPU from one interval to the next, for stat and top. */
#ifndef CPUCLK_MONITOR_H
#define CPUCLK_MONITOR_H

#include "lib/system/topology.h"
#include "rates.h"
#include "snapshot.h"

struct cpu {
	int number;
	struct topology topology;
	struct track track;
};

/* Starts as zeroes. */
struct monitor {
	struct cpuclk_machine *machine;
	struct method_choice choice;
	/* The latest snapshot. */
	struct timebase timebase;
	struct snapshot snapshot;
	uint64_t raw_ns;
	/* The present CPUs in turbostat's order: by package, then core, then number. */
	struct cpu **cpus;
	int count;
	struct cpu *by_number[MAX_CPUS];
	uint64_t interval_ns, deadline_ns;
	/* After monitor_try_start(), a read that fails does not end the program, and sets @failed. */
	bool survives, failed;
};

struct monitor_request {
	enum method method;
	uint64_t interval_ns;
	/* New samples at each read, which needs privilege. */
	bool now;
	/* The same for a caller who has that privilege, and background samples for any other. */
	bool prefers_now;
	/* Background samples from before the start will not do: wait for the next ones. */
	bool starts_anew;
	/* The module's samples that any user may read, whatever the caller's privilege. */
	bool is_public;
	/* No advice on standard error. */
	bool quiet;
	/* The program ends with status 2 where one of these does not exist. */
	struct cpu_list cpus;
};

/*
 * Takes the first snapshot, and dies where there is nothing to count with. A privileged caller
 * gets new samples where the interval is short.
 */
void monitor_start(struct monitor *monitor, const struct monitor_request *request);

/* The same, but false where there is nothing to count with. Either way monitor_stop() may follow. */
bool monitor_try_start(struct monitor *monitor, const struct monitor_request *request);
/* Leaves it as zeroes. */
void monitor_stop(struct monitor *monitor);

/* Whether monitor_start() would find something to count with. */
bool monitor_is_possible(void);

/* What is left of the interval. */
uint64_t monitor_remaining_ns(const struct monitor *monitor);

/*
 * Ends the interval, early or not, and begins the next. With @awaits, background samples from
 * before the call will not do, and the interval lasts until the next ones.
 */
void monitor_update(struct monitor *monitor, bool awaits);

/*
 * Ends the last interval, as a command has just ended. Background samples do not fall on that
 * moment, so this waits for two more: one with the end of the work, and one that shows what each
 * CPU does without the command. @start_ns is the command's start by CLOCK_MONOTONIC, or 0 where
 * that lies before the interval.
 */
void monitor_end_at_command(struct monitor *monitor, uint64_t start_ns);

/* As for sorting: 0 where the two CPUs share their package, or their core. */
int compare_packages(const struct cpu *a, const struct cpu *b);
int compare_cores(const struct cpu *a, const struct cpu *b);

#endif
