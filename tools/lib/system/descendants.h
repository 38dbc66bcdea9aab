/* SPDX-License-Identifier: MIT */
/* What /proc shows of a process's living descendants. */
#ifndef CPUCLK_DESCENDANTS_H
#define CPUCLK_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* The kernel adds the CPU time of such a process's children to no account. */
#define TRAIT_IGNORES_SIGCHLD	0x1
/* The kernel has closed the perf events of such a process. */
#define TRAIT_PRIVILEGED	0x2

/* The numbers of the children of all its threads, as a new string with blanks between; or NULL. */
char *children_of(pid_t pid);
bool is_listed(const char *list, long pid);

unsigned int traits_of(pid_t pid);
/* Those that any descendant has, but for the children in @left_out and what lies below them. */
unsigned int traits_below(pid_t pid, const char *left_out);

#endif
