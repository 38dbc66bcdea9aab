/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of "cpuclk run": a plan of what to count, runs that count it, and a report. */
#ifndef CPUCLK_RUN_H
#define CPUCLK_RUN_H

#include "counters.h"

#define MAX_EVENTS (MAX_ITEMS - CLOCK_EVENTS)

/* The first CLOCK_EVENTS counters are the clocks, which are all in the first pass. */
struct plan {
	struct counters counters;
	uint64_t clocks;	/* those of them that can be counted */
	bool module;		/* else they are the hardware's events */
	bool with_kernel;
	char note[512];		/* why the module is not used, and the fix */
	double ref_hz;		/* the rate of the reference cycles, or 0 */

	int event_count;
	char *event_names[MAX_EVENTS];
	int event_counter[MAX_EVENTS];

	int pass_count;
	uint64_t passes[MAX_ITEMS];
};

/* Takes the events' names, and fills in the rest. Ends the program if nothing can be counted. */
void plan_make(struct plan *plan);

/* What one pass found. */
struct outcome {
	struct tally tallies[MAX_ITEMS];
	uint64_t elapsed_ns;
	uint64_t cpu_ns;	/* by the scheduler's accounts, or 0 */
	int wait_status;
	bool interrupted;	/* someone has asked cpuclk to stop */
};

/* Each ends the program if it cannot start to count. */
void run_child(char **command, const struct counters *counters, uint64_t set, struct outcome *outcome);
void run_attached(pid_t pid, const struct counters *counters, uint64_t set, struct outcome *outcome);

/* Dies of the signal that killed the command; else returns the command's exit status. */
int run_exit_like(int wait_status);

/* A figure over the repeats. */
struct spread {
	long double mean;
	long double squares;	/* of the distances from the mean */
	long double min;
	long double max;
	uint64_t count;
};

struct report {
	const struct plan *plan;
	char **command;
	int pid;		/* with -p, in place of a command */
	struct spread counts[MAX_ITEMS], freq_khz, elapsed_ns;
	uint64_t missed;	/* the counters whose count was not whole in some run */
	bool unseen_work;	/* the command used far more CPU time than perf saw */
	bool cut_short;
};

void report_add(struct report *report, int pass, const struct outcome *outcome);
/* Says on stderr what is missing from the counts, and why. */
void report_warn(const struct report *report);
void report_text(const struct report *report, FILE *file);
void report_json(const struct report *report, FILE *file);

#endif
