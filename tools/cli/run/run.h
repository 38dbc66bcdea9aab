/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of "cpuclk run": runs that count what the library has planned, and a report. */
#ifndef CPUCLK_RUN_H
#define CPUCLK_RUN_H

#include "common/child.h"
#include "lib/handle.h"
#include "lib/system/statistics.h"
#include "quality.h"

/* What one pass found. */
struct outcome {
	struct count counts[MAX_ITEMS];
	struct cpuclk_result result;	/* for the times and the clock */
	const char *failure;		/* why the cycles are not known, or NULL */
	int exec_status;		/* as from child_exec_status() */
	int wait_status;
	bool interrupted;		/* a signal has asked cpuclk to stop */
	struct rusage usage;
};

/* Sets the last four, once the child has ended. */
void outcome_take_end(struct outcome *outcome, struct child *child);

/*
 * @files are the command's input, output and errors; with NULL it keeps cpuclk's. False, with
 * the @refusal, if it cannot be counted; it has then not run.
 */
bool run_command_once(char **command, const struct plan *plan, int pass, const int *files,
		      struct outcome *outcome, struct refusal *refusal);
/* Ends the program if it cannot count. */
void run_attached(const struct plan *plan, struct outcome *outcome);

/* The standard input of a command that runs several times. */
struct input {
	off_t start;		/* of a file; negative for anything else */
	int reads;		/* for a pipe or socket, an inotify descriptor; else negative */
	int queued;		/* the bytes that were in it before the run */
};

/* Before the first run. False for a pipe whose reads cannot be seen. */
bool input_watch(struct input *input);
/* Before each later run. False if the command has read something that cannot be put back. */
bool input_rewind(struct input *input);

/* A figure of each repeat, in their order; NAN where it was not counted. */
struct series {
	double *values;
	size_t count, known;
	struct count sum;	/* of those that are known, which tells how good they are */
};

/* Of the values that were counted. */
struct summary series_summary(const struct series *series);

struct report {
	const struct plan *plan;
	char **command;		/* or NULL for a running process */
	char *event_names[MAX_EVENTS];
	int warmups;
	struct series counts[MAX_ITEMS], freq_khz, elapsed_ns, cpu_ns;
	struct series instructions, ipc;	/* empty where instructions cannot be counted */
	struct series work[MAX_ITEMS];	/* for each pass, a figure that all of them have */
	const char *failure;	/* why the last run without cycles had none */
	uint64_t flags;		/* of all runs */
	bool failed;		/* the command was rerun, and did not succeed */
	bool cut_short;
};

void report_add(struct report *report, int pass, const struct outcome *run);
/* Whether the cycles or an event have a count in none of the runs. */
bool report_lacks_counts(const struct report *report);
/* The sum of the cycles, marked incomplete if anything in the report is. */
struct count report_quality(const struct report *report);
/* Says on stderr what is missing from the counts, and why. */
void report_warn(const struct report *report);
/* For output_replace(). */
void report_text(const void *report, FILE *file);
void report_json(const void *report, FILE *file);

#endif
