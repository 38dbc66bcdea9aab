/* SPDX-License-Identifier: MIT */
/*
 * The clock that the calling CPU reaches when busy: timed, and counted too where that works.
 * Not installed.
 */
#ifndef CPUCLK_MEASURE_H
#define CPUCLK_MEASURE_H

#include "plan.h"
#include "timed/timed.h"

struct busy_clock {
	/* The counted figure, or else the timed one. 0 where neither can be trusted. */
	double hz, spread;
	/* Both are of the same loop. Each is 0 where it has no figure. */
	double counted_hz;
	struct timed_clock timed;
	/* Why a figure is missing, or that the two differ; else NULL. */
	const char *note;
};

/* Fills @plan, which threads may then share. Returns as method_choose() does. */
int measure_choose(struct plan *plan, enum method wanted);

/* Keeps the CPU busy for @time_ns, of which up to two thirds go to ramping up. */
void measure_clock(struct plan *plan, uint64_t time_ns, struct busy_clock *clock);

#endif
