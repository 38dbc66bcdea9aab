// SPDX-License-Identifier: GPL-2.0-only
/* The clock that freq_khz gives. */
#include "cpu.h"
#include "../module/rules/window.c"

static u64 close_khz(struct cpuclk_window *window, struct cpu *cpu)
{
	struct cpuclk_pair measured;

	sample(cpu);
	measured = cpuclk_ledger_measured(&cpu->ledger);
	cpuclk_window_close(window, &measured, &cpu->hint.reread, MPERF_KHZ);
	return cpuclk_scale_khz(window->ratio, MPERF_KHZ);
}

static void clock_is_that_of_the_last_window_with_work(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);
	struct cpuclk_window window = {};

	work(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 3000000);
	cpu->mhz = 800;
	work(cpu, 2 * MS);
	rest(cpu, 98 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 800000);
	rest(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 800000);
}

static void under_a_millisecond_is_carried(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);
	struct cpuclk_window window = {};

	work(cpu, 600);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 0);
	cpu->mhz = 1000;
	work(cpu, 600);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 2000000);
}

static void estimates_do_not_enter_the_clock(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);
	struct cpuclk_window window = {};

	work(cpu, 100 * MS);
	close_khz(&window, cpu);
	cpu->mhz = 1000;
	work(cpu, 90 * MS);
	zero(cpu);
	work(cpu, 10 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 1000000);
}

static void window_of_ten_years_does_not_overflow(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);
	struct cpuclk_window window = {};

	cpu->mhz = 5700;
	work(cpu, 3650ULL * 86400 * SECONDS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 5700000);
}

static void too_few_cycles_are_carried(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);
	struct cpuclk_window window = {};

	cpu->mhz = 50;
	work(cpu, 5 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 0);
	work(cpu, 5 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 50000);
}

static void slow_clock_shows_at_once(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	struct cpuclk_window window = {};

	close_khz(&window, cpu);
	cpu->mhz = 25;
	work(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 25000);
	/* Also as a first clock, where nothing has called for another read. */
	window = (struct cpuclk_window) { .start = cpuclk_ledger_measured(&cpu->ledger) };
	work(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, close_khz(&window, cpu), 25000);
}

/* APERF stands still for most of the window, as where the core's clock is gated. */
static u64 gated_khz(struct cpuclk_window *window, struct cpu *cpu, u64 running_ms)
{
	cpu->mhz = 0;
	work(cpu, (100 - running_ms) * MS);
	cpu->mhz = 3000;
	work(cpu, running_ms * MS);
	return close_khz(window, cpu);
}

static void stall_within_one_window_gives_no_clock_but_a_lasting_one_does(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	struct cpuclk_window window = {};

	close_khz(&window, cpu);
	KUNIT_EXPECT_EQ(test, gated_khz(&window, cpu, 3), 3000000);
	KUNIT_EXPECT_EQ(test, gated_khz(&window, cpu, 2), 60000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(clock_is_that_of_the_last_window_with_work),
	KUNIT_CASE(under_a_millisecond_is_carried),
	KUNIT_CASE(estimates_do_not_enter_the_clock),
	KUNIT_CASE(window_of_ten_years_does_not_overflow),
	KUNIT_CASE(too_few_cycles_are_carried),
	KUNIT_CASE(slow_clock_shows_at_once),
	KUNIT_CASE(stall_within_one_window_gives_no_clock_but_a_lasting_one_does),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_window", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's windows");
MODULE_LICENSE("GPL");
