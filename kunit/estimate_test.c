// SPDX-License-Identifier: GPL-2.0-only
/* What the ledger books for counts that it could not read. */
#include "cpu.h"

static void reset_loses_only_the_gap_before_it(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 20 * MS);
	rest(cpu, 50 * MS);
	zero(cpu);
	work(cpu, 30 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
	expect_estimated(test, cpu, 60000000, 40000000);
	KUNIT_EXPECT_EQ(test, cpuclk_ledger_measured(&cpu->ledger).mperf, 80000000);
}

static void reset_during_idle_adds_nothing_but_is_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	rest(cpu, 5 * SECONDS);
	zero(cpu);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_estimated(test, cpu, 1, 1);
}

/* An interrupt runs for 300 us of a sleep, and a reset ends it. Returns the us declared. */
static u64 reset_after_an_interrupt(struct kunit *test, struct cpu *cpu)
{
	u64 before = declared(cpu).mperf;

	rest(cpu, 20 * MS);
	pass(cpu, 300, true, true);
	zero(cpu);
	pass(cpu, 10, true, true);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	return DIV_ROUND_UP(declared(cpu).mperf - before, TICKS_PER_US);
}

static void interrupts_before_a_reset_are_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	int i;

	/* However many there are, if as many sleeps pass without one. */
	for (i = 0; i < 50; i++) {
		KUNIT_EXPECT_EQ(test, reset_after_an_interrupt(test, cpu), MS + 4 - 10);
		work(cpu, 10 * MS);
		rest(cpu, 10 * MS);
		sample(cpu);
	}
	KUNIT_EXPECT_LE(test, cpu->truth.aperf - cpu->ledger.total.aperf, declared(cpu).aperf);
	KUNIT_EXPECT_LE(test, cpu->truth.mperf - cpu->ledger.total.mperf, declared(cpu).mperf);

	/* Where two sleeps in three end in one, it is soon taken for a part of the wake. */
	for (i = 1; i <= 30; i++) {
		u64 us = reset_after_an_interrupt(test, cpu);

		KUNIT_EXPECT_EQ(test, us, i < 14 ? MS + 4 - 10 : 4);
		work(cpu, 10 * MS);
		if (i % 2 == 0)
			rest(cpu, 10 * MS);
		sample(cpu);
	}
}

/* Each wake resets the counters, and runs for 100 us before the kernel calls the sleep over. */
static void slow_wakes_add_nothing(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	int i;

	for (i = 0; i < 100; i++) {
		rest(cpu, i % 2 ? 4 * MS : 200);
		zero(cpu);
		cpu->mhz = i % 2 ? 3000 : 2500;
		pass(cpu, 100, true, true);
		KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
		work(cpu, 3 * MS);
		KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	}
	/* A hundred gaps of nothing. Seven may have held up to 1 ms of sleep, the others 4 us. */
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.mperf, cpu->truth.mperf + 100);
	KUNIT_EXPECT_EQ(test, cpu->ledger.estimated.mperf / TICKS_PER_US,
			4 * 200 + 3 * (MS + 4 - 100) + 93 * 4 - 1);
}

static void work_between_a_reading_and_the_halt_is_booked(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 1);
	rest(cpu, 4 * MS);
	zero(cpu);
	pass(cpu, 100, true, true);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
}

/* A sleep that ends in @us of interrupts, and goes on. */
static unsigned int tick(struct cpu *cpu, u64 us, bool resets)
{
	rest(cpu, 4 * MS);
	if (resets)
		zero(cpu);
	pass(cpu, us, true, true);
	return advance(cpu) ? 0 : sample(cpu);
}

static void wake_that_hides_its_reset_is_expected_while_all_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	int i;

	for (i = 0; i < 10; i++)
		KUNIT_EXPECT_EQ(test, tick(cpu, 50 - i, true), CPUCLK_BOTH);
	KUNIT_EXPECT_EQ(test, tick(cpu, 100, true), 0);
	/* At a lower clock, only APERF falls. */
	cpu->mhz = 1000;
	KUNIT_EXPECT_EQ(test, tick(cpu, 200, true), CPUCLK_BOTH);
	/* Twelve gaps of nothing. */
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.mperf, cpu->truth.mperf + 12);

	work(cpu, 2 * MS);
	sample(cpu);
	tick(cpu, 10, false);
	KUNIT_EXPECT_EQ(test, tick(cpu, 10, true), CPUCLK_BOTH);
	tick(cpu, 10, false);
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.mperf, cpu->truth.mperf + 13);
}

