// SPDX-License-Identifier: MIT
/*
 * How many cycles does a hash of 1000 bytes take? Each byte waits for an XOR and a multiplication.
 *
 *	cc -O2 bench.c $(pkg-config --cflags --libs cpuclk) -o bench
 *	./bench
 */
#include <err.h>
#include <stdio.h>

#include <cpuclk.h>

#define SIZE 1000

static void fnv1a(void *argument)
{
	const unsigned char *bytes = argument;
	uint64_t hash = 0xcbf29ce484222325;

	for (int i = 0; i < SIZE; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3;
	CPUCLK_KEEP(hash);
}

int main(void)
{
	static unsigned char bytes[SIZE];
	struct cpuclk_bench_result result;
	int error = cpuclk_bench(fnv1a, bytes, NULL, &result);

	if (error)
		errx(1, "%s", cpuclk_strerror(error));
	printf("%.0f cycles (%.0f to %.0f), %.0f ns, by the method %s\n", result.cycles_mean,
	       result.cycles_mean_low, result.cycles_mean_high, result.ns, cpuclk_method_name(result.method));
	return 0;
}
