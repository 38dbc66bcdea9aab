/* SPDX-License-Identifier: GPL-2.0-only */
/* What stat and turbostat share: when an interval ends, which CPUs get rows, and where they go. */
#ifndef CPUCLK_WATCH_H
#define CPUCLK_WATCH_H

#include "common/child.h"
#include "common/monitor.h"

/* The interval that has just ended. */
struct interval {
	/* Of all CPUs, whichever are chosen. */
	struct rates summary;
	/* The chosen CPUs, in the monitor's order. Whoever prints them may change that. */
	const struct cpu **cpus;
	int count;
	/* How many tables came before. */
	uint64_t index;
	/* By CLOCK_MONOTONIC: how long it lasted, and when the read that ended it began. */
	uint64_t elapsed_ns, end_ns;
};

struct watch {
	/* An interval of FOREVER_NS gives one table, for as long as the command runs. */
	struct monitor_request request;
	/* How many tables; 0 for no end. */
	uint64_t iterations;
	bool summary_only, has_list;
	/* Of the CPUs that compare equal, only the first online one is chosen. */
	int (*compare)(const struct cpu *a, const struct cpu *b);
	/* Whether a newline on standard input ends an interval, and a q the program. */
	bool reads_input;
	/* Whether to say on stderr that the method is not the module. */
	bool names_method;
	/* Each is NULL where none was given. */
	const char *output;
	char **command;

	/* Unless NULL, is called as the first interval begins. */
	void (*begin)(void);
	/* Writes a table to stdout. False where it has none, and the interval is not to count. */
	bool (*print)(const struct interval *interval);
	struct monitor monitor;
};

/* The argument of --cpu: a list, which adds to earlier ones, or "core" or "package". */
void watch_choose_cpus(struct watch *watch, const char *text);

/* Points stdout at the output. With a command the default is stderr, as the command has stdout. */
void watch_open_output(const struct watch *watch);

/* Prints the tables. Returns the command's wait status, or 0 where there is none. */
int watch_run(struct watch *watch);

#endif
