// SPDX-License-Identifier: GPL-2.0-only
/* The ledger, one story at a time. */
#include "cpu.h"

/* A gap of nothing is declared as one cycle, so a total may be a few cycles high. */
static void expect_true_totals(struct kunit *test, const struct cpu *cpu)
{
	KUNIT_EXPECT_LE(test, cpu->ledger.total.aperf - cpu->truth.aperf, 4);
	KUNIT_EXPECT_LE(test, cpu->ledger.total.mperf - cpu->truth.mperf, 4);
}

static void expect_estimated(struct kunit *test, const struct cpu *cpu, u64 aperf, u64 mperf)
{
	KUNIT_EXPECT_EQ(test, cpu->ledger.estimated.aperf, aperf);
	KUNIT_EXPECT_EQ(test, cpu->ledger.estimated.mperf, mperf);
}

static struct cpu *warm_cpu(struct kunit *test, u64 raw)
{
	struct cpu *cpu = new_cpu(test, raw);

	work(cpu, 10 * MS);
	KUNIT_ASSERT_EQ(test, sample(cpu), 0);
	return cpu;
}

static void work_and_sleep_are_exact(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);

	work(cpu, 30 * MS);
	rest(cpu, 70 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.aperf, 90000000);
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.mperf, 60000000);
	expect_estimated(test, cpu, 0, 0);
}

/* As on an isolated CPU, which nobody reads. */
static void ten_years_in_one_stretch_do_not_overflow(struct kunit *test)
{
	const u64 ten_years = 3650ULL * 86400 * SECONDS;
	struct cpu *cpu = new_cpu(test, 0);

	cpu->mhz = 6000;
	work(cpu, ten_years);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.aperf, 1892160000000000000);
	work(cpu, ten_years);
	zero(cpu);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
}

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
	KUNIT_EXPECT_EQ(test, cpu->ledger.measured.mperf, 80000000);
}

static void reset_during_idle_adds_nothing_but_is_declared(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	rest(cpu, 5 * SECONDS);
	zero(cpu);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_estimated(test, cpu, 1, 1);
}

static void reset_that_passes_the_old_value_is_found(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 0);

	work(cpu, 5 * MS);
	zero(cpu);
	work(cpu, 50 * MS);
	KUNIT_EXPECT_FALSE(test, cpuclk_ledger_advance(&cpu->ledger, &cpu->reading, false));
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
	expect_estimated(test, cpu, 15000000, 10000000);
}

static void halting_while_busy_is_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, MS);
	pass(cpu, 99 * MS, false, false);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	/* And the next gap is sized by what this CPU really does. */
	work(cpu, MS);
	pass(cpu, 99 * MS, false, false);
	zero(cpu);
	sample(cpu);
	expect_estimated(test, cpu, 3000000, 2000000);
}

/* As under a virtual CPU that is allowed to halt. */
static void halting_for_hours_on_an_isolated_cpu_is_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 3 * SECONDS * TICKS_PER_US);

	work(cpu, 3600 * SECONDS);
	pass(cpu, 3600 * SECONDS, false, false);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	expect_true_totals(test, cpu);
}

static void gap_includes_a_polling_idle_loop(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);

	pass(cpu, 100 * MS, true, true);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	pass(cpu, 40 * MS, true, true);
	zero(cpu);
	pass(cpu, 60 * MS, true, true);
	sample(cpu);
	expect_true_totals(test, cpu);
}

static void gap_without_idle_time_follows_the_last_load(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);

	cpu->no_idle_time = true;
	work(cpu, 25 * MS);
	rest(cpu, 75 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	work(cpu, 25 * MS);
	rest(cpu, 75 * MS);
	zero(cpu);
	sample(cpu);
	expect_true_totals(test, cpu);
}

