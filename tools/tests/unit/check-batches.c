// SPDX-License-Identifier: GPL-2.0-only
/* What the library makes of made-up batches of 500 calls. */
#include <math.h>

#include "check.h"
#include "lib/system/batches.h"

#define BATCHES		1000
#define CALLS		500
#define OVERHEAD	(2000 + 17 * CALLS)
#define TRIALS		200

static double values[3][BATCHES], scratch[BATCHES];

static struct machine {
	/* The cycles between ticks and of one; and how far the speed wanders from one batch to the next. */
	double tick_gap, tick, walk;
	double speed;
} machine;

struct function {
	double usual, rare;
	int period;	/* in batches */
};

static double interrupted(double cycles)
{
	cycles *= machine.speed * (1 + 0.01 * (drand48() - 0.5));
	return cycles + (machine.tick ? floor(cycles / machine.tick_gap + drand48()) * machine.tick : 0);
}

static double true_mean(struct function f)
{
	return f.usual + (f.period ? f.rare / f.period / CALLS : 0);
}

/* Both take turns with the control. The first is also held up once, for @steal cycles. */
static struct interval measure(struct function a, struct function b, double steal, struct call_cost costs[2])
{
	struct spikes control;
	int phase = below(1000);

	for (int i = 0; i < BATCHES; i++) {
		machine.speed *= 1 + machine.walk * (drand48() - 0.5);
		for (int side = 0; side < 2; side++) {
			struct function f = side ? b : a;

			values[side][i] = interrupted(OVERHEAD + fmax(f.usual, 10) * CALLS + (f.period && !((i + phase) % f.period) ? f.rare : 0));
		}
		values[2][i] = interrupted(60000);
	}
	values[0][below(BATCHES)] += steal;
	control = find_spikes((struct batches){ values[2], BATCHES }, scratch);
	for (int side = 0; side < 2; side++) {
		costs[side] = (struct call_cost){ { values[side], BATCHES }, CALLS, OVERHEAD, .empty = OVERHEAD + 10 * CALLS };
		judge_cost(&costs[side], &control, scratch);
	}
	return judge_ratio(&costs[0], &costs[1], &control);
}

static void check_mean(const char *name, struct function f, double steal, double tolerance, bool uneven)
{
	struct call_cost costs[2];
	int covered = 0;

	story = name;
	for (int trial = 0; trial < TRIALS / 10; trial++) {
		machine = (struct machine){ .tick_gap = 2e6, .tick = 1e5, .speed = 1 };
		measure(f, f, steal, costs);
		CHECK(fabs(costs->mean.value / true_mean(f) - 1) < tolerance);
		CHECK(costs->uneven == uneven && !costs->below_floor);
		CHECK(!uneven || fabs(costs->median.value / f.usual - 1) < 0.02);
		CHECK(!steal || costs->unsettled);
		covered += costs->mean.low <= true_mean(f) && true_mean(f) <= costs->mean.high;
	}
	CHECK(covered == TRIALS / 10);
}

static bool are_apart(struct interval a, struct interval b)
{
	return a.low > b.high || b.low > a.high;
}

static void check_rates(void)
{
	int apart = 0, medians_apart = 0, false_alarms = 0, found = 0;
	struct call_cost first[2], second[2];
	struct interval ratio;

	for (int trial = 0; trial < TRIALS; trial++) {
		machine = (struct machine){ .tick_gap = 2e6, .tick = 1e5, .walk = 0.01, .speed = 1 };
		ratio = measure((struct function){ .usual = 100 }, (struct function){ .usual = 100 }, 0, first);
		false_alarms += ratio.low > 1 || ratio.high < 1;
		found += measure((struct function){ .usual = 100 }, (struct function){ .usual = 102 }, 0, second).low > 1;
		apart += are_apart(first->mean, second->mean);
		medians_apart += are_apart(first->median, second->median);
	}
	CHECK(apart <= TRIALS * 0.05 && medians_apart <= TRIALS * 0.05);
	CHECK(false_alarms <= TRIALS * 0.05 && found >= TRIALS * 0.9);
}

static void check_quiet(void)
{
	static double kept[BATCHES];
	struct batches all = { values[0], BATCHES }, quiet;
	struct spikes control;

	for (int i = 0; i < BATCHES; i++) {
		bool is_busy = i % 20 >= 6;

		values[0][i] = 50000 * (is_busy ? 1.1 + drand48() : 1);
		values[2][i] = 60000 * (is_busy ? 1.03 + 0.1 * drand48() : 1 + 0.01 * drand48()) + (i % 100 ? 0 : 1e5);
	}
	control = find_spikes((struct batches){ values[2], BATCHES }, scratch);
	CHECK(can_skip_batches(all, &control, scratch));
	quiet = keep_quiet(all, values[2], kept, scratch);
	CHECK(quiet.count > BATCHES / 5 && find_spikes(quiet, scratch).total == 50000.0 * quiet.count);
	for (int i = 0; i < BATCHES; i += 30)
		values[0][i] = 2e6;
	CHECK(!can_skip_batches(all, &control, scratch));
}

/* The control has met no interruption, and the function has @count spikes that add @share to its time. */
static struct call_cost with_spikes(int count, double share)
{
	struct call_cost cost = { .batches = { values[0], BATCHES }, .calls = CALLS };
	struct spikes control;

	for (int i = 0; i < BATCHES; i++) {
		values[0][i] = 1000 * CALLS * (1 + (i % (BATCHES / count) ? 0 : share * BATCHES / count));
		values[2][i] = 1000 * CALLS;
	}
	control = find_spikes((struct batches){ values[2], BATCHES }, scratch);
	judge_cost(&cost, &control, scratch);
	return cost;
}

static void check_few_spikes(void)
{
	struct call_cost cost = with_spikes(4, 0.02);

	CHECK(cost.mean.value == 1000 && cost.mean.high > 1020 && cost.unsettled);
	cost = with_spikes(20, 0.02);
	CHECK(fabs(cost.mean.value - 1020) < 0.1 && !cost.unsettled);
	CHECK(fabs(with_spikes(4, 0.2).mean.value - 1200) < 0.1);
}

int main(void)
{
	struct call_cost costs[2];
	struct interval ratio;

	seed_cases();
	check_mean("ticks take 5%", (struct function){ .usual = 100 }, 0, 0.005, false);
	check_mean("every batch meets ticks", (struct function){ .usual = 50000 }, 0, 0.03, false);
	check_mean("the host takes the CPU once", (struct function){ .usual = 100 }, 3e7, 0.005, false);
	check_mean("rare calls cost most", (struct function){ 36, 2e6, 32 }, 0, 0.05, true);

	story = "too short to tell";
	ratio = measure((struct function){ .usual = 8 }, (struct function){ .usual = 20 }, 0, costs);
	CHECK(costs->below_floor && costs->mean.value >= 8 && costs->mean.value < 15 && !costs->mean.low && costs->median.value >= 8);
	CHECK(!costs[1].below_floor && ratio.low > 1 && isinf(ratio.high));

	story = "a pair compares means";
	ratio = measure((struct function){ .usual = 100 }, (struct function){ 50, 1e6, 20 }, 0, costs);
	CHECK(ratio.low < 1.5 && ratio.high > 1.5 && ratio.low > 1.2);

	story = "a sibling thread that is mostly busy";
	check_quiet();
	story = "few spikes, which may all be interruptions";
	check_few_spikes();
	story = "a speed that wanders";
	check_rates();
	return 0;
}