/* A CPU at which 40 sleeps, with a little work after each, have ended in a reset. */
static struct cpu *cpu_that_resets_at_wakes(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	int i;

	for (i = 0; i < 40; i++) {
		tick(cpu, 10, true);
		work(cpu, 50);
		sample(cpu);
	}
	return cpu;
}

/* How many of 20 brief wakes that reset nothing are taken to have. */
static unsigned int guessed_wakes(struct cpu *cpu)
{
	unsigned int guessed = 0, i;

	for (i = 0; i < 20; i++) {
		u64 error = cpu->ledger.total.mperf - cpu->truth.mperf;

		tick(cpu, 10, false);
		guessed += cpu->ledger.total.mperf - cpu->truth.mperf != error;
	}
	return guessed;
}

static void expectation_of_resets_at_wakes_ends(struct kunit *test)
{
	struct cpu *cpu = cpu_that_resets_at_wakes(test);

	KUNIT_EXPECT_EQ(test, guessed_wakes(cpu), 9);

	cpu = cpu_that_resets_at_wakes(test);
	rest(cpu, 5 * SECONDS);
	pass(cpu, 10, true, true);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, guessed_wakes(cpu), 0);

	/* The counters hold more than this sleep had time for. */
	cpu = cpu_that_resets_at_wakes(test);
	rest(cpu, 20);
	pass(cpu, 10, true, true);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, guessed_wakes(cpu), 0);
}

static void wake_wrongly_taken_for_a_reset_errs_by_no_more_than_it_declares(struct kunit *test)
{
	struct cpu *cpu = cpu_that_resets_at_wakes(test);
	struct cpuclk_pair total = cpu->ledger.total, truth = cpu->truth;
	struct cpuclk_pair estimated = cpu->ledger.estimated;

	KUNIT_EXPECT_EQ(test, tick(cpu, 100, false), 0);
	total = cpuclk_pair_since(&cpu->ledger.total, &total);
	truth = cpuclk_pair_since(&cpu->truth, &truth);
	estimated = cpuclk_pair_since(&cpu->ledger.estimated, &estimated);
	/* The 60 us since the last real reset are counted twice. */
	expect_near(test, total.mperf - truth.mperf, 60 * TICKS_PER_US);
	KUNIT_EXPECT_LE(test, total.mperf - truth.mperf, estimated.mperf);
	KUNIT_EXPECT_LE(test, total.aperf - truth.aperf, estimated.aperf);
	KUNIT_EXPECT_LE(test, estimated.mperf, total.mperf);
}

static void resets_at_work_say_nothing_of_wakes(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	int i;

	for (i = 0; i < 20; i++) {
		zero(cpu);
		work(cpu, 100 - i);
		sample(cpu);
	}
	KUNIT_EXPECT_EQ(test, guessed_wakes(cpu), 0);
}

static void first_gap_of_all_follows_the_clock_after_it(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);

	work(cpu, 90 * MS);
	zero(cpu);
	work(cpu, 10 * MS);
	sample(cpu);
	expect_true_totals(test, cpu);
}

static void gap_is_sized_by_how_much_this_cpu_halts(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, MS);
	stall(cpu, 99 * MS);
	sample(cpu);
	work(cpu, MS);
	stall(cpu, 99 * MS);
	zero(cpu);
	sample(cpu);
	expect_estimated(test, cpu, 3000000, 2000000);
}

static void one_early_halt_does_not_shrink_a_gap(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);

	work(cpu, 10);
	stall(cpu, 10);
	sample(cpu);
	work(cpu, 50 * MS);
	zero(cpu);
	sample(cpu);
	expect_true_totals(test, cpu);
}

