/* SPDX-License-Identifier: MIT */
/*
 * Counts one run of a command, a running process or this thread, by a plan's source.
 * The calls are meter_init(), meter_attach(), meter_start() and meter_stop(). Not installed.
 */
#ifndef CPUCLK_METER_H
#define CPUCLK_METER_H

#include <time.h>

#include "module/task_file.h"
#include "plan.h"

struct measurement {
	uint64_t counted;		/* the counters that have a whole count */
	uint64_t counts[MAX_ITEMS];
	uint64_t missed;		/* those that were off the hardware for a part of the run */
	double hz;			/* the average clock while running, or 0 */
	uint64_t elapsed_ns;
	uint64_t cpu_ns;		/* by the scheduler's accounts */
	bool reset;			/* the msr PMU's counts fell or leapt, so they are left out */
	bool unseen_work;		/* the counts lack a program that gained privileges */
	bool unread_work;		/* or a task that is still running on an isolated CPU */
};

struct meter {
	struct plan *plan;
	uint64_t set;
	int gauge_count;
	struct gauge *gauges;
	/*
	 * The module's files, and their counts at the start. A command's cycles are those of this
	 * thread's tree less the thread's own. A file that is not used is -1.
	 */
	int tree_file, thread_file;
	struct cpuclk_task_counts first_tree, first_thread;
	int file_error;
	double before_hz;
	uint64_t start_ns;
	/* Unless it is a command: the CPU time at the start, and when it was last seen. */
	clockid_t cpu_clock;
	uint64_t first_cpu_ns, last_cpu_ns;
};

/* For a command, call this before the fork. Those that return an int give 0 or refuse(). */
int meter_init(struct meter *meter, struct plan *plan, int pass, struct refusal *refusal);

/* @task is a running process, 0 for this thread, or a child that waits for meter_start(). */
int meter_attach(struct meter *meter, pid_t task, struct refusal *refusal);
void meter_start(struct meter *meter);

/*
 * The CPU time of a process goes when its parent reaps it, so it must be read now and then.
 * Returns the milliseconds after which to call again, or -1 for never.
 */
int meter_poll(struct meter *meter);

/* Also closes the meter. @cpu_ns is what wait4() gave for a command. */
int meter_stop(struct meter *meter, uint64_t cpu_ns, struct measurement *measurement,
	       struct refusal *refusal);

#endif
