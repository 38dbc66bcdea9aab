// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times MPERF against the TSC. No manual promises that they run at one rate,
 * and on Skylake clients and their successors they differ by up to 1.2%.
 */
#include <linux/irqflags.h>
#include <linux/math64.h>
#include <linux/sort.h>
#include <asm/tsc.h>

#include "calibrate.h"
#include "compat.h"
#include "tsc.h"

#define SPINS		5
#define MAX_TRIES	40
#define LONGEST_SPIN_US	2048
#define SHORTEST_SPIN_US 128
/* The smallest real difference known is 1,000 ppm; below 200 it is noise. */
#define SAME_RATE	(CPUCLK_RATIO_ONE / 5000)

struct stamp {
	u64 tsc;
	u64 mperf;
};

/* Not udelay(), which is MWAITX on AMD and TPAUSE on Intel: the counters may stop in those. */
void __init cpuclk_spin(unsigned int us)
{
	u64 start = rdtsc(), ticks = (u64)us * cpuclk_tsc_khz() / USEC_PER_MSEC;

	while (rdtsc() - start < ticks)
		cpu_relax();
}

/* Of a few moments at which MPERF moved (it may count in steps), the one timed most narrowly. */
static bool __init take_stamp(const struct cpuclk_source *source, struct stamp *stamp)
{
	u64 narrowest = U64_MAX, before, after, previous = 0, mperf = 0;
	struct cpuclk_pair raw;
	int i, moves = 0;

	local_irq_disable();
	for (i = 0; i < 256 && moves < 4; i++) {
		before = rdtsc_ordered();
		if (!source->read(&raw))
			break;
		after = rdtsc_ordered();
		if (i && raw.mperf != mperf) {
			moves++;
			if (after - previous < narrowest) {
				narrowest = after - previous;
				*stamp = (struct stamp) { before, raw.mperf };
			}
		}
		previous = before;
		mperf = raw.mperf;
	}
	local_irq_enable();
	return moves;
}

/* Returns 0 where a reset may have spoilt the spin. */
static u64 __init time_spin(const struct cpuclk_source *source, unsigned int us)
{
	struct stamp start, end;
	u64 mperf, tsc;

	if (!take_stamp(source, &start))
		return 0;
	cpuclk_spin(us);
	if (!take_stamp(source, &end))
		return 0;

	mperf = end.mperf - start.mperf;
	tsc = end.tsc - start.tsc;
	if (end.mperf <= start.mperf || end.mperf <= tsc || mperf >= 8 * tsc || mperf < tsc / 256)
		return 0;
	return mul_u64_u64_div_u64(mperf, CPUCLK_RATIO_ONE, tsc);
}

static int __init compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

u64 __init cpuclk_calibrate(const struct cpuclk_source *source)
{
	unsigned int us = LONGEST_SPIN_US, count = 0, try;
	u64 ratios[SPINS], median;

	for (try = 1; try <= MAX_TRIES && count < SPINS; try++) {
		ratios[count] = time_spin(source, us);
		if (ratios[count])
			count++;
		else if (try > SPINS && us > SHORTEST_SPIN_US)
			us /= 2;
		cond_resched();
	}
	if (count < SPINS)
		return 0;

	sort(ratios, SPINS, sizeof(*ratios), compare, NULL);
	median = ratios[SPINS / 2];
	return abs((s64)(median - CPUCLK_RATIO_ONE)) < SAME_RATE ? CPUCLK_RATIO_ONE : median;
}
