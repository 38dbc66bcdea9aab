/* SPDX-License-Identifier: MIT */
/*
 * What a back end gives the library, and what it is given. There is one for each method, in the
 * folder of that name. Not installed.
 */
#ifndef CPUCLK_BACKEND_H
#define CPUCLK_BACKEND_H

#include "cpuclk.h"
#include "plan.h"
#include "system/clock.h"
#include "system/event_set.h"
#include "system/process.h"

enum job {
	JOB_COUNT_TASKS,	/* given a struct plan, sets its source */
	JOB_WATCH_CPUS,		/* given a struct cpuclk_machine, sets its reader */
	JOB_TSC_HZ,		/* given a uint64_t, sets it */
	JOBS
};

struct backend {
	/* What a user should know of the method, in a few words; or NULL. */
	const char *caveat;
	method_start_t start[JOBS];
};

extern const struct backend module_backend, perf_backend, timed_backend;
extern const struct backend *const backends[METHODS];

/* Starts a job by the @wanted method, or by the first that can. Returns the best one's error. */
int backend_choose(enum job job, enum method wanted, void *argument, struct method_choice *choice);

/* One way to count tasks. A back end may have several, such as files and perf events. */
struct source {
	const char *key, *description;	/* for JSON and for people */
	bool takes_counters;		/* of the hardware, for which it competes with events */
	bool estimates;			/* all of every count */
	bool sees_every_task;		/* or knows which it has lost; else it needs cpuclk_poll() */
	/*
	 * @open and @close may be NULL, and @close is called even if @open has failed. @open may
	 * change the handle's @read_clocks, and take clocks out of @counters to read them itself.
	 */
	int (*open)(struct cpuclk *clk, struct refusal *refusal);
	void (*close)(struct cpuclk *clk);
	/* NULL, or its part of cpuclk_poll(). Returns when it wants the next, by CLOCK_MONOTONIC. */
	uint64_t (*poll)(struct cpuclk *clk);
	/*
	 * @begin sets the handle's @begun to whether it succeeded. @end sets the result, from the
	 * handle's @blank on; or it leaves that alone, and returns handle_fail().
	 */
	struct region_ends {
		int (*begin)(struct cpuclk *clk);
		int (*end)(struct cpuclk *clk, struct cpuclk_result *result);
	} ends;
};

/* A handle. Only its owner touches it. In the child of a fork it is all zeros, and so has none. */
struct cpuclk {
	uint64_t owner;
	/* What cpuclk_begin() and cpuclk_end() call: @read_clocks, or a wrapper that adds the rest. */
	struct region_ends ends, read_clocks;
	bool begun, details, has_gains;
	struct cpuclk_result blank;	/* the fields that are the same for every region */
	uint64_t start_ns, next_poll_ns;

	const struct plan *plan;
	struct plan *own_plan;		/* to be freed with the handle */
	const struct source *source;
	/* The perf events that the wrapper reads between the source's begin and its end. */
	uint64_t counters;
	struct event_set events;
	struct gains gains;
	struct process process;		/* unless it counts a thread */
	int start_cpu;
	long start_preemptions;

	/* The wrapper's last result. If its clocks failed it has only the times, and @failure says why. */
	struct cpuclk_result last;
	const char *failure;

	uint64_t state[320];
};

/* The source's own part of a handle, which starts as zeroes. */
#define handle_state(clk, type) ({ \
	_Static_assert(sizeof(type) <= sizeof((clk)->state), "the state must fit"); \
	(type *)(clk)->state; \
})

static inline int handle_fail(struct cpuclk *clk, int error, const char *why)
{
	clk->failure = why;
	return error;
}

/* A number for each thread that has opened a handle. Unlike a pthread_t, no later thread gets it. */
extern __thread uint64_t thread_serial;

/* The ends of a source whose clocks are all among the handle's perf events. */
int clock_events_begin(struct cpuclk *clk);
int clock_events_end(struct cpuclk *clk, struct cpuclk_result *result);
/* The same end, for clocks that were read apart from those. */
int clock_events_judge(struct cpuclk *clk, const struct gains *gains, struct cpuclk_result *result);

/* Sets the result from the gains of the four clocks, and the time that has passed until @end_ns. */
static inline int handle_result(const struct cpuclk *clk, const uint64_t gains[CLOCK_EVENTS], uint64_t end_ns,
				struct cpuclk_result *result)
{
	*result = clk->blank;
	result->elapsed_ns = end_ns - clk->start_ns;
	result->cycles = gains[CYCLES];
	result->ref_cycles = gains[REF_CYCLES];
	result->estimated_cycles = gains[ESTIMATED_CYCLES];
	result->estimated_ref_cycles = gains[ESTIMATED_REF_CYCLES];
	if (result->estimated_cycles || result->estimated_ref_cycles)
		result->flags |= CPUCLK_ESTIMATED;
	return 0;
}

#endif
