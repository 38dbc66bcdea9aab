// SPDX-License-Identifier: GPL-2.0-only
/* Dips and time at each clock, for a CPU whose base clock is 2700 MHz. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../module/rules/dip.c"
#include "../module/rules/expected.c"
#include "../module/rules/time_in_state.h"

#define BASE_KHZ	2700000
#define SLOW_KHZ	2430000
#define MS		1000000ULL

struct story {
	struct cpuclk_dip_finder finder;
	u64 now_ns;
	u8 limits;
};

static enum cpuclk_dip_news window(struct story *story, u32 ms, u32 busy_percent, u32 khz)
{
	struct cpuclk_span span = {
		story->now_ns, story->now_ns + ms * MS, ms * MS, ms * MS / 100 * busy_percent,
		khz, story->limits,
	};

	story->now_ns = span.end_ns;
	return cpuclk_dip_add(&story->finder, &span, BASE_KHZ, CPUCLK_SLOW_PERCENT);
}

static void dip_begins_lasts_and_ends(struct kunit *test)
{
	struct story story = {};
	const struct cpuclk_dip *dip = &story.finder.dip;

	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 3900000), CPUCLK_NO_DIP);
	story.limits = 1;
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 2000000), CPUCLK_NO_DIP);
	story.limits = 4;
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 800000), CPUCLK_DIP_BEGAN);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 90, 990000), CPUCLK_DIP_LASTS);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 2300000), CPUCLK_DIP_LASTS);
	story.limits = 2;
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 3900000), CPUCLK_DIP_ENDED);
	KUNIT_EXPECT_EQ(test, dip->start_ns, 100 * MS);
	KUNIT_EXPECT_EQ(test, dip->duration_ns, 400 * MS);
	KUNIT_EXPECT_EQ(test, dip->min_khz, 800000);
	KUNIT_EXPECT_EQ(test, dip->mean_khz, 890000);
	KUNIT_EXPECT_EQ(test, dip->limits, 5);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 3900000), CPUCLK_NO_DIP);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 1000000), CPUCLK_NO_DIP);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 2000000), CPUCLK_DIP_BEGAN);
	KUNIT_EXPECT_EQ(test, dip->min_khz, 1000000);
	KUNIT_EXPECT_EQ(test, dip->limits, 2);
}

/* Or 0, if 20 make none. */
static unsigned int windows_to_a_dip(u32 busy_percent, u32 khz)
{
	struct story story = {};
	unsigned int count;

	for (count = 1; count <= 20; count++)
		if (window(&story, 100, busy_percent, khz) == CPUCLK_DIP_BEGAN)
			return count;
	return 0;
}

static void moderate_load_and_unknown_clock_are_no_dip(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, windows_to_a_dip(89, 800000), 0);
	KUNIT_EXPECT_EQ(test, windows_to_a_dip(100, 0), 0);
	KUNIT_EXPECT_EQ(test, windows_to_a_dip(100, SLOW_KHZ), 0);
	KUNIT_EXPECT_EQ(test, windows_to_a_dip(100, SLOW_KHZ - 1), 2);
}

static void clock_that_idle_time_explains_must_last_a_second(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, windows_to_a_dip(90, SLOW_KHZ - 1), 10);
	KUNIT_EXPECT_EQ(test, windows_to_a_dip(90, SLOW_KHZ / 10 * 9), 10);
	KUNIT_EXPECT_EQ(test, windows_to_a_dip(90, SLOW_KHZ / 10 * 9 - 1), 2);
}

static void governor_that_speeds_new_work_up_is_no_dip(struct kunit *test)
{
	struct story story = {};

	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 900000), CPUCLK_NO_DIP);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 1000000), CPUCLK_NO_DIP);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 2000000), CPUCLK_NO_DIP);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 100, 2050000), CPUCLK_DIP_BEGAN);
	KUNIT_EXPECT_EQ(test, story.finder.dip.start_ns, 200 * MS);
}

