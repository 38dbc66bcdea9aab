/* SPDX-License-Identifier: GPL-2.0-only */
/* What cpuclk_open() prepares, and cpuclk_begin() and cpuclk_end() use. Not installed. */
#ifndef CPUCLK_HANDLE_H
#define CPUCLK_HANDLE_H

#include <linux/perf_event.h>

#include "cpuclk.h"
#include "pmu.h"

#define COUNTERS (REF_CYCLES + 1)

/* For RDPMC. Without reference cycles, both are the page of the cycles. */
struct pages {
	struct perf_event_mmap_page *cycles, *ref;
};

/* Events that the kernel starts and stops together: the module's, or one kind of core's. */
struct group {
	struct pages pages;
	int fd[CLOCK_EVENTS];
	int events;
};

/* What read(2) gives for the module's group. */
struct module_reading {
	uint64_t events, enabled_ns, running_ns, count[CLOCK_EVENTS];
};

/* Raw values, and the first fields of the pages that give them a meaning. */
struct counter_reading {
	uint64_t pmc[COUNTERS], tsc;
	uint32_t locks;
	struct perf_event_mmap_page page[COUNTERS];
};

/* Only its owner touches it. In the child of a fork it is all zeros, and so has no owner. */
struct cpuclk {
	void *owner;
	enum { MODULE_IDLE, MODULE_BEGUN, RDPMC_IDLE, RDPMC_BEGUN } state;
	uint64_t pmc_mask;
	struct cpuclk_result blank;	/* the fields that are the same for every region */
	uint64_t start_ns;
	union {
		struct module_reading module;
		struct counter_reading counters;
	} start;
	/* The first is the one that counted last. The list ends with a group without events. */
	struct group groups[MAX_CORE_KINDS + 1];
};

/* The x86-64 ABI keeps the thread pointer at %fs:0; pthread_self() would cost a call. */
static inline void *this_thread(void)
{
	void *thread;

	__asm__("mov %%fs:0, %0" : "=r"(thread));
	return thread;
}

#endif