static void gap_without_idle_time_follows_the_last_load(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);
	int i;

	cpu->hint.idle_unseen = true;
	work(cpu, SECONDS);
	sample(cpu);
	/* In short stretches, the full load fades. */
	for (i = 0; i < 100; i++) {
		work(cpu, 5 * MS);
		rest(cpu, 15 * MS);
		KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	}
	work(cpu, 25 * MS);
	rest(cpu, 75 * MS);
	zero(cpu);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, (cpu->ledger.estimated.mperf + 1000) / TICKS_PER_US, 25 * MS);
}

static void gap_lies_between_the_clocks_on_either_side(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 200);
	cpu->mhz = 1000;
	work(cpu, 200);
	zero(cpu);
	work(cpu, 600);
	sample(cpu);
	expect_true_totals(test, cpu);
	/* The next gap starts from the new clock. */
	work(cpu, MS);
	zero(cpu);
	sample(cpu);
	expect_true_totals(test, cpu);
}

static void long_gap_leans_on_the_mean_clock(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->mhz = 1000;
	work(cpu, 10 * MS);
	sample(cpu);
	work(cpu, 12 * MS);
	cpu->mhz = 2000;
	work(cpu, 88 * MS);
	zero(cpu);
	sample(cpu);
	expect_true_totals(test, cpu);
}

static void tiny_counts_give_no_ratio(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	/* Counts of 0.1 us, between whose two reads 200 cycles have passed. */
	cpu->reading.raw.aperf += 500;
	cpu->reading.raw.mperf += 200;
	advance(cpu);
	work(cpu, MS);
	rest(cpu, 500);
	cpu->reading.raw = (struct cpuclk_pair) { 500, 200 };
	sample(cpu);
	expect_estimated(test, cpu, 2999700, 1999800);
}

static void counters_that_are_zeroed_in_turn_lose_nothing(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 500);
	cpu->reading.raw.mperf = 0;
	work(cpu, 20);
	cpu->reading.raw.aperf = 0;
	work(cpu, 480);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
	/* Nor does the delay enter the clock. */
	KUNIT_EXPECT_EQ(test, cpuclk_ledger_measured(&cpu->ledger).mperf, 20000000);
}

static void resets_in_every_stretch_leave_a_clock(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	int i;

	for (i = 0; i < 3; i++) {
		work(cpu, 500);
		zero(cpu);
		work(cpu, 500);
		KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	}
	KUNIT_EXPECT_EQ(test, cpuclk_ledger_measured(&cpu->ledger).mperf, 22000000);
}

static void write_that_is_seen_costs_only_its_moment(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 1);
	cpu->reading.raw.aperf += 100;
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_APERF, cpu->reading.raw.aperf);
	expect_estimated(test, cpu, 3000, 0);
	/* A value that overflows at once takes the other counter with it. */
	work(cpu, 1);
	zero(cpu);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_MPERF, U64_MAX);
	expect_estimated(test, cpu, 6000, 2000);
	expect_true_totals(test, cpu);
}

/* The other counter was zeroed 100 us before, and an SMI of 150 us follows the write. */
static void overflow_that_the_other_counter_outgrows(struct kunit *test)
{
	unsigned int written;

	for (written = CPUCLK_APERF; written <= CPUCLK_MPERF; written++) {
		struct cpu *cpu = new_cpu(test, 0);

		work(cpu, 100);
		KUNIT_EXPECT_TRUE(test, advance(cpu));
		zero(cpu);
		work(cpu, 150);
		cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, written, U64_MAX - 100);
		expect_estimated(test, cpu, 450000, 300000);
		expect_true_totals(test, cpu);
	}
}

/* A write to another source's counters, and then a value that is merely large. */
static void write_that_does_not_overflow_leaves_the_other_exact(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 1);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, 0, U64_MAX);
	expect_estimated(test, cpu, 0, 0);
	work(cpu, 1);
	cpu->reading.raw.aperf = U64_MAX - 1000000;
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_APERF, cpu->reading.raw.aperf);
	expect_estimated(test, cpu, 3000, 0);
}

static void halt_during_a_write_is_not_counted(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 1);
	stall(cpu, 9);
	cpu->reading.raw.mperf = 0;
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_MPERF, 0);
	expect_true_totals(test, cpu);
}

