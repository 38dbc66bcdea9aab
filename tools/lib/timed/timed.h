/* SPDX-License-Identifier: MIT */
/*
 * The method "timed": the clock of the calling CPU, from the time that it takes over chains of
 * dependent instructions. It needs no counter and no privilege. cpuclk-measure(1) has the reasons.
 * Not installed.
 */
#ifndef CPUCLK_TIMED_H
#define CPUCLK_TIMED_H

#include <stdint.h>

#include "system/tsc_timing.h"

/* The most rounds that are kept. Of a longer measurement, an even selection is. */
#define TIMED_ROUNDS 512

/* The best window of each chain within some 0.15 ms, in TSC ticks for one instruction. */
struct timed_round {
	float add, multiply, call;
};

struct timed_clock {
	double hz;		/* the median of the rounds; 0 where no figure can be trusted */
	double spread;		/* from their 10th to their 90th percentile, as a share of @hz */
	double tsc_hz;		/* over the same time */
	int multiply_cycles;	/* the latency that was found */
	int rounds, agreed;	/* how many were kept, and in how many the chains agreed */
	const char *fault;	/* why there is no figure, or NULL */
};

/* Keeps the CPU busy until its clock has stopped rising: for half of @limit_ns, up to all. */
void timed_ramp_up(uint64_t limit_ns);

/*
 * Keeps the CPU busy for @budget_ns of wall time, but for five rounds at least (under 1 ms at
 * 3 GHz). The caller pins the thread if the CPU matters. Returns 0; -EOPNOTSUPP where no figure
 * can ever be had, as in an emulator; or -EAGAIN where the chains disagreed this time.
 */
int timed_measure(uint64_t budget_ns, struct timed_clock *clock);

/* The clock within some 60 us, given two figures of an earlier measurement. 0 if the chains disagree. */
double timed_glance(int multiply_cycles, double tsc_hz);

/* Keeps the CPU busy for 4 ms. Returns the share of that CPU time in which interrupts, or a guest's host, had the core. */
double timed_interruptions(double tsc_hz);

/* timed_measure() in steps, for a caller who reads counters between them. Too large for a small stack. */
struct timed_loop {
	struct timed_round kept[TIMED_ROUNDS];
	struct tsc_stamp first;
	uint64_t rounds, stride;
	int count;
};

void timed_begin(struct timed_loop *loop);
/* Runs one round at least, and more until tsc_raw_clock_ns() reaches @end_ns. */
void timed_run(struct timed_loop *loop, uint64_t end_ns);
int timed_end(struct timed_loop *loop, struct timed_clock *clock);

/* The mean of the clocks before and after some work, of which either may be 0 for unknown. */
static inline double timed_mean_hz(double before, double after)
{
	return ((before ?: after) + (after ?: before)) / 2;
}

/* Pure: what timed_measure() makes of at most TIMED_ROUNDS rounds, and returns. */
int timed_judge(const struct timed_round *rounds, int count, double tsc_hz,
		struct timed_clock *clock);

#endif
