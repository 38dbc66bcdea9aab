/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A total that outgrows 64 bits, as that of 384 CPUs at 3.7 GHz does in 150 days. Pure.
 *
 * It is kept as its low 64 bits, and a count of how often their top bit has flipped.
 * The two are not updated together. But the top bit must equal the count's lowest
 * bit, so a reader can tell when the latest flip has yet to be counted.
 */
#ifndef CPUCLK_WIDE_H
#define CPUCLK_WIDE_H

#include <linux/types.h>

/* Holds totals of up to 95 bits, which have 29 digits. */
#define cpuclk_wide_t		unsigned __int128
#define CPUCLK_WIDE_DIGITS	29

/* Does adding @gain, which is below 2^63, flip the top bit of @low? */
static inline bool cpuclk_wide_flips(u64 low, u64 gain)
{
	return (low ^ (low + gain)) >> 63;
}

/* @flips was read before @low. */
static inline cpuclk_wide_t cpuclk_wide_total(u32 flips, u64 low)
{
	flips += (flips ^ low >> 63) & 1;
	return (cpuclk_wide_t)(flips / 2) << 64 | low;
}

/* Writes the digits so that they end at @end, and returns the first. */
static inline char *cpuclk_wide_format(char *end, cpuclk_wide_t total)
{
	/* The kernel cannot divide 128 bits, so this is a long division in two parts. */
	u64 upper = total >> 32, lower = (u32)total;

	do {
		lower += upper % 10 << 32;
		*--end = '0' + lower % 10;
		upper /= 10;
		lower /= 10;
	} while (upper || lower);
	return end;
}

#endif