/* A write of a value that overflows at once, and so restarts both counters. */
static void write_overflow(struct cpu *cpu, u64 running_us, u64 halted_us)
{
	work(cpu, 10);
	advance(cpu);
	work(cpu, running_us);
	stall(cpu, halted_us);
	zero(cpu);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_APERF, U64_MAX);
}

static void halt_during_a_write_that_voids_both_shows_in_its_length(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	int i;

	/* Writes of uneven length show nothing. */
	for (i = 0; i < 20; i++)
		write_overflow(cpu, i % 2 ? 1 : 10, 0);
	for (i = 0; i < 20; i++)
		write_overflow(cpu, 1, 0);
	write_overflow(cpu, 1, 9);
	write_overflow(cpu, 150, 0);
	expect_true_totals(test, cpu);
}

static void write_that_is_only_reported_voids_the_stretch(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 10 * MS);
	cpu->reading.raw = (struct cpuclk_pair) { 1500000, 1000000 };
	cpu->hint.written = CPUCLK_BOTH;
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_estimated(test, cpu, 30000000, 20000000);
}

static void time_offline_is_read(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 2 * MS);
	stall(cpu, SECONDS);
	resume(cpu);
	expect_true_totals(test, cpu);
	expect_estimated(test, cpu, 0, 0);
}

static void loss_of_power_is_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, MS);
	stall(cpu, SECONDS);
	zero(cpu);
	cpu->reading.tsc = 0;
	work(cpu, 3 * MS);
	resume(cpu);
	expect_true_totals(test, cpu);
	expect_estimated(test, cpu, 3000000, 2000000);

	work(cpu, MS);
	stall(cpu, SECONDS);
	cpu->reading.raw = (struct cpuclk_pair) { 7 * OLD, 5 * OLD };
	resume(cpu);
	expect_true_totals(test, cpu);
	expect_estimated(test, cpu, 6000000, 4000000);
}

static void stuck_counter_is_marked_declared_and_no_reset(struct kunit *test)
{
	unsigned int stuck;

	for (stuck = CPUCLK_APERF; stuck <= CPUCLK_BOTH; stuck++) {
		struct cpu *cpu = warm_cpu(test, OLD);

		work(cpu, 98 * MS);
		cpu->stuck = stuck;
		work(cpu, 2 * MS);
		KUNIT_EXPECT_EQ(test, sample(cpu), 0);
		KUNIT_EXPECT_EQ(test, cpu->ledger.stuck, stuck);
		work(cpu, 100 * MS);
		KUNIT_EXPECT_EQ(test, sample(cpu), 0);
		KUNIT_EXPECT_FALSE(test, cpu->hint.was_reread);
		work(cpu, 90 * MS);
		cpu->stuck = 0;
		work(cpu, 10 * MS);
		KUNIT_EXPECT_FALSE(test, advance(cpu));
		KUNIT_EXPECT_EQ(test, sample(cpu), 0);
		KUNIT_EXPECT_EQ(test, cpu->ledger.stuck, 0);
		expect_true_totals(test, cpu);
		expect_estimated(test, cpu, stuck & CPUCLK_APERF ? 900000000 : 0,
				 stuck & CPUCLK_MPERF ? 600000000 : 0);
		KUNIT_EXPECT_EQ(test, cpuclk_ledger_measured(&cpu->ledger).mperf, 20000000);
	}
}

/* As where a perf event is read at every context switch. */
static void counter_that_stops_between_quick_readings_is_found(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 5);
	cpu->stuck = CPUCLK_APERF;
	work(cpu, 5);
	KUNIT_EXPECT_TRUE(test, advance(cpu));
	work(cpu, 2);
	KUNIT_EXPECT_FALSE(test, advance(cpu));
	sample(cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.stuck, CPUCLK_APERF);
	expect_estimated(test, cpu, 6000, 0);
}

static void counter_that_is_stuck_at_a_resume_recovers(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->stuck = CPUCLK_APERF;
	resume(cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.stuck, CPUCLK_APERF);
	cpu->stuck = 0;
	work(cpu, 10 * MS);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.stuck, 0);
}

