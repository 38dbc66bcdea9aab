// SPDX-License-Identifier: MIT
/* Makes a handle for the source that a plan has chosen, and measures an empty region. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "handle.h"
#include "system/event_names.h"
#include "system/statistics.h"

#define EMPTY_REGIONS 31
/* A region fails where the thread moves to another kind of core, which is rare. */
#define TRIES 8
#define STEP_REGIONS 40
#define CLOCK_AGE_NS 20000000

_Static_assert(CPUCLK_METHOD_MODULE == METHOD_MODULE && CPUCLK_METHOD_PERF == METHOD_PERF &&
	       CPUCLK_METHOD_TIMED == METHOD_TIMED, "a result gives the method by its number");

static int open_tripwire(struct tripwire *tripwire)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.disabled = 1,
	};

	tripwire->fd = perf_open(&attr, 0, -1, -1);
	if (tripwire->fd < 0)
		return tripwire->fd;
	tripwire->page = perf_map(tripwire->fd);
	if (!tripwire->page) {
		close(tripwire->fd);
		return -ENOMEM;
	}
	tripwire->lock = tripwire->page->lock;
	return 0;
}

/*
 * An open file does not keep the module loaded, but a perf event does, even one that is off.
 * A thread that may have one is therefore sure that its handle goes on working.
 */
static int open_task_file(struct cpuclk *clk)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	int fd = task_file_open(THREAD_FILE), type;

	if (fd < 0)
		return fd == -ENOENT ? -ENODEV : fd;
	clk->reader = file_reader;
	clk->task_file = fd;
	clk->module_pin = -1;
	if (pmu_number("cpuclk", "type", "", &type)) {
		attr.type = type;
		clk->module_pin = perf_open(&attr, 0, -1, -1);
	}
	clk->has_task_file = true;
	return 0;
}

static int open_clocks(struct cpuclk *clk, const struct plan *plan)
{
	int error;

	clk->source = plan->source;
	if (plan->source == SOURCE_MODULE_FILES)
		return open_task_file(clk);
	if (plan->source == SOURCE_TIMED) {
		clk->reader = timed_reader;
		clk->estimate = plan->estimate;
		clk->clock_age_ns = CLOCK_AGE_NS;
		clk->blank.flags = CPUCLK_ESTIMATED;
		return 0;
	}
	clk->reader = perf_reader;
	clk->blank.flags = (plan->with_kernel ? 0 : CPUCLK_USER_ONLY) |
			   (plan->clocks & ITEM(REF_CYCLES) ? 0 : CPUCLK_REF_UNKNOWN);
	if (plan->source != SOURCE_HARDWARE)
		return groups_open(&clk->clocks, &plan->counters, plan->clocks);
	error = rdpmc_open(clk, plan);
	if (!error)
		clk->reader = rdpmc_reader;
	return error == -EOPNOTSUPP && !plan->rdpmc_only ? 0 : error;
}

static int open_extras(struct cpuclk *clk, const struct plan *plan, bool details, uint64_t events)
{
	struct extras *extras = &clk->extras;
	int error = groups_open(&extras->events, &plan->counters, events);

	if (error)
		return error;
	groups_map(&extras->events);
	if (events) {
		extras->event_count = plan->event_count;
		memcpy(extras->event_counter, plan->event_counter, sizeof(plan->event_counter));
	}
	if (plan->event_count && !plan->events_with_kernel)
		clk->blank.flags |= CPUCLK_EVENTS_USER_ONLY;
	extras->details = details;
	extras->clocks = clk->reader;
	clk->reader = extras_reader;
	return 0;
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	return b ? greatest_common_divisor(b, a % b) : a;
}

/* Regions of many lengths have nothing else in common than the step in which the counter moves. */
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

static int measure_overhead(struct cpuclk *clk)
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
	return 0;
}

