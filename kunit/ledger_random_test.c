// SPDX-License-Identifier: GPL-2.0-only
/* The ledger under seeded random sequences of work, sleep, writes and resets. */
#include <linux/prandom.h>

#include "cpu.h"

#define SEEDS	300
#define STEPS	200

enum { WRITES = BIT(0), RESETS = BIT(1), JUNK = BIT(2) };

struct run {
	struct kunit *test;
	struct cpu *cpu;
	struct rnd_state random;
	unsigned int seed;
	/* As they were when the ledger last took a reading. */
	struct cpuclk_pair total, estimated, truth;
	u64 tsc;
	u64 guessed;	/* of MPERF, declared at wakes that were only taken for resets */
};

static u32 below(struct run *run, u32 limit)
{
	return prandom_u32_state(&run->random) % limit;
}

static u64 any_value(struct run *run)
{
	return ((u64)below(run, U32_MAX) << 32 | below(run, U32_MAX)) >> (1 + below(run, 63));
}

/* From 20 us, which is above the ledger's slack, to 0.3 s. */
static u64 any_time(struct run *run)
{
	return 20 + below(run, 10 << below(run, 16));
}

static void require(struct run *run, bool holds, const char *what)
{
	KUNIT_ASSERT_TRUE_MSG(run->test, holds, "%s, with seed %u", what, run->seed);
}

#define CHECK(run, condition)	require(run, condition, #condition)

/* With @honest, nothing has changed the counters but to zero them, or in plain sight. */
static void check(struct run *run, bool honest)
{
	const struct cpuclk_ledger *ledger = &run->cpu->ledger;
	const struct cpuclk_pair *truth = &run->cpu->truth;
	u64 elapsed = run->cpu->reading.tsc - run->tsc, slack = 4 * TICKS_PER_US;
	u64 aperf = ledger->total.aperf - run->total.aperf;
	u64 mperf = ledger->total.mperf - run->total.mperf;

	/* Junk can look like a TSC that was set back. */
	if (!honest)
		elapsed += MAX_SETBACK_MS * MPERF_KHZ;
	/* Unsigned, so a fall fails these too. */
	CHECK(run, mperf <= elapsed + elapsed / 16 + slack);
	CHECK(run, aperf <= 5 * (elapsed + elapsed / 16 + 2 * slack));
	CHECK(run, ledger->estimated.aperf - run->estimated.aperf <= aperf);
	CHECK(run, ledger->estimated.mperf - run->estimated.mperf <= mperf);
	if (honest && ledger->estimated.aperf == run->estimated.aperf)
		CHECK(run, aperf == truth->aperf - run->truth.aperf);
	if (honest && ledger->estimated.mperf == run->estimated.mperf)
		CHECK(run, mperf == truth->mperf - run->truth.mperf);

	run->total = ledger->total;
	run->estimated = ledger->estimated;
	run->truth = *truth;
	run->tsc = run->cpu->reading.tsc;
}

static void take_sample(struct run *run)
{
	if (!sample(run->cpu))
		run->guessed += run->cpu->ledger.estimated.mperf - run->estimated.mperf;
}

static void seen_write(struct run *run, bool honest)
{
	struct cpu *cpu = run->cpu;
	bool aperf = below(run, 2);
	u64 value = any_value(run);

	take_sample(run);
	check(run, honest);
	work(cpu, 1);
	*(aperf ? &cpu->reading.raw.aperf : &cpu->reading.raw.mperf) = value;
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, aperf ? CPUCLK_APERF : CPUCLK_MPERF,
			     value);
	check(run, honest);
}

static void take_turn(struct run *run, unsigned int mischief)
{
	struct cpu *cpu = run->cpu;
	bool honest = !(mischief & JUNK);

	cpu->mhz = 400 + below(run, 5000);
	pass(cpu, any_time(run), true, !honest && !below(run, 4));
	pass(cpu, below(run, 2) * any_time(run), false, honest || below(run, 4));

	if ((mischief & RESETS) && !below(run, 4)) {
		/* A loss that halts could explain, a sixteenth of a stretch, cannot be seen. */
		work(cpu, 200 * MS);
		zero(cpu);
		work(cpu, below(run, 2) * any_time(run));
	}
	if ((mischief & JUNK) && !below(run, 4))
		*(below(run, 2) ? &cpu->reading.raw.aperf : &cpu->reading.raw.mperf) =
			below(run, 2) ? any_value(run) : -any_value(run);

	if ((mischief & WRITES) && !below(run, 4)) {
		seen_write(run, honest);
	} else if (below(run, 4)) {
		if (below(run, 2) || !(step(cpu) || advance(cpu)))
			take_sample(run);
		check(run, honest);
	}
}

static void run_seeds(struct kunit *test, unsigned int mischief)
{
	unsigned int seed, i;

	for (seed = 1; seed <= SEEDS; seed++) {
		struct run run = { test, new_cpu(test, seed % 2 * OLD), .seed = seed, .tsc = OLD };
		const struct cpuclk_ledger *ledger = &run.cpu->ledger;

		prandom_seed_state(&run.random, seed);
		for (i = 0; i < STEPS; i++)
			take_turn(&run, mischief);
		CHECK(&run, !mischief == !(ledger->estimated.aperf | ledger->estimated.mperf));
		/* The kernel's view is exact here, so MPERF's estimates are too. */
		if (!(mischief & JUNK))
			CHECK(&run, cpuclk_distance(run.total.mperf, run.truth.mperf) <=
				    STEPS + run.guessed);
	}
}

static void without_breaks_nothing_is_estimated(struct kunit *test)
{
	run_seeds(test, 0);
}

static void seen_writes(struct kunit *test)
{
	run_seeds(test, WRITES);
}

static void hidden_resets(struct kunit *test)
{
	run_seeds(test, RESETS);
}

static void seen_writes_and_hidden_resets(struct kunit *test)
{
	run_seeds(test, WRITES | RESETS);
}

static void hidden_junk_and_wrong_hints_make_no_fall_or_leap(struct kunit *test)
{
	run_seeds(test, WRITES | RESETS | JUNK);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(without_breaks_nothing_is_estimated),
	KUNIT_CASE(seen_writes),
	KUNIT_CASE(hidden_resets),
	KUNIT_CASE(seen_writes_and_hidden_resets),
	KUNIT_CASE(hidden_junk_and_wrong_hints_make_no_fall_or_leap),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_ledger_random", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Random tests of cpuclk's ledger");
MODULE_LICENSE("GPL");