static void slow_clock_is_not_stuck(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->mhz = 10;
	work(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	KUNIT_EXPECT_EQ(test, cpu->ledger.stuck, 0);
	work(cpu, 100 * MS);
	sample(cpu);
	KUNIT_EXPECT_FALSE(test, cpu->hint.was_reread);
	expect_estimated(test, cpu, 0, 0);
}

static void zeroing_that_passes_as_a_halt_is_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	write_zero(cpu);
	work(cpu, 5 * MS);
	zero(cpu);
	work(cpu, 95 * MS);
	KUNIT_EXPECT_TRUE(test, advance(cpu));
	/* Those 5 ms may have run at twice the clock. The write itself took 1 us. */
	expect_estimated(test, cpu, 5 * MS * 6000 + 3000, 5001 * TICKS_PER_US);
}

static void zeroing_on_an_isolated_cpu_is_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 0);

	work(cpu, 20 * SECONDS);
	zero(cpu);
	work(cpu, 80 * SECONDS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	expect_estimated(test, cpu, 20 * SECONDS * 6000 + 10 * MS * 3000,
			 20010 * MS * TICKS_PER_US);
}

static void sleep_that_the_kernel_cannot_see_is_not_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 0);

	cpu->hint.idle_unseen = true;
	work(cpu, MS);
	rest(cpu, 99 * MS);
	sample(cpu);
	expect_estimated(test, cpu, 0, 0);
}

/* The gap is booked at 500 MHz, and may have run at 3 GHz. */
static void doubt_beyond_a_gain_is_declared_with_later_gains(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->mhz = 500;
	work(cpu, 10 * MS);
	sample(cpu);
	work(cpu, MS);
	zero(cpu);
	sample(cpu);
	expect_near(test, cpu->ledger.estimated.aperf, 500000);
	work(cpu, 10 * MS);
	KUNIT_EXPECT_TRUE(test, advance(cpu));
	KUNIT_EXPECT_EQ(test, cpu->ledger.estimated.aperf / 100000, 25);
}

static void delay_in_a_write_that_is_taken_for_a_halt_is_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	u64 before;
	int i;

	for (i = 0; i < 20; i++)
		write_overflow(cpu, 1, 0);
	before = declared(cpu).mperf;
	write_overflow(cpu, 21, 0);
	KUNIT_EXPECT_EQ(test, cpu->truth.mperf - cpu->ledger.total.mperf, 20 * TICKS_PER_US);
	KUNIT_EXPECT_EQ(test, (declared(cpu).mperf - before) / TICKS_PER_US, 20);
}

static struct cpu *guest_cpu(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);

	cpu->hint.guest = true;
	return cpu;
}

/* Of 10 ms that the host takes from 100, the counters stand still in @still_us. */
static u64 us_declared_of_steal(struct kunit *test, u64 still_us)
{
	struct cpu *cpu = guest_cpu(test);

	work(cpu, 100 * MS - still_us);
	stall(cpu, still_us);
	cpu->hint.steal_ns += 10 * NSEC_PER_MSEC;
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	expect_near(test, cpu->ledger.estimated.aperf, cpu->ledger.estimated.mperf * 3);
	return cpu->ledger.estimated.mperf / TICKS_PER_US;
}

static void stolen_time_is_declared_unless_the_counters_stood_still(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, us_declared_of_steal(test, 0), 10 * MS);
	KUNIT_EXPECT_EQ(test, us_declared_of_steal(test, 8 * MS), 10 * MS);
	KUNIT_EXPECT_EQ(test, us_declared_of_steal(test, 9 * MS), 0);
}

/* A halt of 5 ms is reported as stolen after @delay_us, with a sample every half tick. */
static u64 us_declared_of_late_steal(struct kunit *test, u64 delay_us)
{
	const u64 half_tick = TICK_NSEC / NSEC_PER_USEC / 2;
	struct cpu *cpu = guest_cpu(test);
	u64 us;

	work(cpu, 100 * MS);
	stall(cpu, 5 * MS);
	for (us = 0; us < 400 * MS; us += half_tick) {
		if (us >= delay_us)
			cpu->hint.steal_ns = 5 * NSEC_PER_MSEC;
		sample(cpu);
		work(cpu, half_tick);
	}
	return cpu->ledger.estimated.mperf / TICKS_PER_US;
}

