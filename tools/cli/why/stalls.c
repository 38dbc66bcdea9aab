// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "common/processor.h"
#include "lib/system/clock.h"
#include "lib/system/statistics.h"
#include "stalls.h"

/* An ordinary interrupt is shorter. */
#define MIN_GAP_NS	20000
#define MAX_GAPS	16384
/* The loop runs for as long as this many SMIs take to come, within these bounds. */
#define SMIS_TO_TIME	32
#define MIN_SMI_LOOP_S	0.1
#define MAX_SMI_LOOP_S	1.0
/* A stall must last this long to cost even the fastest kernel a timer tick. */
#define LONG_GAP_NS	1000000
/* A real-time task may keep the loop from its CPU. */
#define MAX_WAIT_S	3

struct loop {
	double seconds, ran_ns, gaps_ns;
	/* Unless NULL, gets each gap. */
	double *gaps;
	int count;
};

/* The thread's own clock stands while it is preempted, and runs on during a stall. */
static void *find_gaps(void *argument)
{
	struct loop *loop = argument;
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + loop->seconds * 1e9;
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), before_ns, now_ns = start_ns;

	do {
		before_ns = now_ns;
		now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (now_ns - before_ns < MIN_GAP_NS)
			continue;
		loop->gaps_ns += now_ns - before_ns;
		if (loop->gaps)
			loop->gaps[loop->count++] = now_ns - before_ns;
	} while (loop->gaps ? loop->count < MAX_GAPS && now_ns - start_ns < loop->seconds * 1e9 :
			      clock_ns(CLOCK_MONOTONIC) < end_ns);
	loop->ran_ns = now_ns - start_ns;
	return NULL;
}

double stalls_share(double seconds)
{
	struct loop loop = { .seconds = seconds };

	find_gaps(&loop);
	return loop.ran_ns ? loop.gaps_ns / loop.ran_ns : 0;
}

/* The processor counts SMIs, but does not time them. They are the longest gaps, and this is their median. */
double stalls_time_smi(int cpu, double smis_per_s, bool are_long)
{
	static double gaps[MAX_GAPS];
	static struct loop loop = { .gaps = gaps };
	struct timespec deadline;
	pthread_t thread;
	int rank;

	loop.seconds = fmin(fmax(SMIS_TO_TIME / smis_per_s, MIN_SMI_LOOP_S), MAX_SMI_LOOP_S);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += MAX_WAIT_S;
	if (thread_start_on(cpu, &thread, find_gaps, &loop) || pthread_timedjoin_np(thread, NULL, &deadline))
		return NAN;
	sort_ascending(gaps, loop.count);
	rank = loop.count - 1 - (int)(smis_per_s * loop.ran_ns / 1e9 / 2);
	/* Of rare ones, the loop may by luck have met fewer than half. */
	while (are_long && smis_per_s * MAX_SMI_LOOP_S < SMIS_TO_TIME && rank < loop.count &&
	       (rank < 0 || gaps[rank] < LONG_GAP_NS))
		rank++;
	return rank == loop.count ? NAN : (rank < 0 ? MIN_GAP_NS : gaps[rank]) / 1e9;
}
