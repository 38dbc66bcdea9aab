// SPDX-License-Identifier: MIT
/*
 * The cycles of one call of a function. The calls are made in batches, each long enough to dwarf
 * the cost of reading the counters and short enough that most meet no interrupt. Between them run
 * batches of known work: baselines, which show what calling costs, and the control of batches.h.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "bench.h"
#include "handle.h"
#include "system/batches.h"
#include "system/rdpmc.h"
#include "system/statistics.h"

#define DEFAULT_TIME_NS		100000000
#define DEFAULT_PAIR_NS		400000000
#define DEFAULT_WARMUP_NS	5000000
/* A default time is doubled up to this while a mean is not settled, or the other two are exceeded. */
#define LONGEST_NS		800000000
#define CROWDED			1.015
#define SETTLED_RATIO		1.015
/* The parts that a pair's interval comes from need a round each. */
#define MIN_ROUNDS		7
#define MAX_ROUNDS		32768
/* So a batch lasts 12 to 25 us by default. At 100 us, a busy host can interrupt most. */
#define BATCHES_IN_TIME		8192
#define MAX_CALLS		(1ULL << 30)
#define BATCH_OVERHEADS		20
#define ROUNDS_PER_BASELINE	16
#define BASELINE_BATCHES	3
#define CONTROL_CALLS		256
/* The control takes as long as the functions do, but after a slow one only this share of the time. */
#define CONTROL_DIVISOR		16
/* For an estimate, the clock is taken again between batches this often. */
#define CLOCK_AGE_NS		2000000
/* A batch fails where the thread moves to another kind of core, or the counters are reset. */
#define MAX_FAILURES		50
/* Other threads are flagged if they took this share of the function's CPU time. */
#define OTHERS_SHARE		0.01

/* A batch's figures are numbered as the plan's counters are. The time takes a clock's place. */
#define ELAPSED_NS REF_CYCLES

_Static_assert(sizeof(struct cpuclk_bench_options) == 64, "callers have compiled this size in");
_Static_assert(sizeof(struct cpuclk_bench_result) == 384, "callers have compiled this size in");
_Static_assert(sizeof(struct cpuclk_ratio) == 96, "callers have compiled this size in");

/* By the calling convention of x86-64, a function of one argument ignores the second. */
typedef void (*function_t)(void *argument, size_t size);
#define with_size(function) ((function_t)(void (*)(void))(function))

struct call {
	function_t function;
	void *argument;
	size_t size;
	void (*loop)(function_t function, void *argument, size_t size, uint64_t calls);
};

enum { EMPTY, SHORTER, LONGER, BASELINES };

struct subject {
	struct call call;
	uint64_t calls;
	/* By the latest baselines, what a batch takes apart from the function. */
	double overhead[MAX_ITEMS];
	/* The cycles of each set of baselines, and of the rounds that were quiet. */
	double baselines[BASELINES][MAX_ROUNDS / ROUNDS_PER_BASELINE], quiet[MAX_ROUNDS];
	struct call_cost cost;
	double medians[MAX_ITEMS];	/* for one call */
	/* For each round: the whole batch's cycles, and any other figure less its overhead. */
	double figures[MAX_ITEMS][MAX_ROUNDS];
};

struct bench {
	uint64_t time_ns, longest_ns, warmup_ns, flags;
	/* How long the functions have run, and how far the control is behind them. */
	double own_ns, control_owed_ns;
	struct plan plan;
	struct cpuclk *clk;	/* of the present pass */
	size_t rounds, control_count;
	struct spikes control;
	struct interval ratio;
	/* Each batch of the control, and the latest of them after each round. */
	double control_cycles[MAX_ROUNDS], last_controls[MAX_ROUNDS], scratch[MAX_ROUNDS];
	int count;
	struct subject subjects[];
};

#define for_each_subject(subject, bench) \
	for (struct subject *subject = (bench)->subjects; subject < (bench)->subjects + (bench)->count; subject++)

/*
 * A call whose target has changed is mispredicted for dozens of turns, so each subject has a loop of
 * its own. Without the fence, the processor would start a call before the last had ended.
 */
