// SPDX-License-Identifier: MIT
#include <sched.h>

#include "cpuclk.h"
#include "tsc_timing.h"

#define READINGS	64
/* A stamp is good to a few nanoseconds, so this gives the rate to well under 1 ppm. */
#define MEASURE_NS	5000000

/*
 * Each reading of the clock lies between two of the TSC. Those that took long were interrupted,
 * and are left out. The rest are averaged, because both clocks move in steps: the TSC of a
 * Zen 2 moves once in 10 ns.
 */
struct tsc_stamp tsc_stamp(void)
{
	struct { uint64_t tsc, ns, took; } readings[READINGS], *best = readings, *r;
	struct tsc_stamp stamp;
	int count = 0, steps = 0;

	for (r = readings; r < readings + READINGS; r++) {
		r->tsc = cpuclk_tsc();
		r->ns = tsc_raw_clock_ns();
		r->took = cpuclk_tsc() - r->tsc;
		steps += r > readings && r->ns != r[-1].ns;
		if (r->took < best->took)
			best = r;
	}
	/* The slowest timer, ACPI's, steps every 280 ns, and takes longer than that to read. */
	stamp = (struct tsc_stamp){ .tsc = best->tsc, .ns = best->ns, .precise = steps > 2 };
	for (r = readings; r < readings + READINGS; r++) {
		if (r->took > best->took + best->took / 2)
			continue;
		stamp.more_ticks += (int64_t)(r->tsc - best->tsc) + r->took / 2.0;
		stamp.more_ns += (int64_t)(r->ns - best->ns);
		count++;
	}
	stamp.more_ticks /= count;
	stamp.more_ns /= count;
	return stamp;
}

double tsc_hz_between(const struct tsc_stamp *first, const struct tsc_stamp *last)
{
	double ticks = (int64_t)(last->tsc - first->tsc) + last->more_ticks - first->more_ticks;
	double ns = (int64_t)(last->ns - first->ns) + last->more_ns - first->more_ns;

	return first->precise && last->precise && ticks > 0 && ns > 0 ? ticks / ns * 1e9 : 0;
}

/* It spins because some TSCs stop in sleep, and starts again on a move because some differ. */
double tsc_time_hz(uint64_t spin_ns)
{
	struct tsc_stamp first, last;
	int cpu, tries = 3;

	do {
		cpu = sched_getcpu();
		first = tsc_stamp();
		while (tsc_raw_clock_ns() - first.ns < spin_ns)
			;
		last = tsc_stamp();
	} while (sched_getcpu() != cpu && --tries);
	return tsc_hz_between(&first, &last);
}

uint64_t tsc_measure_hz(void)
{
	return tsc_time_hz(MEASURE_NS) + 0.5;
}
