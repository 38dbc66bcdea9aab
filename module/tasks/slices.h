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

/* This CPU is about to run @next. Interrupts are off, and the runqueue is locked. */
void cpuclk_slice_switch(struct task_struct *next);
/* Brings the current task's counts up to date. Interrupts are off. */
void cpuclk_slice_cut(void);
/* The current task's counts, for less than a cut costs. False where it takes a cut. */
bool cpuclk_slice_peek(const struct cpuclk_thread *thread, struct cpuclk_counts *counts);

/*
 * These bring up to date the counts of what runs on any CPU, by interrupting
 * those where it does. They leave isolated CPUs alone, but for the caller's own.
 */
void cpuclk_slices_cut_thread(const struct cpuclk_thread *thread);
void cpuclk_slices_cut_tree(const struct cpuclk_tree *tree);
void cpuclk_slices_cut_all(void);
/* @task has moved to another cgroup. Does not wait; the callers are serialised. */
void cpuclk_slices_follow_move(const struct task_struct *task);

/* Whether processes and cgroups are charged. Ending it waits for the last charge. */
void cpuclk_slices_start_tracking(void);
void cpuclk_slices_stop_tracking(void);

#endif
