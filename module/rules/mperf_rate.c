// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * MPERF stands still while the core changes its clock or a host runs something
 * else, and it may be reset. So the stamps cut the spin into short pieces, and
 * only those count that kept the common pace. Where such pieces adjoin, the
 * errors of the stamps between them cancel.
 *
 * Each static function that returns a bool is a rule, as in ledger.c.
 */
#include <linux/kernel.h>
#include <linux/sort.h>

#include "mperf_rate.h"

#define PIECES		(CPUCLK_STAMPS - 1)
/* The smallest real difference known is 1,000 ppm; below 200 it is noise. */
#define SAME_RATE	(CPUCLK_RATIO_ONE / 5000)

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* The value of @spin's scratch that @quarters quarters of the others lie below. */
static u64 quartile(struct cpuclk_spin *spin, unsigned int quarters)
{
	sort(spin->scratch, PIECES, sizeof(u64), compare, NULL);
	return spin->scratch[PIECES * quarters / 4];
}

static bool is_disturbed(const struct cpuclk_stamp *start, u64 pace, u64 tolerance)
{
	u64 expected = cpuclk_scale(pace, start[1].tsc - start->tsc);
	u64 mperf = start[1].mperf - start->mperf;

	return cpuclk_distance(mperf, expected) > tolerance;
}

/* The edge of a halt may reach into the next piece by less than the tolerance. */
static bool adjoins_disturbed(const struct cpuclk_stamp *start, u64 pace, u64 tolerance)
{
	return is_disturbed(start - 1, pace, tolerance) || is_disturbed(start + 1, pace, tolerance);
}

static bool is_too_little(unsigned int pieces)
{
	return pieces < PIECES / 8;
}

static bool is_the_tsc_s_rate(u64 ratio)
{
	return cpuclk_distance(ratio, CPUCLK_RATIO_ONE) < SAME_RATE;
}

u64 cpuclk_mperf_rate(struct cpuclk_spin *spin)
{
	const struct cpuclk_stamp *stamps = spin->stamps;
	u64 pace, tolerance, ratio, mperf = 0, tsc = 0;
	unsigned int i, steady = 0;

	/* A disturbance only slows a piece, so the common pace is among the faster ones. */
	for (i = 0; i < PIECES; i++)
		spin->scratch[i] = cpuclk_ratio(cpuclk_excess(stamps[i + 1].mperf, stamps[i].mperf),
						stamps[i + 1].tsc - stamps[i].tsc);
	pace = quartile(spin, 3);
	for (i = 0; i < PIECES; i++)
		spin->scratch[i] = stamps[i].width;
	tolerance = cpuclk_scale(pace, 2 * quartile(spin, 2));

	for (i = 1; i < PIECES - 1; i++) {
		if (is_disturbed(&stamps[i], pace, tolerance) ||
		    adjoins_disturbed(&stamps[i], pace, tolerance))
			continue;
		mperf += stamps[i + 1].mperf - stamps[i].mperf;
		tsc += stamps[i + 1].tsc - stamps[i].tsc;
		steady++;
	}
	if (is_too_little(steady))
		return 0;
	ratio = cpuclk_ratio(mperf, tsc);
	return is_the_tsc_s_rate(ratio) ? CPUCLK_RATIO_ONE : ratio;
}
