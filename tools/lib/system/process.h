/* SPDX-License-Identifier: MIT */
/* Follows a command or a running process by the scheduler's accounts, whatever counts its cycles. */
#ifndef CPUCLK_PROCESS_H
#define CPUCLK_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

#include "descendants.h"

/* Starts as zeroes. */
struct process {
	pid_t pid;
	bool is_command, was_subreaper, began_privileged;
	clockid_t clock;
	/* Of a command: the children that the caller had before. Else those of the process. */
	char *first_children;
	uint64_t first_cpu_ns;	/* its own CPU time at the begin */
	/* What the accounts held at the begin, or have gained from those other children. */
	uint64_t other_ns, other_faults, other_sleeps;
	uint64_t next_look_ns;
	unsigned int traits;	/* those that a poll has found in it or a descendant */

	/* Set by process_end(). A command's figures include all that it has started. */
	uint64_t cpu_ns, faults, sleeps;
	bool has_survivor;	/* a descendant of the command still runs */
	bool has_new_child;	/* the running process has had one, whose time is not in @cpu_ns */
};

/* Before the fork of a command. Until process_close(), the caller inherits its orphans. */
void process_prepare_command(struct process *process);

/* Returns 0 or -ESRCH. */
int process_begin(struct process *process, pid_t pid);

/*
 * Reaps the children that have ended, except the command itself. Of a running process it reads
 * the CPU time, which is gone once its parent has reaped it.
 */
void process_poll(struct process *process, bool notes_traits);

/* As family_cpus(). */
void process_cpus(const struct process *process, struct cpu_list *cpus);

/* The caller has reaped a command by now. */
void process_end(struct process *process);
void process_close(struct process *process);

#endif
