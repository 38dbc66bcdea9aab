// SPDX-License-Identifier: GPL-2.0-only
/* For "make bench", in a guest where a nanosecond is an instruction: what tasks pay. */
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "tests/programs/event.h"

#define SWITCHES 100
/* The default processor's. */
#define MPERF_GHZ 2.7
#define SLEEPS 20
#define SLEEP_NS 100000

/* The pair, or with "library" what libcpuclk opens: a group of all four events. */
static void count(const char *pmu, int pid)
{
	static const char *const names[] = { "aperf", "mperf", "aperf_estimated", "mperf_estimated" };
	bool library = !strcmp(pmu, "library");
	int leader = -1;

	for (int i = 0; i < (library ? 4 : 2); i++) {
		struct perf_event_attr attr = named_event(library ? "cpuclk" : pmu, names[i]);
		int fd = open_event(&attr, pid, -1, leader);

		if (fd < 0)
			err(1, "an event of %s", pmu);
		if (library && !i)
			leader = fd;
	}
}

/* A round trip to another task and back: this one is switched out once and in once. */
static void round_trip(const char *pmu, bool count_a_sleeper)
{
	uint64_t best = UINT64_MAX, fewest = UINT64_MAX, start, reads;
	int ping[2], pong[2], sleeper, msr = open_msr(1);
	char byte = 0;

	if (pipe(ping) || pipe(pong))
		err(1, "pipe");
	sleeper = fork();
	if (!sleeper)
		pause();
	if (!fork()) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			;
		exit(0);
	}
	if (pmu)
		count(pmu, count_a_sleeper ? sleeper : 0);
	for (int round = 0; round < 20; round++) {
		reads = read_msr(msr, COUNTER_READS);
		start = now_ns();
		for (int i = 0; i < SWITCHES; i++)
			if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
				err(1, "ping");
		start = now_ns() - start;
		best = MIN(best, start);
		reads = read_msr(msr, COUNTER_READS) - reads;
		fewest = MIN(fewest, reads);
	}
	kill(sleeper, SIGKILL);
	printf("%lu %lu\n", best / SWITCHES, fewest / SWITCHES);
}

static int compare(const void *a, const void *b)
{
	return *(const int64_t *)a - *(const int64_t *)b;
}

/*
 * A sleep and its wake. Prints their instructions and counter reads in the best
 * round, the median instructions from the timer's expiry to the task, and the
 * mean instructions in all rounds, which take a second and include every timer.
 */
static void sleeps(void)
{
	enum { rounds = 1000000000 / SLEEP_NS / SLEEPS };
	static uint64_t lates[rounds * SLEEPS];
	uint64_t best = UINT64_MAX, fewest = UINT64_MAX, all = 0;
	int msr = open_msr(1);

	/* With less, a timer that fires a moment early costs a second wake. */
	prctl(PR_SET_TIMERSLACK, 1000);
	for (int round = 0; round < rounds; round++) {
		uint64_t reads = read_msr(msr, COUNTER_READS), ticks = read_msr(msr, TRUE_MPERF);
		uint64_t at = now_ns();

		for (int i = 0; i < SLEEPS; i++) {
			/* A varying length lets the rounding of the timer average out. */
			at += SLEEP_NS + lrand48() % 200;
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
					&(struct timespec) { at / 1000000000, at % 1000000000 }, NULL);
			lates[round * SLEEPS + i] = now_ns() - at;
		}
		ticks = read_msr(msr, TRUE_MPERF) - ticks;
		reads = read_msr(msr, COUNTER_READS) - reads;
		best = MIN(best, ticks);
		fewest = MIN(fewest, reads);
		all += ticks;
	}
	qsort(lates, rounds * SLEEPS, sizeof(*lates), compare);
	printf("%.0f %lu %lu %.0f\n", best / MPERF_GHZ / SLEEPS, fewest / SLEEPS,
	       lates[rounds * SLEEPS / 2], all / MPERF_GHZ / SLEEPS / rounds);
}

/*
 * A burst of just over a tick of 4 ms, with its sleep and wake. Prints the instructions and the
 * counter reads of the cheapest one. Each starts at the same point between two ticks.
 */
static void tick_bursts(void)
{
	const uint64_t period = 8000000;
	uint64_t best = UINT64_MAX, fewest = UINT64_MAX;
	int msr = open_msr(1);

	prctl(PR_SET_TIMERSLACK, 1000);
	for (int round = 0; round < 200; round++) {
		uint64_t reads = read_msr(msr, COUNTER_READS), ticks = read_msr(msr, TRUE_MPERF);
		uint64_t at = (now_ns() / period + 1) * period + 1000000;

		burn(10500);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec) { at / 1000000000, at % 1000000000 }, NULL);
		ticks = read_msr(msr, TRUE_MPERF) - ticks;
		reads = read_msr(msr, COUNTER_READS) - reads;
		/* The first rounds find their place between the ticks. */
		best = round < 2 ? best : MIN(best, ticks);
		fewest = round < 2 ? fewest : MIN(fewest, reads);
	}
	printf("%.0f %lu\n", best / MPERF_GHZ, fewest);
}

/* The time that a fixed five seconds of work take. */
static uint64_t fixed_work(void)
{
	uint64_t best = UINT64_MAX, start;

	for (int round = 0; round < 5; round++) {
		start = now_ns();
		burn(12500000);
		start = now_ns() - start;
		best = MIN(best, start);
	}
	return best;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: task-cost work | sleep | burst | switch [PMU|library [other]]");
	pin(1);
	if (!strcmp(argv[1], "work"))
		printf("%lu\n", fixed_work());
	else if (!strcmp(argv[1], "sleep"))
		sleeps();
	else if (!strcmp(argv[1], "burst"))
		tick_bursts();
	else
		round_trip(argv[2], argc > 3);
	return 0;
}
