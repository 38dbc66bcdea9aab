/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a command with the input, output and signals that it would have had without cpuclk. */
#ifndef CPUCLK_CHILD_H
#define CPUCLK_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "lib/cpuclk.h"

/* A wait that does not end: over a century, and still safe to add to a time. */
#define FOREVER_NS (1ULL << 62)

struct child {
	char **command;
	pid_t pid;
	/* A socket to the process, until that has become the command. */
	int link;
	/* A signal has asked cpuclk to stop, and was passed on. */
	bool interrupted;
	/* The caller may set this handle, whose orphans child_wait() then reaps as they end. */
	struct cpuclk *counted_by;
	/* Or this, for child_wait() to reap every other child. */
	bool reaps_orphans;
	/* Once it has ended. */
	int wait_status;
	struct rusage usage;
};

/* The latest signal that has asked this process to stop, or 0. */
extern int child_stop_signal;

/*
 * Makes a process that waits for child_release(), so that the caller can get ready to measure it.
 * @files are the command's input, output and errors; with NULL it keeps cpuclk's.
 */
void child_fork(struct child *child, char **command, const int *files);
void child_release(struct child *child);
/* In place of that: ends the process before it has run anything. */
void child_abandon(struct child *child);

/* fork(), for a copy of cpuclk that runs commands itself. child_wait() works on it. */
pid_t child_fork_helper(struct child *child);

/* Passes signals on meanwhile. False where the command still runs after so long. */
bool child_wait(struct child *child, uint64_t timeout_ns);

/* After its end. Where the command could not be run, says why and returns 126 or 127; else 0. */
int child_exec_status(struct child *child);
/* The same, but ends the program with that status. */
void child_finish(struct child *child);

/* Dies of the signal that killed the command; else returns the command's exit status. */
int child_exit_like(int wait_status);

#endif
