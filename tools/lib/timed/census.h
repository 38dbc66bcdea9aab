/* SPDX-License-Identifier: MIT */
/*
 * Finds out whether a command has had descendants whose CPU time is in no account. The kernel drops
 * that of a process whose parent ignores SIGCHLD or has set SA_NOCLDWAIT. Not installed.
 */
#ifndef CPUCLK_CENSUS_H
#define CPUCLK_CENSUS_H

#include "system/process.h"

struct census {
	uint64_t start_ns;
	uint64_t last_pid;	/* the highest that has been looked at; 0 where the kernel does not tell */
	/* The CPU time that the command and its descendants have been seen to take, since their forks. */
	uint64_t seen_ns;
	bool parent_ignores;
	int count;
	struct living {
		pid_t pid;
		uint64_t cpu_ns;
	} *living;		/* the caller frees this */
};

/* While the command waits to exec. @census starts as zeroes. */
void census_begin(struct census *census, const struct process *command);

/* Returns when it wants the next call, by CLOCK_MONOTONIC. */
uint64_t census_poll(struct census *census, const struct process *command);

/* After process_end(). CPU time is counted in steps of @step_ns. */
bool census_finds_loss(const struct census *census, const struct process *command, uint64_t step_ns);

#endif
