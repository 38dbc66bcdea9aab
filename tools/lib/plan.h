/* SPDX-License-Identifier: MIT */
/*
 * How the cycles of a command, a process or a thread are counted, and which hardware events are
 * counted with them. "cpuclk run" and cpuclk_open() both start here. Not installed.
 */
#ifndef CPUCLK_PLAN_H
#define CPUCLK_PLAN_H

#include "system/counters.h"
#include "system/method.h"

/* The first CLOCK_EVENTS counters are the clocks, and the rest are for events. */
#define MAX_EVENTS (MAX_ITEMS - CLOCK_EVENTS)
#define ALL_CLOCKS (ITEM(CLOCK_EVENTS) - 1)

enum target {
	TARGET_COMMAND,		/* a child that has yet to exec, with all that it starts */
	TARGET_PROCESS,		/* a running process, with all that it starts */
	TARGET_THREAD,		/* the calling thread alone */
};

struct plan {
	/* The caller sets these, and leaves the rest zero. */
	enum target target;
	pid_t pid;		/* of TARGET_PROCESS */
	enum { RDPMC_IF_ALLOWED, RDPMC_ONLY, RDPMC_NEVER } rdpmc;	/* for a thread's cycle events */
	uint64_t clock_age_ns;	/* after which an estimate takes the clock again; 0 for the default */
	bool caller_may_fork;	/* while a handle is open, and not just in order to exec */
	bool skip_estimate;	/* no estimate will be used, so its clock need not be tried */

	/* The back end sets these. */
	const struct source *source;
	struct counters counters;
	uint64_t clocks;	/* the counters of the clocks that are perf events */
	bool clocks_are_held;	/* this thread has them open already, so they take no more counters */
	bool with_kernel;	/* else the clocks are of user mode only */
	double ref_hz;		/* the rate of the reference cycles, or 0 */
	int held_fd;		/* a file that it keeps open until plan_close(), or negative */

	struct method_choice choice;
	bool events_with_kernel;
	int event_count;
	int event_counter[MAX_EVENTS];	/* equal events share a counter */
	/* The two counters whose ratio is the instructions per cycle. Both 0 where there are none. */
	int ipc_instructions, ipc_cycles;
	uint64_t optional;		/* the counters that were added for that alone */
	int pass_count;
	uint64_t passes[MAX_ITEMS];	/* the counters of each; the first has the clocks */
};

/*
 * Chooses the source of the clocks, and makes one pass of them. Returns as backend_choose().
 *
 * METHOD_AUTO fails only for a thread. Where not even a clock can be timed, a command or a
 * process still has its times: the method is then the last one, and plan_has_cycles() is false.
 */
int plan_clocks(struct plan *plan, enum method wanted);

/* Closes what plan_clocks() has left open. */
void plan_close(struct plan *plan);

static inline bool plan_has_cycles(const struct plan *plan)
{
	return !*plan->choice.why_not[plan->choice.method].text;
}

/* Why no better method is used, or kernel mode is left out, and the fix. Returns @text or NULL. */
#define PLAN_NOTE_SIZE ((METHODS + 1) * sizeof(struct refusal))
const char *plan_note(const struct plan *plan, char text[PLAN_NOTE_SIZE]);

/* Events that work for this thread may still be refused for another process. 0 or refuse(). */
int plan_check_target(const struct plan *plan, uint64_t set, struct refusal *refusal);

/*
 * To add events, call plan_allow_events(); for each, define the counter plan_next_counter() and
 * call plan_add_event(); and last plan_pack(). They return 0 or refuse().
 */
int plan_allow_events(struct plan *plan, struct refusal *refusal);
int plan_add_event(struct plan *plan, struct refusal *refusal);
int plan_pack(struct plan *plan, struct refusal *refusal);

static inline int plan_next_counter(const struct plan *plan)
{
	return CLOCK_EVENTS + plan->event_count;
}

/* Last of all: counts instructions too, if they fit into the first pass. */
void plan_add_ipc(struct plan *plan);

/* Defines a counter as one of perf's generic events, PERF_COUNT_HW_*. */
void plan_define_generic(struct plan *plan, int number, uint64_t config, bool with_kernel);

#endif
