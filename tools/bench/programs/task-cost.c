// SPDX-License-Identifier: GPL-2.0-only
/* For "make bench", in a guest where a nanosecond is an instruction: what tasks pay. */
#include <signal.h>

#include "tests/programs/event.h"

#define SWITCHES 100

static void count(const char *pmu, int pid)
{
	for (int i = 0; i < 2; i++) {
		struct perf_event_attr attr = named_event(pmu, i ? "mperf" : "aperf");

		if (open_event(&attr, pid, -1, -1) < 0)
			err(1, "an event of %s", pmu);
	}
}

/* A round trip to another task and back: this one is switched out once and in once. */
static uint64_t round_trip(const char *pmu, bool count_a_sleeper)
{
	uint64_t best = UINT64_MAX, start;
	int ping[2], pong[2], sleeper;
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
		start = now_ns();
		for (int i = 0; i < SWITCHES; i++)
			if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
				err(1, "ping");
		start = now_ns() - start;
		best = start < best ? start : best;
	}
	kill(sleeper, SIGKILL);
	return best / SWITCHES;
}

/* The time that a fixed five seconds of work take. */
static uint64_t fixed_work(void)
{
	uint64_t best = UINT64_MAX, start;

	for (int round = 0; round < 5; round++) {
		start = now_ns();
		burn(12500000);
		start = now_ns() - start;
		best = start < best ? start : best;
	}
	return best;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: task-cost work | task-cost switch [PMU [other]]");
	pin(1);
	printf("%lu\n", strcmp(argv[1], "work") ? round_trip(argv[2], argc > 3) : fixed_work());
	return 0;
}