#define DEFINE_LOOP(name) \
static __attribute__((aligned(64), noinline)) void name(function_t function, void *argument, size_t size, uint64_t calls) \
{ \
	__asm__ __volatile__("# " #name " must not be merged with its twins" : "+r"(function)); \
	while (calls--) { \
		function(argument, size); \
		rdpmc_fence(); \
	} \
}

DEFINE_LOOP(first_loop)
DEFINE_LOOP(second_loop)
DEFINE_LOOP(control_loop)

/*
 * An empty function is no baseline, since the first ten cycles or so of any other overlap its
 * call. Two chains are both longer than that, and the line through them gives the cost of no work.
 */
#define SHORT_CHAIN	32
#define LONG_CHAIN	128
#define DEFINE_CHAIN(name, length) \
static __attribute__((aligned(64))) void name(void *argument, size_t size __attribute__((unused))) \
{ \
	__asm__ __volatile__(".rept %c1\n add %0, %0\n .endr" : "+r"(argument) : "i"(length) : "cc"); \
}

DEFINE_CHAIN(no_chain, 0)
DEFINE_CHAIN(short_chain, SHORT_CHAIN)
DEFINE_CHAIN(long_chain, LONG_CHAIN)

static int try_batch(struct bench *bench, struct call call, uint64_t calls, uint64_t figures[MAX_ITEMS])
{
	struct cpuclk_result result;
	int error = cpuclk_begin(bench->clk);

	if (error)
		return error;
	call.loop(call.function, call.argument, call.size, calls);
	error = cpuclk_end(bench->clk, &result);
	if (error)
		return error;
	memcpy(figures, bench->clk->gains.counts, MAX_ITEMS * sizeof(*figures));
	figures[CYCLES] = result.cycles;
	figures[ELAPSED_NS] = result.elapsed_ns;
	bench->flags |= result.flags;
	return 0;
}

static int run_batch(struct bench *bench, struct call call, uint64_t calls, uint64_t figures[MAX_ITEMS])
{
	int error = -EAGAIN;

	for (int try = 0; try < MAX_FAILURES && error == -EAGAIN; try++)
		error = try_batch(bench, call, calls, figures);
	return error;
}

/* Two batches in a row must be long enough, as one may have been interrupted or have had an expensive call. */
static int choose_calls(struct bench *bench, struct subject *subject)
{
	uint64_t least_cycles = BATCH_OVERHEADS * (bench->clk->blank.overhead_cycles + bench->clk->last.resolution_cycles);
	uint64_t least_ns = (bench->longest_ns > bench->time_ns ? DEFAULT_TIME_NS : bench->time_ns) / BATCHES_IN_TIME;
	uint64_t figures[MAX_ITEMS];
	int long_enough = 0;

	for (subject->calls = 1; long_enough < 2 && subject->calls < MAX_CALLS;) {
		int error = run_batch(bench, subject->call, subject->calls, figures);

		if (error)
			return error;
		if (figures[CYCLES] > least_cycles && figures[ELAPSED_NS] > least_ns) {
			long_enough++;
		} else {
			long_enough = 0;
			subject->calls *= 2;
		}
	}
	bench->flags = 0;
	return 0;
}

/*
 * It must have the subject's loop, since one that has had only a single target is some cycles
 * faster. The first batches teach the processor the new one.
 */
static int run_baseline(struct bench *bench, const struct subject *subject, function_t chain, uint64_t figures[MAX_ITEMS])
{
	int error = 0;

	for (int batch = 0; batch < BASELINE_BATCHES && !error; batch++)
		error = run_batch(bench, (struct call){ .function = chain, .loop = subject->call.loop }, subject->calls, figures);
	return error;
}

static double overhead_from(double shorter, double longer)
{
	return shorter - (longer - shorter) * SHORT_CHAIN / (LONG_CHAIN - SHORT_CHAIN);
}

/* Events other than cycles do not overlap the call. */
static int run_baselines(struct bench *bench, struct subject *subject, uint64_t set)
{
	static const function_t chains[BASELINES] = { no_chain, short_chain, long_chain };
	uint64_t figures[BASELINES][MAX_ITEMS];

	for (int i = 0; i < BASELINES; i++) {
		int error = run_baseline(bench, subject, chains[i], figures[i]);

		if (error)
			return error;
		subject->baselines[i][bench->rounds / ROUNDS_PER_BASELINE] = figures[i][CYCLES];
	}
	for_each_item(figure, set)
		subject->overhead[figure] = figure >= CLOCK_EVENTS && figure != bench->plan.ipc_cycles ? figures[EMPTY][figure] :
					    overhead_from(figures[SHORTER][figure], figures[LONGER][figure]);
	return 0;
}

static int take_turn(struct bench *bench, struct subject *subject, uint64_t set)
{
	uint64_t figures[MAX_ITEMS];
	size_t round = bench->rounds;
	int error = run_batch(bench, subject->call, subject->calls, figures);

	if (error)
		return error;
	for_each_item(figure, set)
		subject->figures[figure][round] = figures[figure] - (figure == CYCLES ? 0 : subject->overhead[figure]);
	bench->own_ns += figures[ELAPSED_NS];
	bench->control_owed_ns += (double)MIN(figures[ELAPSED_NS], bench->time_ns / CONTROL_DIVISOR) / bench->count;
	return 0;
}

/* Where CPU time is counted in ticks, so short a batch cannot be measured. */
static int run_control(struct bench *bench)
{
	uint64_t figures[MAX_ITEMS];

	while (bench->control_owed_ns > 0 && bench->control_count < MAX_ROUNDS && !bench->clk->last.resolution_cycles) {
		int error = run_batch(bench, (struct call){ .function = long_chain, .loop = control_loop }, CONTROL_CALLS, figures);

		if (error)
			return error;
		bench->control_cycles[bench->control_count++] = figures[CYCLES];
		bench->control_owed_ns -= figures[ELAPSED_NS];
	}
	bench->last_controls[bench->rounds - 1] = bench->control_count ? bench->control_cycles[bench->control_count - 1] : 0;
	return 0;
}

/* The parity of the round's bits gives a pair an order that is balanced over any stretch. */
static int run_round(struct bench *bench, uint64_t set)
{
	int error = 0;

	for_each_subject(subject, bench)
		if (!(bench->rounds % ROUNDS_PER_BASELINE))
			error = error ?: run_baselines(bench, subject, set);
	for (int i = 0; i < bench->count; i++)
		error = error ?: take_turn(bench, &bench->subjects[(i + __builtin_parityl(bench->rounds)) % bench->count], set);
	bench->rounds++;
	return error ?: set & ITEM(CYCLES) ? run_control(bench) : 0;
}

static double median_of(struct bench *bench, const double *figures)
{
	return summarize(memcpy(bench->scratch, figures, bench->rounds * sizeof(*figures)), bench->rounds).median;
}

static double baseline_of(struct bench *bench, struct subject *subject, int which)
{
	return lower_quartile((struct batches){ subject->baselines[which], howmany(bench->rounds, ROUNDS_PER_BASELINE) }, bench->scratch);
}

/* The control was slower for most of the time than it can be, so a sibling thread has been busy. */
static bool was_crowded(struct bench *bench)
{
	sort_ascending(memcpy(bench->scratch, bench->control_cycles, bench->control_count * sizeof(double)), bench->control_count);
	return bench->control.median > CROWDED * bench->scratch[bench->control_count / 50];
}

/* Returns whether more time would help. */
static bool judge_cycles(struct bench *bench)
{
	bool unsettled = false, skips = true;

	bench->control = find_spikes((struct batches){ bench->control_cycles, bench->control_count }, bench->scratch);
	for_each_subject(subject, bench)
		skips &= can_skip_batches((struct batches){ subject->figures[CYCLES], bench->rounds }, &bench->control, bench->scratch);
	for_each_subject(subject, bench) {
		subject->cost = (struct call_cost){
			.batches = { subject->figures[CYCLES], bench->rounds },
			.calls = subject->calls,
			.overhead = overhead_from(baseline_of(bench, subject, SHORTER), baseline_of(bench, subject, LONGER)),
			.empty = baseline_of(bench, subject, EMPTY),
		};
		judge_cost(&subject->cost, &bench->control, bench->scratch);
		if (skips)
			judge_again(&subject->cost, keep_quiet(subject->cost.batches, bench->last_controls, subject->quiet, bench->scratch),
				    &bench->control, bench->scratch);
		subject->medians[CYCLES] = subject->cost.median.value;
		unsettled |= subject->cost.unsettled || (skips && was_crowded(bench));
	}
	if (bench->count > 1) {
		bench->ratio = judge_ratio(&bench->subjects[0].cost, &bench->subjects[1].cost, &bench->control);
		unsettled |= bench->ratio.high > SETTLED_RATIO * bench->ratio.low;
	}
	return unsettled;
}

/* Fills in the figures in @set. */
static int run_rounds(struct bench *bench, uint64_t set)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), time_ns = bench->time_ns / 2;
	int error = 0;

	bench->rounds = 0;
	do {
		time_ns *= 2;
		while (!error && (bench->rounds < MIN_ROUNDS ||
				  (bench->rounds < MAX_ROUNDS && clock_ns(CLOCK_MONOTONIC) - start_ns < time_ns)))
			error = run_round(bench, set);
	} while (!error && set & ITEM(CYCLES) && judge_cycles(bench) && 2 * time_ns <= bench->longest_ns);
	for_each_subject(subject, bench)
		for_each_item(figure, set & ~ITEM(CYCLES))
			subject->medians[figure] = MAX(median_of(bench, subject->figures[figure]) / subject->calls, 0);
	return error;
}

