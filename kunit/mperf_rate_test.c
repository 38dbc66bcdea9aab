// SPDX-License-Identifier: GPL-2.0-only
/* MPERF's rate from a spin that is disturbed. The TSC runs at 1512 MHz, as on a Skylake client. */
#include <kunit/test.h>

#include "../module/rules/mperf_rate.c"

#define PIECE_TSC	30240
#define WIDTH_TSC	1000
#define HALT_TSC	12852

/*
 * A spin in which MPERF runs at @mperf_khz but stands still for the first
 * 8.5 us of every @period_tsc, and is zeroed at every @zero_every stamps.
 */
static struct cpuclk_spin *new_spin(struct kunit *test, u64 mperf_khz, u64 period_tsc,
				    unsigned int zero_every)
{
	struct cpuclk_spin *spin = kunit_kzalloc(test, sizeof(*spin), GFP_KERNEL);
	u64 tsc, mperf, base = 0;
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, spin);
	for (i = 0; i < CPUCLK_STAMPS; i++) {
		tsc = i * PIECE_TSC;
		mperf = tsc - tsc / period_tsc * HALT_TSC - min_t(u64, tsc % period_tsc, HALT_TSC);
		mperf = mperf * mperf_khz / 1512000;
		if (i % zero_every == 0)
			base = mperf;
		/* The read of MPERF follows that of the TSC by a few cycles more or less. */
		mperf += i * 7 % 23;
		spin->stamps[i] = (struct cpuclk_stamp) { tsc, mperf - base, WIDTH_TSC };
	}
	return spin;
}

static u64 ppm_of(struct cpuclk_spin *spin)
{
	return cpuclk_scale_khz(cpuclk_mperf_rate(spin), 1000000);
}

static u64 timed_ppm(struct kunit *test, u64 mperf_khz, u64 period_tsc, unsigned int zero_every)
{
	return ppm_of(new_spin(test, mperf_khz, period_tsc, zero_every));
}

static void expect_1500_mhz(struct kunit *test, u64 ppm)
{
	KUNIT_EXPECT_LE(test, 992063 - 50, ppm);
	KUNIT_EXPECT_LE(test, ppm, 992063 + 50);
}

static void halts_do_not_lower_the_rate(struct kunit *test)
{
	/* 500 a second; and 7,000, which take 6% of the time. */
	expect_1500_mhz(test, timed_ppm(test, 1500000, 3024777, CPUCLK_STAMPS));
	expect_1500_mhz(test, timed_ppm(test, 1500000, 214777, CPUCLK_STAMPS));
}

static void resets_do_not_change_the_rate(struct kunit *test)
{
	expect_1500_mhz(test, timed_ppm(test, 1500000, 3024777, 20));
}

static void rate_within_the_noise_is_the_tsc_s(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, timed_ppm(test, 1512150, 3024777, CPUCLK_STAMPS), 1000000);
	/* 400 ppm is no noise. */
	KUNIT_EXPECT_LE(test, timed_ppm(test, 1511395, 3024777, CPUCLK_STAMPS), 999650);
}

static void spin_that_is_hardly_ever_steady_gives_no_rate(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, timed_ppm(test, 1500000, 3024777, 3), 0);
}

static struct cpuclk_spin *steady_spin(struct kunit *test)
{
	return new_spin(test, 1500000, U32_MAX, CPUCLK_STAMPS);
}

static void leaps_in_a_tenth_of_the_pieces_do_not_raise_the_rate(struct kunit *test)
{
	struct cpuclk_spin *spin = steady_spin(test);
	unsigned int i;

	for (i = 0; i < CPUCLK_STAMPS; i++)
		spin->stamps[i].mperf += i / 10 * 5000;
	expect_1500_mhz(test, ppm_of(spin));
}

static void stamps_may_be_off_within_their_width(struct kunit *test)
{
	struct cpuclk_spin *spin = steady_spin(test);
	unsigned int i;

	for (i = 0; i < CPUCLK_STAMPS; i++)
		spin->stamps[i].mperf += i % 2 * WIDTH_TSC / 2;
	expect_1500_mhz(test, ppm_of(spin));
}

/* After the first @steady stamps, every third piece holds a halt. */
static u64 ppm_with_steady(struct kunit *test, unsigned int steady)
{
	struct cpuclk_spin *spin = steady_spin(test);
	unsigned int i;

	for (i = steady; i < CPUCLK_STAMPS; i++)
		spin->stamps[i].mperf -= (i - steady) / 3 * HALT_TSC;
	return ppm_of(spin);
}

static void an_eighth_of_the_spin_must_be_steady(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ppm_with_steady(test, 55), 0);
	expect_1500_mhz(test, ppm_with_steady(test, 75));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(halts_do_not_lower_the_rate),
	KUNIT_CASE(resets_do_not_change_the_rate),
	KUNIT_CASE(rate_within_the_noise_is_the_tsc_s),
	KUNIT_CASE(spin_that_is_hardly_ever_steady_gives_no_rate),
	KUNIT_CASE(leaps_in_a_tenth_of_the_pieces_do_not_raise_the_rate),
	KUNIT_CASE(stamps_may_be_off_within_their_width),
	KUNIT_CASE(an_eighth_of_the_spin_must_be_steady),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_mperf_rate", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's timing of MPERF");
MODULE_LICENSE("GPL");