static void stolen_time_may_be_reported_a_tick_late(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, us_declared_of_late_steal(test, TICK_NSEC / NSEC_PER_USEC), 0);
	KUNIT_EXPECT_EQ(test, us_declared_of_late_steal(test, 4 * TICK_NSEC / NSEC_PER_USEC),
			5 * MS);
}

/* The counters run for @running_us of an idle time of 160 ms. */
static u64 us_declared_of_idle(struct kunit *test, bool guest, u64 running_us)
{
	struct cpu *cpu = new_cpu(test, OLD);

	cpu->hint.guest = guest;
	work(cpu, 10 * MS);
	pass(cpu, running_us, true, true);
	rest(cpu, 160 * MS - running_us);
	sample(cpu);
	return cpu->ledger.estimated.mperf / TICKS_PER_US;
}

static void host_work_in_a_guest_s_idle_time_is_declared(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, us_declared_of_idle(test, true, 12 * MS), 12 * MS);
	KUNIT_EXPECT_EQ(test, us_declared_of_idle(test, true, 10500), 0);
	KUNIT_EXPECT_EQ(test, us_declared_of_idle(test, false, 160 * MS), 0);
}

/* The counters hold 30 us before the sleep, and 50 after it. */
static void wake_that_may_hide_a_reset_is_declared_after_any_fall(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	zero(cpu);
	work(cpu, 30);
	sample(cpu);
	rest(cpu, 10 * SECONDS);
	KUNIT_EXPECT_EQ(test, tick(cpu, 50, true), 0);
	expect_near(test, cpu->truth.mperf - cpu->ledger.total.mperf, 30 * TICKS_PER_US);
	KUNIT_EXPECT_EQ(test, declared(cpu).mperf / TICKS_PER_US, 30 + 4);
}

static void counts_give_a_ratio_from_half_a_microsecond(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpuclk_pair_add(&cpu->reading.raw, &(struct cpuclk_pair) { 900, 900 });
	advance(cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.trends.recent.mperf, 10 * MS * TICKS_PER_US);
	cpuclk_pair_add(&cpu->reading.raw, &(struct cpuclk_pair) { 1100, 1100 });
	advance(cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.trends.recent.mperf, 1100);
}

/* APERF is zeroed @delay_us after MPERF, again and again. How many of those lose counts? */
static unsigned int resets_to_learn(struct kunit *test, u64 delay_us)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	unsigned int lossy = 0, i;

	for (i = 0; i < 50; i++) {
		u64 lost = cpu->truth.aperf - cpu->ledger.total.aperf;

		work(cpu, 300);
		cpu->reading.raw.mperf = 0;
		work(cpu, delay_us);
		cpu->reading.raw.aperf = 0;
		work(cpu, 500);
		sample(cpu);
		work(cpu, 10 * MS);
		sample(cpu);
		lossy += magnitude(cpu->truth.aperf - cpu->ledger.total.aperf - lost) > 4;
	}
	return lossy;
}

/* After n resets the mean is 1 - (31/32)^n of the delay, or of 1 ms. It must reach a quarter. */
static void delay_between_the_two_zeroings_is_learned(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, resets_to_learn(test, 30), 0);
	KUNIT_EXPECT_EQ(test, resets_to_learn(test, 35), 10);
	KUNIT_EXPECT_EQ(test, resets_to_learn(test, 2 * MS), 22);
}

static void counts_since_a_reset_give_a_clock_from_8_ms(struct kunit *test)
{
	u64 ms;

	for (ms = 7; ms <= 9; ms += 2) {
		struct cpu *cpu = new_cpu(test, OLD);

		zero(cpu);
		work(cpu, ms * MS);
		sample(cpu);
		KUNIT_EXPECT_EQ(test, !cpuclk_ledger_measured(&cpu->ledger).mperf, ms == 7);
	}
}

