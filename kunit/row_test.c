// SPDX-License-Identifier: GPL-2.0-only
/* The row's formatter against the kernel's, and the totals that outgrow 64 bits. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../module/rules/row.c"
#include "../module/rules/wide.h"

static void expect_as_printf(struct kunit *test, unsigned int cpu, u64 value)
{
	const struct cpuclk_row row = {
		.sample = { value, value - 1, { value + 1, value / 10 }, { value / 3, ~value } },
		.freq_khz = value | 1,
		.resets = value % 1000,
		.state = CPUCLK_RUNNING,
		.has_counts = true,
	};
	char ours[CPUCLK_ROW_ROOM + 1], theirs[CPUCLK_ROW_ROOM];

	ours[CPUCLK_ROW_ROOM] = '#';
	*cpuclk_row_format(ours, cpu, &row) = '\0';
	sprintf(theirs, "%u running %llu %llu %llu %llu %llu %llu %llu %llu\n", cpu, value,
		value - 1, value + 1, value / 10, value | 1, value % 1000, value / 3, ~value);
	KUNIT_ASSERT_STREQ(test, ours, theirs);
	KUNIT_ASSERT_EQ(test, ours[CPUCLK_ROW_ROOM], '#');
}

static void every_power_of_ten_and_the_ends(struct kunit *test)
{
	u64 value = 1;
	int i;

	for (i = 0; i < 20; i++, value *= 10)
		expect_as_printf(test, value, value);
	expect_as_printf(test, 0, 0);
	expect_as_printf(test, UINT_MAX, U64_MAX);
}

static void every_group_of_four_digits_in_every_place(struct kunit *test)
{
	unsigned int group;

	for (group = 0; group < 10000; group++)
		expect_as_printf(test, group, group * 1000100010001ULL);
}

static void random_values_of_every_length(struct kunit *test)
{
	struct rnd_state random;
	u64 value;
	int i;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 6400; i++) {
		prandom_bytes_state(&random, &value, sizeof(value));
		expect_as_printf(test, i, value >> i % 64);
	}
}

static void what_is_unknown_is_a_dash(struct kunit *test)
{
	struct cpuclk_row row = { .state = CPUCLK_UNSUPPORTED };
	char text[CPUCLK_ROW_ROOM];

	*cpuclk_row_format(text, 12, &row) = '\0';
	KUNIT_EXPECT_STREQ(test, text, "12 unsupported - - - - - - - -\n");
	row = (struct cpuclk_row) { .sample.tsc = 5, .state = CPUCLK_STALE, .has_counts = true };
	*cpuclk_row_format(text, 3, &row) = '\0';
	KUNIT_EXPECT_STREQ(test, text, "3 stale 0 5 0 0 - 0 0 0\n");
}

static void expect_digits(struct kunit *test, cpuclk_wide_t total, const char *expected)
{
	char digits[CPUCLK_WIDE_DIGITS + 1] = "";

	KUNIT_EXPECT_STREQ(test, cpuclk_wide_format(digits + CPUCLK_WIDE_DIGITS, total), expected);
}

static void wide_totals_have_all_their_digits(struct kunit *test)
{
	expect_digits(test, 0, "0");
	expect_digits(test, U64_MAX, "18446744073709551615");
	expect_digits(test, cpuclk_wide_total(2, 0), "18446744073709551616");
	expect_digits(test, (cpuclk_wide_t)10000000000 * 10000000000, "100000000000000000000");
	expect_digits(test, cpuclk_wide_total(UINT_MAX, U64_MAX), "39614081257132168796771975167");
}

/* 384 CPUs at 3.7 GHz, day by day, with a reader before and after each flip is counted. */
static void wide_total_lasts_ten_years(struct kunit *test)
{
	const u64 day = 384 * 3700000000ULL * 86400;
	cpuclk_wide_t truth = 0;
	u32 flips = 0, before;
	u64 low = 0;
	int i;

	for (i = 0; i < 3650; i++) {
		before = flips;
		flips += cpuclk_wide_flips(low, day);
		low += day;
		truth += day;
		KUNIT_ASSERT_EQ(test, (int)(cpuclk_wide_total(before, low) == truth), 1);
		KUNIT_ASSERT_EQ(test, (int)(cpuclk_wide_total(flips, low) == truth), 1);
	}
	expect_digits(test, cpuclk_wide_total(flips, low), "448063488000000000000");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_power_of_ten_and_the_ends),
	KUNIT_CASE(every_group_of_four_digits_in_every_place),
	KUNIT_CASE(random_values_of_every_length),
	KUNIT_CASE(what_is_unknown_is_a_dash),
	KUNIT_CASE(wide_totals_have_all_their_digits),
	KUNIT_CASE(wide_total_lasts_ten_years),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_row", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's row formatter");
MODULE_LICENSE("GPL");
