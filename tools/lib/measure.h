/* SPDX-License-Identifier: MIT */
/* cpuclk_measure() in steps, for a caller with many CPUs to measure. Not installed. */
#ifndef CPUCLK_MEASURE_H
#define CPUCLK_MEASURE_H

#include "backend.h"

#define MEASURE_DEFAULT_NS 150000000

/* Fills @plan, which starts as zeroes, and which threads may then share. Returns as plan_clocks(). */
int measure_choose(struct plan *plan, enum method wanted);

/* The calling thread's counters, or NULL. This and their cpuclk_close() may sleep for tens of milliseconds. */
struct cpuclk *measure_open(const struct plan *plan);

/* Keeps the CPU busy for @time_ns, of which up to two thirds go to ramping up. */
void measure_clock(const struct plan *plan, struct cpuclk *clk, uint64_t time_ns, struct cpuclk_clock *clock);

/* Keeps it busy for about 0.3 ms, as the measurement would. */
void measure_spin(void);

#endif
