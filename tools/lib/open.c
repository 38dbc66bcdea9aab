// SPDX-License-Identifier: MIT
/* The public ways to a handle: each makes a plan from the caller's flags and names of events. */
#include <errno.h>
#include <stdlib.h>

#include "error.h"
#include "handle.h"
#include "system/event_names.h"
#include "system/statistics.h"

#define EMPTY_REGIONS 31
/* A region fails where the thread moves to another kind of core, which is rare. */
#define TRIES 8
#define STEP_REGIONS 40

_Static_assert(CPUCLK_METHOD_MODULE == METHOD_MODULE && CPUCLK_METHOD_PERF == METHOD_PERF &&
	       CPUCLK_METHOD_TIMED == METHOD_TIMED, "a result gives the method by its number");

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	return b ? greatest_common_divisor(b, a % b) : a;
}

/* The greatest common divisor of many counts is the counter's granularity. */
static uint64_t measure_ref_step(struct cpuclk *clk)
{
	struct cpuclk_result result;
	uint64_t step = 0;

	for (int region = 0; region < STEP_REGIONS; region++) {
		cpuclk_begin(clk);
		for (int i = 0; i < region * region; i++)
			CPUCLK_KEEP(i);
		if (!cpuclk_end(clk, &result) && !(result.flags & CPUCLK_ESTIMATED))
			step = greatest_common_divisor(result.ref_cycles, step);
	}
	return step;
}

int open_calibrate(struct cpuclk *clk)
{
	double cycles[EMPTY_REGIONS], ref_cycles[EMPTY_REGIONS], ns[EMPTY_REGIONS];
	struct cpuclk_result result;
	int count = 0, failures = 0;

	while (count < EMPTY_REGIONS) {
		cpuclk_begin(clk);
		if (cpuclk_end(clk, &result)) {
			if (++failures == TRIES)
				return -EBUSY;
			continue;
		}
		cycles[count] = result.cycles;
		ref_cycles[count] = result.ref_cycles;
		ns[count++] = result.elapsed_ns;
	}
	clk->blank.overhead_cycles = summarize(cycles, count).median;
	clk->blank.overhead_ref_cycles = summarize(ref_cycles, count).median;
	clk->blank.overhead_ns = summarize(ns, count).median;
	if (clk->details)
		clk->blank.ref_step = measure_ref_step(clk);
	clk->begun = clk->has_gains = false;
	return 0;
}

/* A caller of the library has cpuclk_strerror(), so the texts of refusals are dropped. */
static int add_events(struct plan *plan, const char *events)
{
	char *list = strdup(events), *names[CPUCLK_MAX_EVENTS];
	struct refusal unused;
	int count = 0, error;

	if (!list)
		return -ENOMEM;
	if (split_names(list, names, &count, CPUCLK_MAX_EVENTS))
		error = count == CPUCLK_MAX_EVENTS ? -E2BIG : -ENOENT;
	else
		error = counters_exist(&plan->counters) ? plan_allow_events(plan, &unused) : -EOPNOTSUPP;
	for (int i = 0; i < count && !error; i++)
		error = event_define(&plan->counters, plan_next_counter(plan), names[i], plan->events_with_kernel) ?
			plan_add_event(plan, &unused) : -ENOENT;
	free(list);
	return error ?: plan_pack(plan, &unused);
}

int open_plan(struct plan *plan, unsigned int flags, enum method wanted, const char *events)
{
	int error;

	plan->rdpmc = flags & CPUCLK_RDPMC ? RDPMC_ONLY : RDPMC_IF_ALLOWED;
	plan->caller_may_fork = plan->target != TARGET_COMMAND;
	error = plan_clocks(plan, wanted);
	if (!error && !plan_has_cycles(plan))
		error = -ETIME;
	if (!error && events)
		error = add_events(plan, events);
	return error_remember(error == -ENODATA ? -EOPNOTSUPP : error, NULL);
}

static int open_target(struct cpuclk **result, unsigned int flags, const char *events, enum target target,
		       pid_t pid)
{
	unsigned int allowed = target == TARGET_THREAD ? CPUCLK_RDPMC | CPUCLK_ANY | CPUCLK_DETAILS : CPUCLK_ANY;
	enum method wanted = flags & CPUCLK_RDPMC ? METHOD_PERF :
			     flags & CPUCLK_ANY ? METHOD_AUTO : METHOD_MODULE;
	struct refusal unused;
	struct plan *plan;
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	if (flags & ~allowed || (flags & CPUCLK_RDPMC && flags & CPUCLK_ANY) || (target == TARGET_PROCESS && pid <= 0))
		return -EINVAL;
	plan = calloc(1, sizeof(*plan));
	if (!plan)
		return -ENOMEM;
	plan->target = target;
	plan->pid = pid;
	error = open_plan(plan, flags, wanted, events);
	if (!error)
		error = plan->pass_count > 1 ? -E2BIG : handle_open(result, plan, 0, flags & CPUCLK_DETAILS, &unused);
	plan_close(plan);
	if (error)
		free(plan);
	else
		(*result)->own_plan = plan;
	return error;
}

int cpuclk_open_events(struct cpuclk **clk, unsigned int flags, const char *events)
{
	int error = open_target(clk, flags, events, TARGET_THREAD, 0);

	if (error)
		return error;
	/* For a program that asks for neither, this field is still a reserved one. */
	if (!(flags & (CPUCLK_ANY | CPUCLK_DETAILS)))
		(*clk)->blank.method = 0;
	error = open_calibrate(*clk);
	if (error) {
		cpuclk_close(*clk);
		*clk = NULL;
	}
	return error;
}

int cpuclk_open(struct cpuclk **clk, unsigned int flags)
{
	return cpuclk_open_events(clk, flags, NULL);
}

int cpuclk_open_command(struct cpuclk **clk, unsigned int flags, const char *events)
{
	return open_target(clk, flags, events, TARGET_COMMAND, 0);
}

int cpuclk_open_process(struct cpuclk **clk, unsigned int flags, const char *events, int pid)
{
	return open_target(clk, flags, events, TARGET_PROCESS, pid);
}