/* Calls it once at least, and for so long. Returns how the last calls, by the TSC, compare. */
static struct spikes call_singly(struct bench *bench, const struct subject *subject, uint64_t time_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	size_t calls = 0;

	do {
		uint64_t start = cpuclk_tsc();

		subject->call.function(subject->call.argument, subject->call.size);
		bench->control_cycles[calls++ % MAX_ROUNDS] = cpuclk_tsc() - start;
	} while (clock_ns(CLOCK_MONOTONIC) - start_ns < time_ns);
	return find_spikes((struct batches){ bench->control_cycles, MIN(calls, MAX_ROUNDS) }, bench->scratch);
}

/* The CPU time of the process's other threads. */
static int64_t others_ns(void)
{
	return -clock_ns(CLOCK_THREAD_CPUTIME_ID) + clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* This grows with every child that is reaped. */
static long children_faults(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_CHILDREN, &usage) ? 0 : usage.ru_minflt;
}

static int count_cycles(struct bench *bench, uint64_t set)
{
	int error = open_calibrate(bench->clk);
	int64_t others_before;
	long faults_before;

	for_each_subject(subject, bench) {
		call_singly(bench, subject, bench->warmup_ns);
		error = error ?: choose_calls(bench, subject);
	}
	others_before = others_ns();
	faults_before = children_faults();
	error = error ?: run_rounds(bench, set | ITEM(CYCLES) | ITEM(ELAPSED_NS));
	if (others_ns() - others_before > OTHERS_SHARE * bench->own_ns)
		bench->flags |= CPUCLK_INCOMPLETE | CPUCLK_OTHER_THREADS;
	if (children_faults() != faults_before)
		bench->flags |= CPUCLK_INCOMPLETE;
	for_each_subject(subject, bench) {
		/* Expensive calls that come in every batch show only one by one. */
		struct spikes calls = subject->calls > 1 && !error ?
				      call_singly(bench, subject, MIN(bench->time_ns, DEFAULT_WARMUP_NS)) : (struct spikes){};

		if (subject->cost.uneven || is_uneven(&calls, &bench->control))
			bench->flags |= CPUCLK_UNEVEN;
		if (subject->cost.below_floor)
			bench->flags |= CPUCLK_BELOW_FLOOR;
	}
	return error;
}

