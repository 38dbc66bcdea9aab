// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ledger under seeded random sequences of work, sleep, writes and resets.
 * Above all: neither total is ever further from the truth than was declared.
 */
#include <linux/prandom.h>

#include "cpu.h"

#ifndef SEEDS
#define SEEDS	300
#endif
#define STEPS	200
#define TOP_MHZ	5400

enum {
	WRITES = BIT(0),	/* that are seen */
	RESETS = BIT(1),	/* hidden zeroings of both counters, and overflows */
	WAKES = BIT(2),		/* most wakes zero the counters */
	HALTS = BIT(3),		/* the counters stand still in some of the busy time */
	JUNK = BIT(4),		/* hidden writes of any value, and wrong idle times */
};

struct run {
	struct kunit *test;
	struct cpu *cpu;
	struct rnd_state random;
	unsigned int seed, mischief;
	/* As they were when the ledger last took a reading. */
	struct cpuclk_pair total, estimated, declared, truth;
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

/* Each stretch is checked by itself, so that no other's declaration can cover for it. */
static void check(struct run *run)
{
	const struct cpuclk_ledger *ledger = &run->cpu->ledger;
	struct cpuclk_pair gain = cpuclk_pair_since(&ledger->total, &run->total);
	struct cpuclk_pair truth = cpuclk_pair_since(&run->cpu->truth, &run->truth);
	struct cpuclk_pair paid = cpuclk_pair_since(&ledger->estimated, &run->estimated);
	struct cpuclk_pair now = declared(run->cpu);
	struct cpuclk_pair doubt = cpuclk_pair_since(&now, &run->declared);
	u64 elapsed = run->cpu->reading.tsc - run->tsc, slack = 4 * TICKS_PER_US;

	if (run->mischief & JUNK) {
		/* Junk can look like a TSC that was set back. */
		elapsed += MAX_SETBACK_MS * MPERF_KHZ;
	} else {
		CHECK(run, cpuclk_distance(gain.aperf, truth.aperf) <= doubt.aperf);
		CHECK(run, cpuclk_distance(gain.mperf, truth.mperf) <= doubt.mperf);
	}
	/* Unsigned, so a fall fails these too. An empty gap is booked as 1. */
	CHECK(run, gain.mperf <= elapsed + elapsed / 16 + slack + 1);
	CHECK(run, gain.aperf <= 5 * (elapsed + elapsed / 16 + 2 * slack));
	CHECK(run, paid.aperf <= gain.aperf && paid.mperf <= gain.mperf);
	/* Nothing stays owed that these gains could have paid. */
	CHECK(run, !ledger->owed.aperf || paid.aperf == gain.aperf);
	CHECK(run, !ledger->owed.mperf || paid.mperf == gain.mperf);

	run->total = ledger->total;
	run->estimated = ledger->estimated;
	run->declared = now;
	run->truth = run->cpu->truth;
	run->tsc = run->cpu->reading.tsc;
}

static void take_sample(struct run *run)
{
	if (!sample(run->cpu))
		run->guessed += declared(run->cpu).mperf - run->declared.mperf;
	check(run);
}

/* By the quickest way that takes it, or by a full sample. A step pays nothing that is owed. */
static void take_reading(struct run *run)
{
	struct cpu *cpu = run->cpu;
	bool owes = cpu->ledger.owed.aperf | cpu->ledger.owed.mperf;

	if (below(run, 2) && ((!owes && step(cpu)) || advance(cpu)))
		check(run);
	else
		take_sample(run);
}

static bool happens(struct run *run, unsigned int mischief, u32 one_in)
{
	return (run->mischief & mischief) && !below(run, one_in);
}

static void seen_write(struct run *run)
{
	struct cpu *cpu = run->cpu;
	bool aperf = below(run, 2), overflows = happens(run, RESETS, 4);
	u64 value = overflows ? -1ULL - below(run, 2) * OLD : below(run, 2) * any_value(run);

	take_sample(run);
	work(cpu, 1);
	if (happens(run, HALTS, 16))
		pass(cpu, below(run, 40), below(run, 2), false);
	*(aperf ? &cpu->reading.raw.aperf : &cpu->reading.raw.mperf) = value;
	if (value == U64_MAX)
		zero(cpu);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, aperf ? CPUCLK_APERF : CPUCLK_MPERF,
			     value);
	check(run);
	if (overflows && value != U64_MAX) {
		work(cpu, any_time(run));
		zero(cpu);
	}
}

