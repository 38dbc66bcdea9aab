/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The one rule for a clock, which the dips, "cpuclk why" and "cpuclk top" share: a clock is slow
 * where it holds work up, and is under a share of the clock that is expected. Pure.
 */
#ifndef CPUCLK_EXPECTED_H
#define CPUCLK_EXPECTED_H

#include <linux/types.h>

#define CPUCLK_SLOW_PERCENT		90
/* Linux's governors raise the clock until the load is 80%. Well above that, work waits. */
#define CPUCLK_SATURATED_PERCENT	90
/* A CPU with less work than this takes no turbo from the others. */
#define CPUCLK_ACTIVE_PERCENT		10

static inline bool cpuclk_is_slow(u32 khz, u32 expected_khz, unsigned int percent)
{
	return khz && khz < expected_khz / 100 * percent;
}

/* Turbo sinks as more cores work. So a CPU has a usual clock for each eighth of its package. */
#define CPUCLK_LOAD_LEVELS	8

static inline unsigned int cpuclk_load_level(unsigned int busy_cpus, unsigned int cpus)
{
	if (busy_cpus >= cpus)
		return CPUCLK_LOAD_LEVELS - 1;
	return (busy_cpus * CPUCLK_LOAD_LEVELS - 1) / cpus;
}

/* One CPU's own history. Starts as zeroes. */
struct cpuclk_usual_clocks {
	u32 khz[CPUCLK_LOAD_LEVELS];
	/* The latest saturated windows: their lowest clock and load level, number and length. */
	struct {
		u32 khz;
		u8 level, windows;
		u64 ns;
	} run;
};

/* Adds a window of @ns. @khz is 0 unless the CPU was saturated, and not slow. */
void cpuclk_usual_add(struct cpuclk_usual_clocks *usual, u32 khz, u64 ns, unsigned int level);
/* The clock that it has kept at @level or above, or 0. */
u32 cpuclk_usual_khz(const struct cpuclk_usual_clocks *usual, unsigned int level);
/* The least clock to expect at @level: no less than @base_khz, and 0 where nothing is known. */
u32 cpuclk_expected_khz(const struct cpuclk_usual_clocks *usual, unsigned int level, u32 base_khz);

#endif