static void brief_lull_does_not_cut_a_dip_or_lengthen_it(struct kunit *test)
{
	struct story story = {};
	unsigned int i;

	window(&story, 100, 95, 800000);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 95, 800000), CPUCLK_DIP_BEGAN);
	for (i = 0; i < 2; i++) {
		window(&story, 100, 25, 800000);
		window(&story, 100, 89, 800000);
		KUNIT_EXPECT_EQ(test, window(&story, 100, 95, 800000), CPUCLK_DIP_LASTS);
	}
	window(&story, 100, 40, 800000);
	window(&story, 100, 40, 800000);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 40, 800000), CPUCLK_DIP_ENDED);
	KUNIT_EXPECT_EQ(test, story.finder.dip.duration_ns, 800 * MS);
	window(&story, 100, 95, 800000);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 95, 800000), CPUCLK_DIP_BEGAN);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 40, 3900000), CPUCLK_DIP_ENDED);
	window(&story, 100, 95, 800000);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 95, 800000), CPUCLK_DIP_BEGAN);
	KUNIT_EXPECT_EQ(test, window(&story, 100, 24, 800000), CPUCLK_DIP_ENDED);
}

static void run_at(struct cpuclk_usual_clocks *usual, int windows, u32 khz, unsigned int level)
{
	while (windows--)
		cpuclk_usual_add(usual, khz, 100 * MS, level);
}

static void usual_clock_is_one_that_has_lasted(struct kunit *test)
{
	struct cpuclk_usual_clocks usual = {};
	unsigned int i;

	KUNIT_EXPECT_EQ(test, cpuclk_expected_khz(&usual, 0, 0), 0);
	run_at(&usual, 2, 5000000, 0);
	run_at(&usual, 1, 0, 0);
	for (i = 0; i < 19; i++)
		cpuclk_usual_add(&usual, 5000000, 10 * MS, 0);
	run_at(&usual, 1, 0, 0);
	KUNIT_EXPECT_EQ(test, cpuclk_expected_khz(&usual, 0, BASE_KHZ), BASE_KHZ);
	run_at(&usual, 1, 3900000, 0);
	run_at(&usual, 2, 4000000, 7);
	KUNIT_EXPECT_EQ(test, cpuclk_expected_khz(&usual, 0, BASE_KHZ), 3900000);
	KUNIT_EXPECT_EQ(test, usual.khz[7], 0);
}

static void more_busy_cores_expect_less_turbo(struct kunit *test)
{
	struct cpuclk_usual_clocks usual = {};

	KUNIT_EXPECT_EQ(test, cpuclk_load_level(1, 256), 0);
	KUNIT_EXPECT_EQ(test, cpuclk_load_level(33, 256), 1);
	KUNIT_EXPECT_EQ(test, cpuclk_load_level(1, 2), 3);
	KUNIT_EXPECT_EQ(test, cpuclk_load_level(1, 0), 7);
	run_at(&usual, 3, 4800000, 0);
	KUNIT_EXPECT_EQ(test, cpuclk_expected_khz(&usual, 1, 1400000), 4500000);
	KUNIT_EXPECT_EQ(test, cpuclk_expected_khz(&usual, 7, 1400000), 2700000);
	KUNIT_EXPECT_EQ(test, cpuclk_usual_khz(&usual, 1), 0);
	run_at(&usual, 3, 4000000, 7);
	KUNIT_EXPECT_EQ(test, cpuclk_usual_khz(&usual, 1), 4000000);
	KUNIT_EXPECT_EQ(test, cpuclk_expected_khz(&usual, 5, 1400000), 4000000);
}

/* An hour leaves 1/e of the difference. */
static void usual_clock_follows_a_lower_one_over_an_hour(struct kunit *test)
{
	struct cpuclk_usual_clocks usual = {};

	run_at(&usual, 3, 3900000, 0);
	run_at(&usual, 36000, 3600000, 0);
	KUNIT_EXPECT_LE(test, abs((int)cpuclk_expected_khz(&usual, 0, BASE_KHZ) - 3710000), 5000);
}

