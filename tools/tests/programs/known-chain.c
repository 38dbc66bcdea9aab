// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints the clock in MHz by a chain that cpuclk does not use, and by another timer. A rotation
 * and an exclusive or take one cycle each on every core since the Core 2 and the K8.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define LOOPS	2000
#define PAIRS	50
#define WINDOWS	301

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static int ascending(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

int main(void)
{
	double mhz[WINDOWS];
	uint64_t value = 1;

	/* The first passes only warm the core up. */
	for (int i = 0; i < 3 * WINDOWS; i++) {
		double start = now_ns();

		for (int loop = 0; loop < LOOPS; loop++)
			__asm__ __volatile__(".rept %c2\n rol $3, %0\n xor %1, %0\n .endr"
					     : "+r"(value) : "r"((uint64_t)start), "i"(PAIRS) : "cc");
		mhz[i % WINDOWS] = 2e3 * LOOPS * PAIRS / (now_ns() - start);
	}
	qsort(mhz, WINDOWS, sizeof(*mhz), ascending);
	printf("%.1f\n", mhz[WINDOWS * 3 / 4]);
	return 0;
}
