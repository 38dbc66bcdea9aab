// SPDX-License-Identifier: MIT
/*
 * How many cycles does it take to sort 1000 numbers?
 *
 *	cc -O2 example.c $(pkg-config --cflags --libs cpuclk) -o example
 *	./example [rdpmc]
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include <cpuclk.h>

#define COUNT 1000

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void check(int error)
{
	if (error)
		errx(1, "%s", cpuclk_strerror(error));
}

int main(int argc, char **argv)
{
	struct cpuclk_result result;
	struct cpuclk *clk;
	int numbers[COUNT];

	if (argc > 2 || (argc == 2 && strcasecmp(argv[1], "rdpmc")))
		errx(2, "usage: example [rdpmc]");
	for (int i = 0; i < COUNT; i++)
		numbers[i] = i * 7919 % COUNT;

	check(cpuclk_open(&clk, argc == 2 ? CPUCLK_RDPMC : 0));
	check(cpuclk_begin(clk));
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	check(cpuclk_end(clk, &result));
	cpuclk_close(clk);

	printf("%" PRIu64 " cycles%s%s, of which measuring took about %" PRIu64 "\n", result.cycles,
	       result.flags & CPUCLK_USER_ONLY ? " in user mode" : "",
	       result.flags & CPUCLK_ESTIMATED ? " (partly estimated)" : "", result.overhead_cycles);
	if (!(result.flags & CPUCLK_REF_UNKNOWN))
		printf("%" PRIu64 " reference cycles\n", result.ref_cycles);
	printf("%" PRIu64 " ns\n", result.elapsed_ns);
	return 0;
}