static void short_burst_is_no_dip_at_any_interval(struct kunit *test)
{
	struct story story = {};
	unsigned int i;

	for (i = 0; i < 7; i++)
		KUNIT_EXPECT_EQ(test, window(&story, 10, 100, 800000), CPUCLK_NO_DIP);
	KUNIT_EXPECT_EQ(test, window(&story, 10, 0, 800000), CPUCLK_NO_DIP);
	for (i = 0; i < 7; i++)
		KUNIT_EXPECT_EQ(test, window(&story, 10, 100, 800000), CPUCLK_NO_DIP);
	KUNIT_EXPECT_EQ(test, window(&story, 10, 100, 800000), CPUCLK_DIP_BEGAN);
	KUNIT_EXPECT_EQ(test, story.finder.dip.start_ns, 80 * MS);
}

/* Any depth, at any phase against windows that the timer wheel makes up to 8 ms late. */
static void dip_of_300_ms_is_always_found_and_right(struct kunit *test)
{
	struct rnd_state random;
	unsigned int seed;

	for (seed = 1; seed <= 2000; seed++) {
		struct story story = {};
		const struct cpuclk_dip *dip = &story.finder.dip;
		int start, end, from = 0, due, found = 0;
		u32 khz;

		prandom_seed_state(&random, seed);
		start = 100 + prandom_u32_state(&random) % 100;
		end = start + 300 + seed % 2 * (prandom_u32_state(&random) % 400);
		khz = 50000 + prandom_u32_state(&random) % (SLOW_KHZ - 50000);
		for (due = 100; due < 1200; due += 100) {
			int to = due + prandom_u32_state(&random) % 9;
			int slow = max(min(to, end) - max(from, start), 0);
			u32 mean = (slow * khz + (to - from - slow) * 3900000) / (to - from);

			found += window(&story, to - from, 100, mean) == CPUCLK_DIP_BEGAN;
			from = to;
		}
		KUNIT_ASSERT_EQ_MSG(test, found, 1, "seed %u", seed);
		KUNIT_ASSERT_EQ_MSG(test, dip->mean_khz, khz, "seed %u", seed);
		KUNIT_ASSERT_LE(test, abs((int)(dip->start_ns / MS) - start), 108);
		KUNIT_ASSERT_LE(test, abs((int)(dip->duration_ns / MS) - (end - start)), 200);
	}
}

static void time_goes_to_the_nearest_step_and_none_is_lost(struct kunit *test)
{
	struct cpuclk_time_in_state *times = kunit_kzalloc(test, sizeof(*times), GFP_KERNEL);
	u64 sum = 0;
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, times);
	cpuclk_time_in_state_add(times, 2649999, 10 * MS);
	cpuclk_time_in_state_add(times, 2650000, 20 * MS);
	cpuclk_time_in_state_add(times, 20000, 30 * MS);
	cpuclk_time_in_state_add(times, 20000000, 40 * MS);
	KUNIT_EXPECT_EQ(test, times->units[25], 1);
	KUNIT_EXPECT_EQ(test, times->units[26], 2);
	KUNIT_EXPECT_EQ(test, times->units[0], 3);
	KUNIT_EXPECT_EQ(test, times->units[CPUCLK_STEPS - 1], 4);
	for (i = 0; i < 50; i++)
		cpuclk_time_in_state_add(times, i * CPUCLK_STEP_KHZ, 4 * MS);
	for (i = 0; i < CPUCLK_STEPS; i++)
		sum += times->units[i];
	KUNIT_EXPECT_EQ(test, sum, 30);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(dip_begins_lasts_and_ends),
	KUNIT_CASE(moderate_load_and_unknown_clock_are_no_dip),
	KUNIT_CASE(clock_that_idle_time_explains_must_last_a_second),
	KUNIT_CASE(governor_that_speeds_new_work_up_is_no_dip),
	KUNIT_CASE(usual_clock_is_one_that_has_lasted),
	KUNIT_CASE(more_busy_cores_expect_less_turbo),
	KUNIT_CASE(usual_clock_follows_a_lower_one_over_an_hour),
	KUNIT_CASE(brief_lull_does_not_cut_a_dip_or_lengthen_it),
	KUNIT_CASE(short_burst_is_no_dip_at_any_interval),
	KUNIT_CASE(dip_of_300_ms_is_always_found_and_right),
	KUNIT_CASE(time_goes_to_the_nearest_step_and_none_is_lost),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_dip", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's dips and time at each clock");
MODULE_LICENSE("GPL");
