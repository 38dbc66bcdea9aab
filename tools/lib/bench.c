// SPDX-License-Identifier: MIT
/*
 * The cycles of one call of a function. The calls are made in batches, each long enough to dwarf
 * the cost of reading the counters and short enough that most meet no interrupt. Beside each is a
 * batch of calls of an empty function; the result is the median of their differences.
 */
#include <errno.h>
#include <stdlib.h>

#include "handle.h"
#include "system/rdpmc.h"
#include "system/statistics.h"

#define DEFAULT_TIME_NS		30000000
#define DEFAULT_WARMUP_NS	5000000
/* Six values are the fewest that give their median a 95% interval. */
#define MIN_BATCHES		7
/* So a batch lasts 15 to 30 us by default. At 100 us, a busy host can interrupt most. */
#define MAX_BATCHES		2048
#define MAX_CALLS		(1ULL << 30)
#define BATCH_OVERHEADS		20
/* For an estimate, the clock is taken again between batches this often. */
#define CLOCK_AGE_NS		2000000
/* A batch fails where the thread moves to another kind of core, or the counters are reset. */
#define MAX_FAILURES		50

/* A batch's figures are numbered as the plan's counters are. The time takes a clock's place. */
#define ELAPSED_NS REF_CYCLES

_Static_assert(sizeof(struct cpuclk_bench_options) == 64, "callers have compiled this size in");
_Static_assert(sizeof(struct cpuclk_bench_result) == 384, "callers have compiled this size in");

struct bench {
	void (*function)(void *argument);
	void *argument;
	uint64_t time_ns, calls, flags;
	struct plan plan;
	struct cpuclk *clk;	/* of the present pass */
	double differences[MAX_ITEMS][MAX_BATCHES];
	struct summary figures[MAX_ITEMS];	/* for one call */
};

static void do_nothing(void *argument)
{
	CPUCLK_KEEP(argument);
}

/* Without the fence, the processor would start a call before the last had ended. */
static __attribute__((noinline)) void call_repeatedly(void (*function)(void *), void *argument, uint64_t calls)
{
	/* Else the compiler could make a faster copy of this for do_nothing(). */
	CPUCLK_HIDE(function);
	while (calls--) {
		function(argument);
		rdpmc_fence();
	}
}

static int try_batch(struct bench *bench, void (*function)(void *), uint64_t figures[MAX_ITEMS])
{
	struct cpuclk_result result;
	int error = cpuclk_begin(bench->clk);

	if (error)
		return error;
	call_repeatedly(function, bench->argument, bench->calls);
	error = cpuclk_end(bench->clk, &result);
	if (error)
		return error;
	memcpy(figures, bench->clk->gains.counts, MAX_ITEMS * sizeof(*figures));
	figures[CYCLES] = result.cycles;
	figures[ELAPSED_NS] = result.elapsed_ns;
	bench->flags |= result.flags;
	return 0;
}

static int run_batch(struct bench *bench, void (*function)(void *), uint64_t figures[MAX_ITEMS])
{
	int error = -EAGAIN;

	for (int try = 0; try < MAX_FAILURES && error == -EAGAIN; try++)
		error = try_batch(bench, function, figures);
	return error;
}

/* Two batches in a row must be long enough, as one may have been interrupted. */
static int choose_calls(struct bench *bench)
{
	uint64_t least_cycles = BATCH_OVERHEADS * (bench->clk->blank.overhead_cycles + bench->clk->last.resolution_cycles);
	uint64_t least_ns = bench->time_ns / MAX_BATCHES, figures[MAX_ITEMS];
	int long_enough = 0;

	for (bench->calls = 1; long_enough < 2 && bench->calls < MAX_CALLS;) {
		int error = run_batch(bench, bench->function, figures);

		if (error)
			return error;
		if (figures[CYCLES] > least_cycles && figures[ELAPSED_NS] > least_ns) {
			long_enough++;
		} else {
			long_enough = 0;
			bench->calls *= 2;
		}
	}
	bench->flags = 0;
	return 0;
}