/* As in fast sampling, with a reading on either side. The CPU runs for a moment after the first. */
static void sleep_with_reset(struct run *run)
{
	take_reading(run);
	pass(run->cpu, below(run, 3), true, true);
	rest(run->cpu, any_time(run));
	if (below(run, 16))
		zero(run->cpu);
	pass(run->cpu, 1 + below(run, 1 << below(run, 10)), true, true);
	take_reading(run);
}

static void take_turn(struct run *run)
{
	struct cpu *cpu = run->cpu;

	cpu->mhz = 400 + below(run, TOP_MHZ - 400);
	pass(cpu, any_time(run), true, happens(run, JUNK, 4));
	if (happens(run, HALTS, 2))
		stall(cpu, any_time(run) / 16);
	if (run->mischief & WAKES)
		sleep_with_reset(run);
	else
		pass(cpu, below(run, 2) * any_time(run), false, !happens(run, JUNK, 4));

	while (happens(run, RESETS, 3)) {
		/* Only after this much work is a loss too large to pass as a halt. */
		if (!(run->mischief & HALTS))
			work(cpu, 200 * MS);
		zero(cpu);
		work(cpu, below(run, 2) * any_time(run));
	}
	if (happens(run, JUNK, 4))
		*(below(run, 2) ? &cpu->reading.raw.aperf : &cpu->reading.raw.mperf) =
			below(run, 2) ? any_value(run) : -any_value(run);

	if (happens(run, WRITES, 4))
		seen_write(run);
	else if (below(run, 4))
		take_reading(run);
}

/* What is declared rests on the highest clock that the CPU has shown, and on a first fall. */
static void start(struct run *run)
{
	run->cpu->mhz = TOP_MHZ;
	work(run->cpu, 20);
	take_sample(run);
	if (run->mischief & WAKES) {
		zero(run->cpu);
		take_sample(run);
	}
}

static void run_seeds(struct kunit *test, unsigned int mischief)
{
	unsigned int seed, i;

	for (seed = 1; seed <= SEEDS; seed++) {
		struct run run = { test, new_cpu(test, seed % 2 * OLD), .seed = seed,
				   .mischief = mischief, .tsc = OLD };
		const struct cpuclk_ledger *ledger = &run.cpu->ledger;

		prandom_seed_state(&run.random, seed);
		start(&run);
		for (i = 0; i < STEPS; i++)
			take_turn(&run);
		CHECK(&run, !mischief == !(ledger->estimated.aperf | ledger->estimated.mperf));
		/* The kernel's view is exact here, so MPERF's estimates are too. */
		if (!(mischief & (JUNK | HALTS | WAKES)))
			CHECK(&run, cpuclk_distance(run.total.mperf, run.truth.mperf) <=
				    2 * STEPS + run.guessed);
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

static void zeroings_overflows_and_writes_amid_halts(struct kunit *test)
{
	run_seeds(test, WRITES | RESETS | HALTS);
}

static void resets_at_most_wakes(struct kunit *test)
{
	run_seeds(test, WAKES);
	run_seeds(test, WAKES | WRITES | RESETS | HALTS);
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
	KUNIT_CASE(zeroings_overflows_and_writes_amid_halts),
	KUNIT_CASE(resets_at_most_wakes),
	KUNIT_CASE(hidden_junk_and_wrong_hints_make_no_fall_or_leap),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_ledger_random", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Random tests of cpuclk's ledger");
MODULE_LICENSE("GPL");