static void leap_of_one_counter_leaves_the_other_exact(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 10 * MS);
	cpu->reading.raw.aperf += OLD;
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_APERF);
	expect_estimated(test, cpu, 30000000, 0);
	work(cpu, 10 * MS);
	cpu->reading.raw.mperf += OLD;
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_MPERF);
	expect_estimated(test, cpu, 30000000, 20000000);
	expect_true_totals(test, cpu);
}

/* MPERF's difference modulo 2^64 looks quite possible here, and is 6 ms too large. */
static void overflow_restarts_both(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, -66000000ULL);

	work(cpu, 12 * MS);
	KUNIT_ASSERT_EQ(test, cpu->reading.raw.aperf, 0);
	zero(cpu);
	work(cpu, 5 * MS);
	rest(cpu, 80 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
}

static void write_that_is_seen_costs_only_its_moment(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 1);
	cpu->reading.raw.aperf += 100;
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_APERF);
	expect_estimated(test, cpu, 3000, 0);
	/* A value that overflows at once takes the other counter with it. */
	work(cpu, 1);
	zero(cpu);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_MPERF);
	expect_estimated(test, cpu, 6000, 2000);
	expect_true_totals(test, cpu);
}

static void interrupted_reading_is_no_leap(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	u64 tsc = cpu->reading.tsc;

	work(cpu, 5 * MS);
	cpu->reading.width = cpu->reading.tsc - tsc;
	cpu->reading.tsc = tsc;
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
}

static void tsc_that_is_set_back_is_no_break(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->reading.tsc = 0;
	work(cpu, 50 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
}

static void resume_keeps_what_can_be_read(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 2 * MS);
	rest(cpu, SECONDS);
	cpuclk_ledger_resume(&cpu->ledger, &cpu->reading, &cpu->hint);
	expect_true_totals(test, cpu);

	rest(cpu, SECONDS);
	zero(cpu);
	cpu->reading.tsc = 0;
	work(cpu, 3 * MS);
	cpuclk_ledger_resume(&cpu->ledger, &cpu->reading, &cpu->hint);
	expect_true_totals(test, cpu);

	rest(cpu, SECONDS);
	cpu->reading.raw = (struct cpuclk_pair) { 7 * OLD, 5 * OLD };
	cpuclk_ledger_resume(&cpu->ledger, &cpu->reading, &cpu->hint);
	expect_true_totals(test, cpu);
	expect_estimated(test, cpu, 0, 0);
}

static void stalled_aperf_gives_no_clock(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->mhz = 0;
	work(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	work(cpu, 90 * MS);
	cpu->mhz = 3000;
	work(cpu, 10 * MS);
	sample(cpu);
	work(cpu, 100 * MS);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.measured.aperf, 330000000);
	KUNIT_EXPECT_EQ(test, cpu->ledger.measured.mperf, 220000000);
	expect_true_totals(test, cpu);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(work_and_sleep_are_exact),
	KUNIT_CASE(ten_years_in_one_stretch_do_not_overflow),
	KUNIT_CASE(reset_loses_only_the_gap_before_it),
	KUNIT_CASE(reset_during_idle_adds_nothing_but_is_declared),
	KUNIT_CASE(reset_that_passes_the_old_value_is_found),
	KUNIT_CASE(halting_while_busy_is_no_reset),
	KUNIT_CASE(halting_for_hours_on_an_isolated_cpu_is_no_reset),
	KUNIT_CASE(gap_includes_a_polling_idle_loop),
	KUNIT_CASE(gap_without_idle_time_follows_the_last_load),
	KUNIT_CASE(leap_of_one_counter_leaves_the_other_exact),
	KUNIT_CASE(overflow_restarts_both),
	KUNIT_CASE(write_that_is_seen_costs_only_its_moment),
	KUNIT_CASE(interrupted_reading_is_no_leap),
	KUNIT_CASE(tsc_that_is_set_back_is_no_break),
	KUNIT_CASE(resume_keeps_what_can_be_read),
	KUNIT_CASE(stalled_aperf_gives_no_clock),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_ledger", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's ledger");
MODULE_LICENSE("GPL");