/* A CPU that has seen @count writes of 1 us, of which every other took @jitter_ns more. */
static struct cpu *cpu_after_writes(struct kunit *test, unsigned int count, u64 jitter_ns)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	while (count--) {
		work(cpu, 1);
		cpu->reading.tsc += count % 2 * jitter_ns * TICKS_PER_US / NSEC_PER_USEC;
		cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_APERF, 0);
	}
	return cpu;
}

/* Is a write that overflows, and takes @extra_us longer than usual, booked as holding a halt? */
static bool is_taken_for_a_halt(struct cpu *cpu, u64 extra_us)
{
	u64 lost = cpu->truth.mperf - cpu->ledger.total.mperf;

	write_overflow(cpu, 1 + extra_us, 0);
	return cpu->truth.mperf - cpu->ledger.total.mperf != lost;
}

static void halt_in_a_write_lasts_4_to_32_us(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, is_taken_for_a_halt(cpu_after_writes(test, 20, 0), 3));
	KUNIT_EXPECT_TRUE(test, is_taken_for_a_halt(cpu_after_writes(test, 20, 0), 5));
	KUNIT_EXPECT_TRUE(test, is_taken_for_a_halt(cpu_after_writes(test, 20, 0), 31));
	KUNIT_EXPECT_FALSE(test, is_taken_for_a_halt(cpu_after_writes(test, 20, 0), 33));
}

static void usual_length_of_a_write_takes_8_that_agree_to_1_us(struct kunit *test)
{
	struct cpu *cpu = cpu_after_writes(test, 100, 0);

	KUNIT_EXPECT_FALSE(test, is_taken_for_a_halt(cpu_after_writes(test, 7, 0), 9));
	KUNIT_EXPECT_TRUE(test, is_taken_for_a_halt(cpu_after_writes(test, 10, 900), 9));
	KUNIT_EXPECT_FALSE(test, is_taken_for_a_halt(cpu_after_writes(test, 10, 1100), 9));
	/* It outlasts one write that is longer, but not two. */
	KUNIT_EXPECT_TRUE(test, is_taken_for_a_halt(cpu, 9));
	KUNIT_EXPECT_TRUE(test, is_taken_for_a_halt(cpu, 9));
	KUNIT_EXPECT_FALSE(test, is_taken_for_a_halt(cpu, 9));
}

/* Writes of MPERF that take 200 us: with a clock that is 10% lower, and with a halt of 20%. */
static void long_write_tells_a_halt_from_a_lower_clock(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->mhz = 2700;
	work(cpu, 200);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_MPERF, 0);
	cpu->mhz = 3000;
	work(cpu, 160);
	stall(cpu, 40);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_MPERF, 0);
	expect_true_totals(test, cpu);
}

/* @early_ms at twice the clock and half halted, and then @late_ms of neither. A tick is 1 us. */
static struct cpuclk_trends *history_of(struct kunit *test, u64 early_ms, u64 late_ms)
{
	struct cpuclk_trends *history = kunit_kzalloc(test, sizeof(*history), GFP_KERNEL);
	struct cpuclk_pair early = { early_ms * MS, early_ms * MS / 2 };
	struct cpuclk_pair late = { late_ms * MS, late_ms * MS };

	KUNIT_ASSERT_NOT_NULL(test, history);
	cpuclk_trends_learn(history, &early, early.mperf, early_ms * MS, MS);
	cpuclk_trends_learn(history, &late, late.mperf, late_ms * MS, MS);
	return history;
}

static void mean_clock_remembers_256_ms(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, CPUCLK_RATIO_ONE + 1,
			cpuclk_estimate_ratio(history_of(test, 10, 250)));
	KUNIT_EXPECT_EQ(test, cpuclk_estimate_ratio(history_of(test, 10, 260)), CPUCLK_RATIO_ONE);
}