static int fill_handle(struct cpuclk *clk, const struct plan *plan, unsigned int flags, uint64_t events)
{
	int error = plan->clocks || events ? open_tripwire(&clk->tripwire) : 0;

	error = error ?: open_clocks(clk, plan);
	if (!error && (events || flags & CPUCLK_DETAILS))
		error = open_extras(clk, plan, flags & CPUCLK_DETAILS, events);
	error = error ?: measure_overhead(clk);
	if (error)
		return error;
	/* For a program that asks for neither, these fields are still the reserved ones. */
	if (flags & (CPUCLK_ANY | CPUCLK_DETAILS))
		clk->blank.method = plan->choice.method;
	if (flags & CPUCLK_DETAILS)
		clk->blank.ref_step = measure_ref_step(clk);
	clk->begun = clk->extras.has_gains = false;
	return 0;
}

int handle_open(const struct plan *plan, unsigned int flags, uint64_t events, struct cpuclk **result)
{
	struct cpuclk *clk = mmap(NULL, sizeof(*clk), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int error;

	if (clk == MAP_FAILED)
		return -ENOMEM;
	clk->owner = this_thread();
	/* A child of fork() would read its parent's counts, and lacks perf's pages. */
	error = madvise(clk, sizeof(*clk), MADV_WIPEONFORK) ? -errno : fill_handle(clk, plan, flags, events);
	if (error)
		cpuclk_close(clk);
	else
		*result = clk;
	return error;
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

void handle_free_plan(struct plan *plan)
{
	if (plan)
		plan_close(plan);
	free(plan);
}

int handle_plan(unsigned int flags, enum method wanted, const char *events, struct plan **result)
{
	struct plan *plan = calloc(1, sizeof(*plan));
	int error;

	if (!plan)
		return -ENOMEM;
	plan->target = TARGET_THREAD;
	plan->rdpmc_only = flags & CPUCLK_RDPMC;
	rdpmc_find_held_clocks(plan);
	error = plan_clocks(plan, wanted);
	if (error == -ENOENT)
		error = -EOPNOTSUPP;
	if (error && wanted == METHOD_TIMED)
		error = -ETIME;
	if (!error && events)
		error = add_events(plan, events);
	if (error)
		handle_free_plan(plan);
	else
		*result = plan;
	return error == -ENODATA ? -EOPNOTSUPP : error;
}

int cpuclk_open_events(struct cpuclk **result, unsigned int flags, const char *events)
{
	enum method wanted = flags & CPUCLK_RDPMC ? METHOD_PERF :
			     flags & CPUCLK_ANY ? METHOD_AUTO : METHOD_MODULE;
	struct plan *plan;
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	if (flags & ~(CPUCLK_RDPMC | CPUCLK_ANY | CPUCLK_DETAILS) ||
	    (flags & CPUCLK_RDPMC && flags & CPUCLK_ANY))
		return -EINVAL;
	error = handle_plan(flags, wanted, events, &plan);
	if (error)
		return error;
	error = plan->pass_count > 1 ? -E2BIG :
		handle_open(plan, flags, plan->passes[0] & ~ALL_CLOCKS, result);
	handle_free_plan(plan);
	return error;
}

int cpuclk_open(struct cpuclk **result, unsigned int flags)
{
	return cpuclk_open_events(result, flags, NULL);
}

const char *cpuclk_method_name(uint64_t method)
{
	return method && method < METHODS ? method_names[method] : "unknown";
}

void cpuclk_close(struct cpuclk *clk)
{
	if (!clk)
		return;
	if (clk->has_task_file) {
		close(clk->task_file);
		if (clk->module_pin >= 0)
			close(clk->module_pin);
	}
	rdpmc_close(clk);
	groups_close(&clk->extras.events);
	groups_close(&clk->clocks);
	if (clk->tripwire.page) {
		perf_unmap(clk->tripwire.page);
		close(clk->tripwire.fd);
	}
	munmap(clk, sizeof(*clk));
}
