/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A slice is a stretch of a CPU's time whose cycles all go to the same thread,
 * process and cgroup. When it is cut, they are charged what the CPU's ledger has
 * gained since the last cut. So nothing is lost or counted twice, and a reset of
 * the counters is dealt with once, in the ledger.
 */
#ifndef CPUCLK_SLICES_H
#define CPUCLK_SLICES_H

#include "threads.h"

struct cgroup;

/* Before the probes are placed: forgets what ran when they were last removed. */
void cpuclk_slices_reset(void);
/* This CPU is about to run @next. Interrupts are off, and the runqueue is locked. */
void cpuclk_slice_switch(struct task_struct *next);
/* Brings the current task's counts up to date. Interrupts are off. */
void cpuclk_slice_cut(void);
/* The current task's counts, for less than a cut costs. False where it takes a cut. */
bool cpuclk_slice_peek(const struct cpuclk_thread *thread, struct cpuclk_counts *counts);

/*
 * These two bring up to date the counts of what runs on any CPU, by interrupting
 * those where it does. They leave isolated CPUs alone, but for the caller's own.
 */

/* The processes and cgroups that run on those are marked as lacking cycles. */
void cpuclk_slices_cut_all(void);
/* Of @thread, or of @tree if that is NULL. Returns how many of its tasks were left alone. */
unsigned int cpuclk_slices_cut_counted(const struct cpuclk_thread *thread,
				       const struct cpuclk_tree *tree);
/* @task, or its process, has moved to @cgroup. Does not wait; the callers are serialised. */
void cpuclk_slices_follow_move(const struct task_struct *task, bool whole_process,
			       const struct cgroup *cgroup);

/* Whether processes and cgroups are charged. Ending it waits for the last charge. */
void cpuclk_slices_start_tracking(void);
void cpuclk_slices_stop_tracking(void);

#endif
