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
#include "tuning.h"

#define PIECES		(CPUCLK_STAMPS - 1)

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* Sorts the pieces' values in @spin's scratch, and returns the one at @rank from the lowest. */
static u64 ranked(struct cpuclk_spin *spin, unsigned int rank)
{
	sort(spin->scratch, PIECES, sizeof(u64), compare, NULL);
	return spin->scratch[rank];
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

static bool are_too_few(unsigned int pieces)
{
	return pieces < PIECES / STEADY_PIECES_DIVISOR;
}

static bool equals_tsc_rate(u64 ratio)
{
	return cpuclk_distance(ratio, CPUCLK_RATIO_ONE) < CPUCLK_RATIO_ONE / SAME_RATE_DIVISOR;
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
	pace = ranked(spin, PIECES - 1 - (PIECES - 1) / FASTER_PIECES_DIVISOR);
	for (i = 0; i < PIECES; i++)
		spin->scratch[i] = stamps[i].width;
	tolerance = cpuclk_scale(pace, ranked(spin, PIECES / 2) * PIECE_ERROR_PERCENT / 100);

	for (i = 1; i < PIECES - 1; i++) {
		if (is_disturbed(&stamps[i], pace, tolerance) ||
		    adjoins_disturbed(&stamps[i], pace, tolerance))
			continue;
		mperf += stamps[i + 1].mperf - stamps[i].mperf;
		tsc += stamps[i + 1].tsc - stamps[i].tsc;
		steady++;
	}
	if (are_too_few(steady))
		return 0;
	ratio = cpuclk_ratio(mperf, tsc);
	return equals_tsc_rate(ratio) ? CPUCLK_RATIO_ONE : ratio;
}