/* The first pass gives the cycles and the time. */
static int run_pass(struct bench *bench, int pass)
{
	uint64_t set = bench->plan.passes[pass] & ~ALL_CLOCKS;
	struct refusal unused;
	int error = handle_open(&bench->clk, &bench->plan, pass, true, &unused);

	if (error)
		return error;
	error = pass ? run_rounds(bench, set) : count_cycles(bench, set);
	cpuclk_close(bench->clk);
	return error;
}

/* Sets @result unless it fails. The caller frees that. */
static int measure(const struct call *calls, int count, const struct cpuclk_bench_options *options, struct bench **result)
{
	static const struct cpuclk_bench_options defaults;
	struct bench *bench;
	int error;

	options = options ?: &defaults;
	if (!calls[0].function || !calls[count - 1].function || options->method >= METHODS || (count > 1 && options->events) ||
	    memcmp(options->reserved, defaults.reserved, sizeof(defaults.reserved)))
		return -EINVAL;
	bench = calloc(1, sizeof(*bench) + count * sizeof(*bench->subjects));
	if (!bench)
		return -ENOMEM;
	for (; bench->count < count; bench->count++)
		bench->subjects[bench->count].call = calls[bench->count];
	bench->time_ns = options->time_ns ?: count > 1 ? DEFAULT_PAIR_NS : DEFAULT_TIME_NS;
	bench->longest_ns = options->time_ns ?: LONGEST_NS;
	bench->warmup_ns = options->warmup_ns ?: DEFAULT_WARMUP_NS;
	bench->plan.target = TARGET_THREAD;
	bench->plan.clock_age_ns = CLOCK_AGE_NS;
	error = open_plan(&bench->plan, 0, options->method, options->events);
	if (!error && count == 1)
		plan_add_ipc(&bench->plan);
	for (int pass = 0; pass < bench->plan.pass_count && !error; pass++)
		error = run_pass(bench, pass);
	plan_close(&bench->plan);
	if (error)
		free(bench);
	else
		*result = bench;
	return error;
}

