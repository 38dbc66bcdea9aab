// SPDX-License-Identifier: MIT
/* Adds hardware events to a plan, in the fewest passes that the kernel will run. */
#include <errno.h>

#include "backend.h"
#include "system/perf_error.h"

struct trials {
	const struct plan *plan;
	int error;	/* one that says nothing of what fits */
};

static int try_cycles(struct plan *plan, bool with_kernel)
{
	plan->events_with_kernel = with_kernel;
	plan_define_generic(plan, plan_next_counter(plan), PERF_COUNT_HW_CPU_CYCLES, with_kernel);
	return counters_try(&plan->counters, ITEM(plan_next_counter(plan)), true);
}

int plan_allow_events(struct plan *plan, struct refusal *refusal)
{
	int error;

	plan->events_with_kernel = plan->with_kernel;
	if (plan->source->takes_counters)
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
	uint64_t set = plan->source->takes_counters && !plan->clocks_are_held ? plan->clocks : 0;

	for (int event = 0; event < plan->event_count; event++)
		set |= ITEM(plan->event_counter[event]);
	return set;
}

/* The counter in @set that equals counter @number, or else that one. */
static int find_equal(const struct plan *plan, uint64_t set, int number)
{
	const struct counter *list = plan->counters.list;

	/* A thread reads its clocks apart from its events. */
	for_each_item(other, plan->target == TARGET_THREAD ? set & ~ALL_CLOCKS : set)
		if (!memcmp(&list[other], &list[number], sizeof(*list)))
			return other;
	return number;
}

int plan_add_event(struct plan *plan, struct refusal *refusal)
{
	int number = plan_next_counter(plan), error = counters_try_alone(&plan->counters, number);

	for (int kind = 0; error == -ENOENT && kind < plan->counters.kind_count; kind++)
		if (!plan->counters.in_reach[kind] && plan->counters.list[number].attr[kind].size &&
		    !(plan->counters.list[number].time_only & ITEM(kind)))
			return refuse(refusal, error, "the allowed CPUs lack it; allow the other kind of core with taskset");
	if (error)
		return refuse_perf(refusal, error, PARANOIA_KERNEL);
	number = find_equal(plan, hardware_counters(plan), number);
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
		if (!pass || !plan->source->takes_counters)
			plan->passes[pass] |= plan->clocks;
	return 0;
}

static int define_in_first_pass(struct plan *plan, int number, uint64_t config)
{
	plan_define_generic(plan, number, config, plan->events_with_kernel);
	return find_equal(plan, plan->passes[0], number);
}

void plan_add_ipc(struct plan *plan)
{
	int spare = plan_next_counter(plan), instructions, cycles = CYCLES;
	struct refusal unused;
	uint64_t added;

	if (spare + 2 > MAX_ITEMS || !counters_exist(&plan->counters) ||
	    (!plan->event_count && plan_allow_events(plan, &unused)))
		return;
	instructions = define_in_first_pass(plan, spare, PERF_COUNT_HW_INSTRUCTIONS);
	/* Both must be counts of the same modes and time. Events miss the last part of an exit. */
	if (plan->source->estimates || plan->with_kernel != plan->events_with_kernel ||
	    (plan->target == TARGET_COMMAND && !plan->clocks))
		cycles = define_in_first_pass(plan, spare + 1, PERF_COUNT_HW_CPU_CYCLES);
	added = (ITEM(instructions) | ITEM(cycles)) & ~plan->passes[0] & ~ALL_CLOCKS;
	if (counters_try(&plan->counters, added, true) ||
	    counters_try(&plan->counters, added | (plan->passes[0] & hardware_counters(plan)), false) ||
	    plan_check_target(plan, added, &unused))
		return;
	plan->ipc_instructions = instructions;
	plan->ipc_cycles = cycles;
	plan->optional = added;
	plan->passes[0] |= added;
}
