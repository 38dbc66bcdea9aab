// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives cpuclk_bench() 1000 dependent multiplications, in THREADS threads at once. Each prints a
 * line of shell assignments. METHOD is a number, and 0 is any.
 */
#include <cpuclk.h>
#include <pthread.h>

#include "model.h"

#define MAX_THREADS 8

static struct cpuclk_bench_options options = { .time_ns = 30000000 };

static void multiply(void *argument)
{
	uint64_t product = (uintptr_t)argument | 3;

	__asm__ __volatile__(".rept 1000\n imul %0, %0\n .endr" : "+r"(product));
}

static void *bench(void *argument)
{
	struct cpuclk_bench_result result = { 0 };
	uint64_t start_ns = now_ns();
	int error;

	error = cpuclk_bench(multiply, argument, &options, &result);
	printf("error=%d method=%s flags=%" PRIu64 " cycles=%.1f low=%.1f high=%.1f median=%.1f ns=%.1f ipc=%.4f passes=%" PRIu64 " took_ms=%" PRIu64 " events='%.1f %.1f %.1f %.1f %.1f %.1f %.1f %.1f %.1f' # %s\n",
	       -error, cpuclk_method_name(result.method), result.flags, result.cycles_mean, result.cycles_mean_low,
	       result.cycles_mean_high, result.cycles, result.ns, result.instructions_per_cycle, result.passes,
	       (now_ns() - start_ns) / 1000000, result.events[0], result.events[1], result.events[2],
	       result.events[3], result.events[4], result.events[5], result.events[6], result.events[7],
	       result.events[8], cpuclk_strerror(error));
	return NULL;
}

int main(int argc, char **argv)
{
	int count = argc > 2 ? atoi(argv[1]) : 0;
	pthread_t threads[MAX_THREADS];

	if (count < 1 || count > MAX_THREADS)
		errx(2, "usage: multiply THREADS METHOD [EVENTS]");
	options.method = atoi(argv[2]);
	options.events = argv[3];
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, bench, NULL);
	while (count--)
		pthread_join(threads[count], NULL);
	return 0;
}
