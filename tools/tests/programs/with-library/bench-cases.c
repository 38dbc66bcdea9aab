// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: bench-cases CASE
 * Gives the library a function whose cost is known, and prints a line of shell assignments. The
 * cases "text", "markdown" and "json" print a table instead.
 */
#include <cpuclk.h>
#include <locale.h>
#include <pthread.h>
#include <sys/wait.h>

#include "model.h"

#define ADD(count) do { \
	uint64_t sum = 1; \
	__asm__ __volatile__(".rept %c1\n add %0, %0\n .endr" : "+r"(sum) : "i"(count) : "cc"); \
} while (0)
#define DEFINE_CHAIN(count) static void add##count(void *unused __attribute__((unused))) { ADD(count); }

DEFINE_CHAIN(0)
DEFINE_CHAIN(20)
DEFINE_CHAIN(100)
DEFINE_CHAIN(1000)

/* One call in @period costs so much more that the mean is four times the usual. */
static void uneven(void *period)
{
	static size_t calls;

	ADD(100);
	if (++calls < (size_t)period)
		return;
	for (; calls; calls--)
		__asm__ __volatile__(".rept 300\n add %0, %0\n .endr" : "+r"(period) : : "cc");
}

static void *work(void *argument)
{
	for (int i = 0; i < 100; i++)
		add1000(argument);
	return NULL;
}

static void in_a_thread(void *argument)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, work, argument))
		pthread_join(thread, NULL);
}

static void in_a_child(void *argument __attribute__((unused)))
{
	if (!fork())
		_exit(0);
	wait(NULL);
}

static void length(void *bytes, size_t size)
{
	if (((char *)bytes)[size] || (size && !*(uint64_t *)bytes))
		errx(1, "the bytes are not as promised");
	while (size--)
		add100(NULL);
}

static const struct {
	const char *name;
	void (*function)(void *argument), (*against)(void *argument);
	size_t argument;
} cases[] = {
	{ "0", add0, NULL, 0 }, { "20", add20, NULL, 0 }, { "100", add100, NULL, 0 }, { "1000", add1000, NULL, 0 },
	{ "seldom", uneven, NULL, 4096 }, { "often", uneven, NULL, 32 },
	{ "thread", in_a_thread, NULL, 0 }, { "child", in_a_child, NULL, 0 },
	{ "pair", uneven, add100, 4096 },
};

int main(int argc, char **argv)
{
	const struct cpuclk_function functions[] = { CPUCLK_FUNCTION(length), { "a|*\"\\\033", length, NULL } };
	const char *name = argc > 1 ? argv[1] : "", *formats[] = { "text", "markdown", "json" };
	const struct cpuclk_bench_options brief = { .time_ns = 5000000 };
	struct cpuclk_bench_result result = {};
	struct cpuclk_ratio ratio = {};
	int error = 1;

	setlocale(LC_ALL, "");
	for (int format = 0; format < 3; format++)
		if (!strcmp(name, formats[format]))
			return -cpuclk_bench_table(functions, 2, (size_t []){ 0, 64 }, 2, &brief, format, stdout);
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		void *argument = (void *)cases[i].argument;

		if (!strcmp(name, cases[i].name) && cases[i].against)
			error = cpuclk_bench_pair(cases[i].against, NULL, cases[i].function, argument, NULL, &ratio);
		else if (!strcmp(name, cases[i].name))
			error = cpuclk_bench(cases[i].function, argument, NULL, &result);
	}
	if (error)
		errx(1, "%s: %s", name, error > 0 ? "no such case" : cpuclk_strerror(error));
	printf("mean=%.1f low=%.1f median=%.1f ratio=%.4f flags=%" PRIu64 "\n", result.cycles_mean, result.cycles_mean_low,
	       result.cycles, ratio.ratio, (result.flags | ratio.flags) & (CPUCLK_INCOMPLETE | CPUCLK_OTHER_THREADS | CPUCLK_BELOW_FLOOR | CPUCLK_UNEVEN));
	return 0;
}
