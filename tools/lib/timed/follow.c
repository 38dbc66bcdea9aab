// SPDX-License-Identifier: MIT
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "follow.h"
#include "system/statistics.h"

/* The visits begin closer together, for the sake of short runs. Each holds the process up for 0.1 ms. */
#define FIRST_VISIT_NS	5000000
#define VISIT_NS	20000000
/* The search for a large family's CPUs takes no more than this share of the caller's. */
#define SEARCH_DIVISOR	50
/* Interruptions come in bursts, so the probes are spread over the run. More than this share is a burst. */
#define PROBE_NS	80000000
#define MIN_PROBES	7
#define MOST_INTERRUPTED 0.05

struct visit {
	struct cpu_list busy;
	cpu_set_t home[MAX_CPUS / CPU_SETSIZE], away[MAX_CPUS / CPU_SETSIZE];
};

void follower_begin(struct follower *follower)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	*follower = (struct follower){ .start_ns = now_ns, .last_ns = now_ns, .next_ns = now_ns + FIRST_VISIT_NS };
}

/* Each busy CPU has its turn. One that the caller may not use, such as an isolated one, is left alone. */
static double glance_at_one(struct visit *visit, unsigned int turn, const struct timed_clock *known, int *busy_count)
{
	int cpu = -1;
	double hz;

	if (sched_getaffinity(0, sizeof(visit->home), visit->home))
		return 0;
	for (int i = 0; i < MAX_CPUS; i++) {
		visit->busy.has[i] = visit->busy.has[i] && CPU_ISSET_S(i, sizeof(visit->home), visit->home);
		*busy_count += visit->busy.has[i];
	}
	if (!*busy_count)
		return 0;
	for (int left = turn % *busy_count; left >= 0;)
		left -= visit->busy.has[++cpu];
	CPU_SET_S(cpu, sizeof(visit->away), visit->away);
	if (sched_setaffinity(0, sizeof(visit->away), visit->away))
		return 0;
	hz = timed_glance(known->multiply_cycles, known->tsc_hz);
	sched_setaffinity(0, sizeof(visit->home), visit->home);
	return hz;
}

void follower_poll(struct follower *follower, const struct process *process, const struct timed_clock *known)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), search_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct visit *visit = now_ns < follower->next_ns ? NULL : calloc(1, sizeof(*visit));
	int busy_count = 0;
	double hz, weight;

	if (!visit)
		return;
	process_cpus(process, &visit->busy);
	search_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - search_ns;
	if (follower->probes && follower->probe_count < MAX_PROBES && !visit->busy.has[(unsigned int)sched_getcpu() % MAX_CPUS] &&
	    memchr(visit->busy.has, true, MAX_CPUS) && now_ns - follower->start_ns > PROBE_NS * (follower->probe_count + 1ULL))
		follower->interrupted[follower->probe_count++] = timed_interruptions(known->tsc_hz);
	hz = glance_at_one(visit, follower->visits++, known, &busy_count);
	free(visit);
	weight = hz ? (double)busy_count * (now_ns - follower->last_ns) : 0;
	follower->weighted_hz += weight * hz;
	follower->weight += weight;
	follower->last_ns = now_ns;
	follower->next_ns = now_ns + MAX(MIN(now_ns - follower->start_ns, VISIT_NS), search_ns * SEARCH_DIVISOR);
}

double follower_working_share(struct follower *follower, const struct timed_clock *known)
{
	double share;

	while (follower->probe_count < MIN_PROBES)
		follower->interrupted[follower->probe_count++] = timed_interruptions(known->tsc_hz);
	share = summarize(follower->interrupted, follower->probe_count).median;
	return 1 - MIN(MAX(share, 0), MOST_INTERRUPTED);
}
