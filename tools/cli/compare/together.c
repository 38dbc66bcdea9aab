// SPDX-License-Identifier: GPL-2.0-only
/*
 * One round in which the commands share a CPU. The scheduler switches between them every few
 * milliseconds, so all meet the same clock and the same neighbours. A process can count only one
 * command's descendants at a time, so each command has a helper process.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "together.h"

/* A command that would end alone for less than this share of its run is not worth a filler. */
#define ALONE_SHARE	0.1
#define LOOK_NS		NS_PER_S

struct shared {
	atomic_int counted_runs_left;
	struct turn turns[MAX_TOGETHER];
};

void stay_on_this_cpu(void)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {};

	CPU_SET_S(sched_getcpu(), sizeof(mask), mask);
	if (sched_setaffinity(0, sizeof(mask), mask))
		err(EXIT_FAILURE, "--together: cannot keep the commands on one CPU");
}

/* By the sums so far, and before the first round by the runs alone. */
static bool ends_early(const struct contest *contest, const struct contender *c)
{
	for_each_contender(other, contest)
		if (c->sum.value + c->alone.cycles < (1 - ALONE_SHARE) * (other->sum.value + other->alone.cycles))
			return true;
	return false;
}

/*
 * Sharing costs cycles, for switches and cold caches. So that the longer commands pay as much of
 * that as the others, a short one goes on running as a filler, uncounted, until they have ended.
 */
static _Noreturn void help(const struct contest *contest, int i, struct shared *shared)
{
	static const enum run_step again[] = { STEP_CONCLUDE, STEP_PREPARE, STEP_COMMAND };
	const struct contender *c = &contest->contenders[i];
	struct turn *turn = &shared->turns[i], filler;
	bool fills;

	launch(c, STEP_COMMAND, true, &filler);
	*turn = filler;
	fills = !turn->refused && !turn->outcome.exec_status && ends_early(contest, c);
	shared->counted_runs_left--;
	while (fills && shared->counted_runs_left > 0) {
		for (size_t step = 0; step < ARRAY_SIZE(again) && fills && !turn->outcome.interrupted; step++) {
			launch(c, again[step], false, &filler);
			turn->outcome.interrupted = filler.outcome.interrupted;
			fills = !filler.outcome.exec_status;
		}
		fills &= !turn->outcome.interrupted;
	}
	_exit(0);
}

/* An estimate is CPU time times a clock that each helper has timed by itself. Runs of one length met the same one. */
static void share_the_clock(const struct contest *contest, struct turn *turns)
{
	double khz = 0;

	for (int i = 0; i < contest->count; i++) {
		const struct outcome *run = &turns[i].outcome;

		if (run->counts[CYCLES].estimated != run->counts[CYCLES].value || !run->result.freq_khz ||
		    ends_early(contest, &contest->contenders[i]))
			return;
		khz += (double)run->result.freq_khz / contest->count;
	}
	for (int i = 0; i < contest->count; i++) {
		struct count *cycles = &turns[i].outcome.counts[CYCLES];

		cycles->estimated = cycles->value = khz * turns[i].outcome.result.cpu_ns / 1e6;
	}
}

/* Once one helper has been asked to stop, so are the others. One that dies must not keep fillers running. */
static void wait_for_helpers(struct child *helpers, int count, struct shared *shared)
{
	int left = count;

	for (int i = 0; left; i = (i + 1) % count) {
		if (!helpers[i].pid || !child_wait(&helpers[i], LOOK_NS))
			continue;
		helpers[i].pid = 0;
		left--;
		shared->turns[i].outcome.interrupted |= helpers[i].interrupted;
		if (helpers[i].wait_status)
			shared->counted_runs_left = 0;
		for (int other = 0; helpers[i].interrupted && other < count; other++)
			if (helpers[other].pid)
				kill(helpers[other].pid, SIGTERM);
	}
}

struct turn *run_together(const struct contest *contest, const int *order)
{
	struct child helpers[MAX_TOGETHER];
	static struct shared *shared;

	shared = shared ?: mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		err(EXIT_FAILURE, "--together: cannot map memory");
	shared->counted_runs_left = contest->count;
	for (int i = 0; i < contest->count; i++) {
		shared->turns[order[i]] = (struct turn){ .refused = true, .refusal.text = "its helper process has died" };
		if (!child_fork_helper(&helpers[order[i]]))
			help(contest, order[i], shared);
	}
	wait_for_helpers(helpers, contest->count, shared);
	share_the_clock(contest, shared->turns);
	return shared->turns;
}