/* Fills in the figures in @set. */
static int run_batches(struct bench *bench, uint64_t set)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), empty[MAX_ITEMS], full[MAX_ITEMS];
	int batches = 0;

	do {
		int error = run_batch(bench, do_nothing, empty) ?: run_batch(bench, bench->function, full);

		if (error)
			return error;
		for_each_item(figure, set)
			bench->differences[figure][batches] =
				(double)(int64_t)(full[figure] - empty[figure]) / bench->calls;
	} while (++batches < MIN_BATCHES ||
		 (batches < MAX_BATCHES && clock_ns(CLOCK_MONOTONIC) - start_ns < bench->time_ns));
	for_each_item(figure, set)
		bench->figures[figure] = summarize(bench->differences[figure], batches);
	return 0;
}

static void warm_up(const struct bench *bench, uint64_t warmup_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	do
		bench->function(bench->argument);
	while (clock_ns(CLOCK_MONOTONIC) - start_ns < warmup_ns);
}

/* The first pass gives the cycles and the time. */
static int run_pass(struct bench *bench, int pass, uint64_t warmup_ns)
{
	uint64_t figures = bench->plan.passes[pass] & ~ALL_CLOCKS;
	struct refusal unused;
	int error = handle_open(&bench->clk, &bench->plan, pass, true, &unused);

	if (error)
		return error;
	if (!pass) {
		figures |= ITEM(CYCLES) | ITEM(ELAPSED_NS);
		error = open_calibrate(bench->clk);
		warm_up(bench, warmup_ns);
		error = error ?: choose_calls(bench);
	}
	error = error ?: run_batches(bench, figures);
	cpuclk_close(bench->clk);
	return error;
}

/* Noise can make a function seem faster than the empty one. */
static double at_least_0(double value)
{
	return value > 0 ? value : 0;
}

static void give_result(const struct bench *bench, struct cpuclk_bench_result *result)
{
	const struct summary *figures = bench->figures;
	const struct plan *plan = &bench->plan;

	*result = (struct cpuclk_bench_result){
		.cycles = at_least_0(figures[CYCLES].median),
		.cycles_low = at_least_0(figures[CYCLES].low),
		.cycles_high = at_least_0(figures[CYCLES].high),
		.ns = at_least_0(figures[ELAPSED_NS].median),
		.method = plan->choice.method,
		.flags = bench->flags,
		.batches = figures[CYCLES].count,
		.calls = bench->calls,
		.passes = plan->pass_count,
	};
	if (plan->ipc_instructions && figures[plan->ipc_cycles].median > 0)
		result->instructions_per_cycle = at_least_0(figures[plan->ipc_instructions].median /
							    figures[plan->ipc_cycles].median);
	for (int event = 0; event < plan->event_count; event++)
		result->events[event] = at_least_0(figures[plan->event_counter[event]].median);
}

int cpuclk_bench(void (*function)(void *), void *argument, const struct cpuclk_bench_options *options,
		 struct cpuclk_bench_result *result)
{
	static const struct cpuclk_bench_options defaults;
	struct bench *bench;
	int error;

	options = options ?: &defaults;
	if (!function || !result || options->method >= METHODS ||
	    memcmp(options->reserved, defaults.reserved, sizeof(defaults.reserved)))
		return -EINVAL;
	bench = calloc(1, sizeof(*bench));
	if (!bench)
		return -ENOMEM;
	bench->function = function;
	bench->argument = argument;
	bench->time_ns = options->time_ns ?: DEFAULT_TIME_NS;
	bench->plan.target = TARGET_THREAD;
	bench->plan.clock_age_ns = CLOCK_AGE_NS;
	error = open_plan(&bench->plan, 0, options->method, options->events);
	if (!error)
		plan_add_ipc(&bench->plan);
	for (int pass = 0; pass < bench->plan.pass_count && !error; pass++)
		error = run_pass(bench, pass, options->warmup_ns ?: DEFAULT_WARMUP_NS);
	if (!error)
		give_result(bench, result);
	plan_close(&bench->plan);
	free(bench);
	return error;
}
