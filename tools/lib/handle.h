/* SPDX-License-Identifier: MIT */
/* What cpuclk_open() prepares, and cpuclk_begin() and cpuclk_end() use. Not installed. */
#ifndef CPUCLK_HANDLE_H
#define CPUCLK_HANDLE_H

#include "cpuclk.h"
#include "module/task_file.h"
#include "plan.h"
#include "system/clock.h"
#include "system/groups.h"

#define NOINLINE __attribute__((noinline))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define RDPMC_CLOCKS (REF_CYCLES + 1)

/* The mapped clocks of one kind of core. Without reference cycles, both are the cycles' page. */
struct pages {
	struct perf_event_mmap_page *cycles, *ref;
};

/* Raw values, and the first fields of the pages that give them a meaning. */
struct rdpmc_reading {
	uint64_t pmc[RDPMC_CLOCKS], tsc;
	uint32_t locks;
	struct perf_event_mmap_page page[RDPMC_CLOCKS];
};

/*
 * prctl(PR_TASK_PERF_EVENTS_DISABLE) stops a thread's events together with their times, so
 * nothing in them shows the gap. But the call that ends it enables every event of the thread,
 * also this one, which is otherwise off. The kernel then changes the "lock" in its page.
 */
struct tripwire {
	struct perf_event_mmap_page *page;
	uint32_t lock;
	int fd;
};

/* The two ends of a region. A begin sets the handle's "begun" to whether it succeeded. */
struct reader {
	int (*begin)(struct cpuclk *clk);
	int (*end)(struct cpuclk *clk, struct cpuclk_result *result);
};

/* What a region has on request. It wraps the reader of the clocks. */
struct extras {
	struct reader clocks;
	bool details;
	int start_cpu;
	long start_preemptions;

	struct groups events;
	int event_count;
	int event_counter[MAX_EVENTS];
	uint64_t gains[MAX_ITEMS];
	bool has_gains;
};

/* Only its owner touches it. In the child of a fork it is all zeros, and so has no owner. */
struct cpuclk {
	void *owner;
	struct reader reader;
	bool begun;
	struct cpuclk_result blank;	/* the fields that are the same for every region */
	uint64_t start_ns;
	struct tripwire tripwire;

	/* For RDPMC. The first kind is the one that counted last; the list ends with null pointers. */
	struct pages pages[MAX_CORE_KINDS + 1];
	uint64_t pmc_mask;
	struct rdpmc_reading start;
	/* The process has a list of the handles that use RDPMC. */
	struct cpuclk *next;
	pid_t tid;

	enum source source;
	struct groups clocks;

	/* For the module's file. */
	bool has_task_file;
	int task_file, module_pin;
	struct cpuclk_task_counts start_counts;

	/* For the method "timed". */
	struct estimate estimate;
	uint64_t clock_age_ns;	/* after which the clock is timed again */
	double start_hz;
	uint64_t start_cpu_ns;

	struct extras extras;
};

/* Each returns 0 or -errno. With the @flags of cpuclk_open(), makes a new plan. */
int handle_plan(unsigned int flags, enum method wanted, const char *events, struct plan **result);
void handle_free_plan(struct plan *plan);
/* Opens the plan's clocks, and those of its events that are in the set @events. */
int handle_open(const struct plan *plan, unsigned int flags, uint64_t events, struct cpuclk **result);

/* A processor has one counter of reference cycles, so a thread's handles share their clocks. */
void rdpmc_find_held_clocks(struct plan *plan);
/* Returns 0, -EOPNOTSUPP with the clocks open if only RDPMC is forbidden, or another error. */
int rdpmc_open(struct cpuclk *clk, const struct plan *plan);
void rdpmc_close(struct cpuclk *clk);

extern const struct reader file_reader, rdpmc_reader, perf_reader, timed_reader, extras_reader;

static inline bool is_tripped(const struct tripwire *tripwire)
{
	return __atomic_load_n(&tripwire->page->lock, __ATOMIC_RELAXED) != tripwire->lock;
}

void tripwire_reset(struct tripwire *tripwire);

/* The x86-64 ABI keeps the thread pointer at %fs:0; pthread_self() would cost a call. */
static inline void *this_thread(void)
{
	void *thread;

	__asm__("mov %%fs:0, %0" : "=r"(thread));
	return thread;
}

#endif
