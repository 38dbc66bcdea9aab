// SPDX-License-Identifier: GPL-2.0-only
/* Adds hardware events to a plan, in the fewest passes that the kernel will run. */
#include <errno.h>

#include "perf_error.h"
#include "plan.h"

struct trials {
	const struct plan *plan;
	int error;	/* one that says nothing of what fits */
};

static int try_cycles(struct plan *plan, bool with_kernel)
{
	plan->events_with_kernel = with_kernel;
	plan_define_generic(plan, CLOCK_EVENTS, PERF_COUNT_HW_CPU_CYCLES, with_kernel);
	return counters_try(&plan->counters, ITEM(CLOCK_EVENTS), true);
}

int plan_allow_events(struct plan *plan, struct refusal *refusal)
{
	int error;

	plan->events_with_kernel = plan->with_kernel;
	if (plan->source == SOURCE_HARDWARE)
		return 0;
	error = try_cycles(plan, true);
	if (error == -EACCES)
		error = try_cycles(plan, false);
	/* Any other error is better told of the event that meets it. */
	return error == -ENODATA ? refuse_perf(refusal, error, PARANOIA_USER) : 0;
}

/* The counters that take a hardware counter: those of the events, and maybe the clocks. */
static uint64_t hardware_counters(const struct plan *plan)
{
	uint64_t set = plan->source == SOURCE_HARDWARE && !plan->held_clocks ? plan->clocks : 0;

	for (int event = 0; event < plan->event_count; event++)
		set |= ITEM(plan->event_counter[event]);
	return set;
}

int plan_add_event(struct plan *plan, struct refusal *refusal)
{
	const struct counter *list = plan->counters.list;
	int number = plan_next_counter(plan);
	int error = counters_try_alone(&plan->counters, number);

	if (error)
		return refuse_perf(refusal, error, PARANOIA_KERNEL);
	/* A thread reads its clocks apart from its events. */
	for_each_item(other, hardware_counters(plan) & (plan->target == TARGET_THREAD ? ~ALL_CLOCKS : ~0ULL))
		if (!memcmp(&list[other], &list[number], sizeof(*list)))
			number = other;
	plan->event_counter[plan->event_count++] = number;
	return 0;
}

/* The clocks give the frequency only if they share a pass, so the item CYCLES stands for both. */
static bool kernel_runs(uint64_t items, void *context)
{
	struct trials *trials = context;
	const struct plan *plan = trials->plan;
	int error = counters_try(&plan->counters, items & ITEM(CYCLES) ? items | plan->clocks : items,
				 false);

	if (error == -EMFILE)
		trials->error = error;
	return !error;
}

int plan_pack(struct plan *plan, struct refusal *refusal)
{
	uint64_t items = hardware_counters(plan) & ~ITEM(REF_CYCLES);
	struct trials trials = { .plan = plan };

	plan->pass_count = pack(items, kernel_runs, &trials, plan->passes);
	if (trials.error)
		return refuse_perf(refusal, trials.error, PARANOIA_KERNEL);
	for (int pass = 1; pass < plan->pass_count; pass++) {
		items = plan->passes[pass];
		if (items & ITEM(CYCLES)) {
			plan->passes[pass] = plan->passes[0];
			plan->passes[0] = items;
		}
	}
	/* Clocks that take no counter are in every pass, and show whether all did the same work. */
	for (int pass = 0; pass < plan->pass_count; pass++)
		if (!pass || plan->source != SOURCE_HARDWARE)
			plan->passes[pass] |= plan->clocks;
	return 0;
}
