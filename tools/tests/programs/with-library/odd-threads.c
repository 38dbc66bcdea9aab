// SPDX-License-Identifier: GPL-2.0-only
/* Uses the library from threads that are out of the ordinary, and prints each call's error. */
#include <cpuclk.h>
#include <pthread.h>
#include <stdio.h>

#define SMALL_STACK 16384

static struct cpuclk *clk;
static int errors[8], calls;

static void nothing(void *argument)
{
	CPUCLK_KEEP(argument);
}

static void *count_region(void *argument)
{
	struct cpuclk_result result;

	errors[calls++] = cpuclk_begin(clk) ?: cpuclk_end(clk, &result);
	return argument;
}

static void *use_all(void *argument)
{
	struct cpuclk_bench_result result;
	uint64_t hz;

	errors[calls++] = cpuclk_open(&clk, CPUCLK_ANY);
	errors[calls++] = cpuclk_bench(nothing, NULL, NULL, &result);
	errors[calls++] = cpuclk_tsc_hz(&hz);
	return count_region(argument);
}

/* The second thread gets the stack of the first, and with it the same pthread_t. */
int main(int argc, char **argv __attribute__((unused)))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	if (argc > 1 && pthread_attr_setstacksize(&attributes, SMALL_STACK))
		return 1;
	if (pthread_create(&thread, &attributes, use_all, NULL) || pthread_join(thread, NULL) ||
	    pthread_create(&thread, &attributes, count_region, NULL) || pthread_join(thread, NULL))
		return 1;
	for (int i = 0; i < calls; i++)
		printf("%d%c", -errors[i], i + 1 < calls ? ' ' : '\n');
	return 0;
}
