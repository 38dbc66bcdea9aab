/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The two counters, and the arithmetic that all the rules share. Pure. */
#ifndef CPUCLK_PAIR_H
#define CPUCLK_PAIR_H

#include <linux/bits.h>
#include <linux/math64.h>
#include <linux/types.h>

/* A set of counters. */
#define CPUCLK_APERF	BIT(0)
#define CPUCLK_MPERF	BIT(1)
#define CPUCLK_BOTH	(CPUCLK_APERF | CPUCLK_MPERF)

/* Ratios of two rates are fixed-point numbers. */
#define CPUCLK_RATIO_SHIFT	32
#define CPUCLK_RATIO_ONE	BIT_ULL(CPUCLK_RATIO_SHIFT)
#define CPUCLK_RATIO_MAX_SHIFT	8

struct cpuclk_pair {
	u64 aperf;
	u64 mperf;
};

static inline void cpuclk_pair_add(struct cpuclk_pair *sum, const struct cpuclk_pair *gain)
{
	sum->aperf += gain->aperf;
	sum->mperf += gain->mperf;
}

static inline struct cpuclk_pair cpuclk_pair_since(const struct cpuclk_pair *now,
						   const struct cpuclk_pair *before)
{
	return (struct cpuclk_pair) { now->aperf - before->aperf, now->mperf - before->mperf };
}

/* @a - @b, or 0 where that would be negative. */
static inline u64 cpuclk_excess(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline u64 cpuclk_distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

/* @part / @whole. It is capped, since the division traps on a large quotient or on zero. */
static inline u64 cpuclk_ratio(u64 part, u64 whole)
{
	if (part >> CPUCLK_RATIO_MAX_SHIFT >= whole)
		return CPUCLK_RATIO_ONE << CPUCLK_RATIO_MAX_SHIFT;
	return mul_u64_u64_div_u64(part, CPUCLK_RATIO_ONE, whole);
}

static inline u64 cpuclk_scale(u64 ratio, u64 value)
{
	return mul_u64_u64_shr(value, ratio, CPUCLK_RATIO_SHIFT);
}

static inline u64 cpuclk_unscale(u64 ratio, u64 value)
{
	return cpuclk_scale(cpuclk_ratio(CPUCLK_RATIO_ONE, ratio), value);
}

/* @ratio times @khz, rounded. */
static inline u64 cpuclk_scale_khz(u64 ratio, u32 khz)
{
	return (mul_u64_u32_shr(ratio, khz, CPUCLK_RATIO_SHIFT - 1) + 1) / 2;
}

#endif
