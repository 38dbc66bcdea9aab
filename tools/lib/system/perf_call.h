/* SPDX-License-Identifier: MIT */
/* perf_event_open(2), made safe to call under any seccomp filter. */
#ifndef CPUCLK_PERF_CALL_H
#define CPUCLK_PERF_CALL_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

/* For a task or for a CPU; the other is -1. Returns the descriptor, or -errno. */
int perf_open(struct perf_event_attr *attr, pid_t task, int cpu, int leader);

/* The page in which the kernel describes an event, or NULL. Unmapping NULL does nothing. */
struct perf_event_mmap_page *perf_map(int fd);
void perf_unmap(struct perf_event_mmap_page *page);

bool has_seccomp_filter(void);

/* A thread can gain a filter at any time. This makes its next perf_open() check again. */
void perf_recheck_seccomp(void);

/* Whether that check has found that the call would kill this thread. */
bool perf_is_fatal(void);

#endif
