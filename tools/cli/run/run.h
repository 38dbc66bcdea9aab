/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of "cpuclk run": runs that count what the library has planned, and a report. */
#ifndef CPUCLK_RUN_H
#define CPUCLK_RUN_H

#include "common/child.h"
#include "lib/meter.h"
#include "lib/system/statistics.h"

/* What one pass found. */
struct outcome {
	struct measurement measurement;
	int wait_status;
	bool interrupted;	/* a signal has asked cpuclk to stop */
};

/*
 * Each ends the program if it cannot count. @files are the command's input, output and errors;
 * with NULL it keeps cpuclk's.
 */
void run_child(char **command, struct plan *plan, int pass, const int *files, struct outcome *outcome);
void run_attached(struct plan *plan, struct outcome *outcome);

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
	size_t count;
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
	bool missed, reset, unseen_work, unread_work;	/* as in struct measurement, for any run */
	bool failed;		/* the command was rerun, and did not succeed */
	bool cut_short;
};

void report_add(struct report *report, int pass, const struct measurement *measurement);
/* Whether the cycles or an event have no count, in any run. */
bool report_lacks_counts(const struct report *report);
bool report_is_complete(const struct report *report);
/* Says on stderr what is missing from the counts, and why. */
void report_warn(const struct report *report);
void report_text(const struct report *report, FILE *file);
void report_json(const struct report *report, FILE *file);

#endif
