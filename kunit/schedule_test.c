// SPDX-License-Identifier: GPL-2.0-only
/* When samples fall due. */
#include <kunit/test.h>
#include <linux/module.h>

#include "../module/rules/schedule.c"

/* So that every case crosses the wrap of jiffies. */
#define START	(-50UL)

/* Against a wheel whose clock never gets ahead of the last expiry, and rounds by all it may. */
static void timer_is_never_rounded_far_past_the_due_time(struct kunit *test)
{
	struct cpuclk_schedule schedule = { .due = START + 25 };
	unsigned long lag, wheel, expiry;
	int steps;

	for (lag = 1; lag <= U32_MAX; lag *= 3) {
		wheel = START - lag;
		for (steps = 0; ; steps++) {
			expiry = cpuclk_schedule_expiry(&schedule, START, wheel, 2);
			if (expiry == schedule.due)
				break;
			KUNIT_ASSERT_LE(test, (expiry - wheel) * 8 / 7, START - wheel);
			KUNIT_ASSERT_LT(test, steps, 16);
			wheel = expiry;
		}
		/* The wheel does not round the first 63 jiffies. */
		KUNIT_EXPECT_LT(test, schedule.due - wheel, 63);
	}
}

static void hrtimer_waits_until_the_sample_is_due(struct kunit *test)
{
	struct cpuclk_schedule schedule = { .due = START + 100 };

	KUNIT_EXPECT_EQ(test, cpuclk_schedule_wait_ns(&schedule, START, false), 100 * TICK_NSEC);
	KUNIT_EXPECT_EQ(test, cpuclk_schedule_wait_ns(&schedule, START + 200, false), TICK_NSEC);
}

static void fast_sampling_slows_with_the_calm_and_ends(struct kunit *test)
{
	struct cpuclk_schedule schedule = { .due = START + 10 * HZ };

	cpuclk_schedule_start_fast(&schedule, START);
	KUNIT_EXPECT_EQ(test, cpuclk_schedule_wait_ns(&schedule, START, true), NSEC_PER_MSEC);
	KUNIT_EXPECT_EQ(test, cpuclk_schedule_expiry(&schedule, START, START, 2), START + 2);
	KUNIT_EXPECT_EQ(test, cpuclk_schedule_wait_ns(&schedule, START + 4 * HZ, true) /
			NSEC_PER_MSEC, 20);
	schedule.due = START + 4 * HZ + 1;
	KUNIT_EXPECT_EQ(test, cpuclk_schedule_wait_ns(&schedule, START + 4 * HZ, true), TICK_NSEC);
	KUNIT_EXPECT_EQ(test, cpuclk_schedule_expiry(&schedule, START + 4 * HZ, START + 4 * HZ, 2),
			schedule.due);
	KUNIT_EXPECT_TRUE(test, cpuclk_schedule_stays_fast(&schedule, START + 4 * HZ));
	KUNIT_EXPECT_FALSE(test, cpuclk_schedule_stays_fast(&schedule, START + 4 * HZ + 1));
}

static void only_a_run_of_brief_wakes_foretells_another(struct kunit *test)
{
	struct cpuclk_schedule schedule = {};
	int i;

	for (i = 0; i < 1000; i++) {
		KUNIT_EXPECT_EQ(test, cpuclk_schedule_expects_brief_wake(&schedule), i >= 16);
		cpuclk_schedule_note_wake(&schedule, 100000);
	}
	cpuclk_schedule_note_wake(&schedule, 3000000);
	KUNIT_EXPECT_FALSE(test, cpuclk_schedule_expects_brief_wake(&schedule));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(timer_is_never_rounded_far_past_the_due_time),
	KUNIT_CASE(hrtimer_waits_until_the_sample_is_due),
	KUNIT_CASE(fast_sampling_slows_with_the_calm_and_ends),
	KUNIT_CASE(only_a_run_of_brief_wakes_foretells_another),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_schedule", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's schedule");
MODULE_LICENSE("GPL");