static void share_of_halts_needs_4_ms_and_remembers_64(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cpuclk_estimate_mperf(history_of(test, 3, 0), 700, MS), 700);
	KUNIT_EXPECT_EQ(test, cpuclk_estimate_mperf(history_of(test, 5, 0), 700, MS), 350);
	KUNIT_EXPECT_EQ(test, cpuclk_estimate_mperf(history_of(test, 10, 60), 700, MS), 650);
	KUNIT_EXPECT_EQ(test, cpuclk_estimate_mperf(history_of(test, 10, 70), 700, MS), 700);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(reset_loses_only_the_gap_before_it),
	KUNIT_CASE(reset_during_idle_adds_nothing_but_is_declared),
	KUNIT_CASE(interrupts_before_a_reset_are_declared),
	KUNIT_CASE(slow_wakes_add_nothing),
	KUNIT_CASE(work_between_a_reading_and_the_halt_is_booked),
	KUNIT_CASE(wake_that_hides_its_reset_is_expected_while_all_reset),
	KUNIT_CASE(expectation_of_resets_at_wakes_ends),
	KUNIT_CASE(wake_wrongly_taken_for_a_reset_errs_by_no_more_than_it_declares),
	KUNIT_CASE(resets_at_work_say_nothing_of_wakes),
	KUNIT_CASE(first_gap_of_all_follows_the_clock_after_it),
	KUNIT_CASE(gap_is_sized_by_how_much_this_cpu_halts),
	KUNIT_CASE(one_early_halt_does_not_shrink_a_gap),
	KUNIT_CASE(gap_without_idle_time_follows_the_last_load),
	KUNIT_CASE(gap_lies_between_the_clocks_on_either_side),
	KUNIT_CASE(long_gap_leans_on_the_mean_clock),
	KUNIT_CASE(tiny_counts_give_no_ratio),
	KUNIT_CASE(counters_that_are_zeroed_in_turn_lose_nothing),
	KUNIT_CASE(resets_in_every_stretch_leave_a_clock),
	KUNIT_CASE(write_that_is_seen_costs_only_its_moment),
	KUNIT_CASE(overflow_that_the_other_counter_outgrows),
	KUNIT_CASE(write_that_does_not_overflow_leaves_the_other_exact),
	KUNIT_CASE(halt_during_a_write_is_not_counted),
	KUNIT_CASE(halt_during_a_write_that_voids_both_shows_in_its_length),
	KUNIT_CASE(write_that_is_only_reported_voids_the_stretch),
	KUNIT_CASE(time_offline_is_read),
	KUNIT_CASE(loss_of_power_is_declared),
	KUNIT_CASE(stuck_counter_is_marked_declared_and_no_reset),
	KUNIT_CASE(counter_that_stops_between_quick_readings_is_found),
	KUNIT_CASE(counter_that_is_stuck_at_a_resume_recovers),
	KUNIT_CASE(slow_clock_is_not_stuck),
	KUNIT_CASE(zeroing_that_passes_as_a_halt_is_declared),
	KUNIT_CASE(zeroing_on_an_isolated_cpu_is_declared),
	KUNIT_CASE(sleep_that_the_kernel_cannot_see_is_not_declared),
	KUNIT_CASE(doubt_beyond_a_gain_is_declared_with_later_gains),
	KUNIT_CASE(delay_in_a_write_that_is_taken_for_a_halt_is_declared),
	KUNIT_CASE(stolen_time_is_declared_unless_the_counters_stood_still),
	KUNIT_CASE(stolen_time_may_be_reported_a_tick_late),
	KUNIT_CASE(host_work_in_a_guest_s_idle_time_is_declared),
	KUNIT_CASE(wake_that_may_hide_a_reset_is_declared_after_any_fall),
	KUNIT_CASE(counts_give_a_ratio_from_half_a_microsecond),
	KUNIT_CASE(delay_between_the_two_zeroings_is_learned),
	KUNIT_CASE(counts_since_a_reset_give_a_clock_from_8_ms),
	KUNIT_CASE(halt_in_a_write_lasts_4_to_32_us),
	KUNIT_CASE(usual_length_of_a_write_takes_8_that_agree_to_1_us),
	KUNIT_CASE(long_write_tells_a_halt_from_a_lower_clock),
	KUNIT_CASE(mean_clock_remembers_256_ms),
	KUNIT_CASE(share_of_halts_needs_4_ms_and_remembers_64),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_estimate", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's estimates");
MODULE_LICENSE("GPL");