static void give_result(const struct bench *bench, struct cpuclk_bench_result *result)
{
	const struct call_cost *cost = &bench->subjects->cost;
	const double *medians = bench->subjects->medians;
	const struct plan *plan = &bench->plan;

	*result = (struct cpuclk_bench_result){
		.cycles_mean = cost->mean.value,
		.cycles_mean_low = cost->mean.low,
		.cycles_mean_high = cost->mean.high,
		.cycles = cost->median.value,
		.cycles_low = cost->median.low,
		.cycles_high = cost->median.high,
		.ns = medians[ELAPSED_NS],
		.method = plan->choice.method,
		.flags = bench->flags,
		.batches = cost->batches.count,
		.calls = cost->calls,
		.passes = plan->pass_count,
	};
	if (plan->ipc_instructions && medians[plan->ipc_cycles] > 0)
		result->instructions_per_cycle = medians[plan->ipc_instructions] / medians[plan->ipc_cycles];
	for (int event = 0; event < plan->event_count; event++)
		result->events[event] = medians[plan->event_counter[event]];
}

int bench_sized(function_t function, void *argument, size_t size, const struct cpuclk_bench_options *options,
		struct cpuclk_bench_result *result)
{
	struct bench *bench;
	int error = result ? measure(&(struct call){ function, argument, size, first_loop }, 1, options, &bench) : -EINVAL;

	if (error)
		return error;
	give_result(bench, result);
	free(bench);
	return 0;
}

int cpuclk_bench(void (*function)(void *), void *argument, const struct cpuclk_bench_options *options,
		 struct cpuclk_bench_result *result)
{
	return bench_sized(with_size(function), argument, 0, options, result);
}

int cpuclk_bench_pair(void (*a)(void *), void *a_argument, void (*b)(void *), void *b_argument,
		      const struct cpuclk_bench_options *options, struct cpuclk_ratio *ratio)
{
	const struct call calls[] = { { with_size(a), a_argument, 0, first_loop }, { with_size(b), b_argument, 0, second_loop } };
	struct bench *bench;
	int error = ratio ? measure(calls, 2, options, &bench) : -EINVAL;

	if (error)
		return error;
	*ratio = (struct cpuclk_ratio){
		.ratio = bench->ratio.value, .ratio_low = bench->ratio.low, .ratio_high = bench->ratio.high,
		.flags = bench->flags, .method = bench->plan.choice.method,
	};
	free(bench);
	return 0;
}
