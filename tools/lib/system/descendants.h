/* SPDX-License-Identifier: MIT */
/* What /proc shows of a process's living descendants. */
#ifndef CPUCLK_DESCENDANTS_H
#define CPUCLK_DESCENDANTS_H

#include <glob.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "scan.h"

/* The kernel adds the CPU time of such a process's children to no account. */
#define TRAIT_IGNORES_SIGCHLD	0x1
/* The kernel has closed the perf events of such a process. */
#define TRAIT_PRIVILEGED	0x2

/* The numbers of the children of all its threads, as a new string with blanks between; or NULL. */
char *children_of(pid_t pid);
bool is_listed(const char *list, long pid);

/*
 * Sets @family to @pid and at most @room - 1 of its descendants, but for the children in @left_out
 * and what lies below them. Returns their number.
 */
int family_of(pid_t pid, const char *left_out, pid_t *family, int room);

/* The folders of its threads, for globfree(). */
void threads_of(pid_t pid, glob_t *folders);

/* From a task's file "stat", which proc(5) describes. */
struct task_stat {
	char name[64], state;
	pid_t parent;
	uint64_t child_faults;
	uint64_t ticks;		/* its CPU time, with that of the children that it has reaped */
	uint64_t age_ns;	/* at least */
	unsigned int cpu, policy;
};

/* The folder is given as to printf(). False, with all zeroes, if the task is gone. */
bool task_stat_at(struct task_stat *stat, const char *format, ...) __attribute__((format(printf, 2, 3)));

unsigned int traits_of(pid_t pid);
/* Those that any descendant has. @left_out is as above. */
unsigned int traits_below(pid_t pid, const char *left_out);

/* Adds the CPUs that threads of the family want now, apart from the caller's own and from real-time ones. */
void family_cpus(pid_t pid, const char *left_out, struct cpu_list *cpus);

#endif
