/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each process's cycles, while the parameter "tasks" is set. A process is known
 * by its signal_struct, which its threads share and which an exec leaves alone.
 */
#ifndef CPUCLK_PROCESSES_H
#define CPUCLK_PROCESSES_H

#include <linux/sched.h>

#include "account.h"

/* The caller serialises these three, and keeps the probes in place from start to stop. */
int cpuclk_processes_start(void);
/* After the last charge. */
void cpuclk_processes_stop(void);
/* Those in the current task's pid namespace. */
int cpuclk_processes_show(cpuclk_show_row_t *show, void *data);

/* On the process's own CPU, with interrupts off. */
void cpuclk_process_charge(const struct signal_struct *signal, const struct cpuclk_counts *gain);
void cpuclk_idle_charge(const struct cpuclk_counts *gain);
/* The process runs on an isolated CPU. Preemption is off; @signal is only a key. */
void cpuclk_process_mark_isolated(const struct signal_struct *signal);

/* For the probes, under RCU. */
void cpuclk_processes_add(struct task_struct *task);
void cpuclk_processes_forget(struct task_struct *task);

#endif
