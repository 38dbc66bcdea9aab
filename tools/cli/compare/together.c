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
	struct turn turns[MAX_CONTENDERS];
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
	for (const struct contender *other = contest->contenders; other < contest->contenders + contest->count; other++)
		if (c->sum.value + c->alone.cycles < (1 - ALONE_SHARE) * (other->sum.value + other->alone.cycles))
			return true;
	return false;
}

/* False once the user has asked to stop. */
static bool run_uncounted(char **words, const int *files, struct outcome *outcome)
{
	struct child child;

	child_fork(&child, words, files);
	child_release(&child);
	child_wait(&child, FOREVER_NS);
	close(child.link);
	outcome->interrupted |= child.interrupted;
	return !child.interrupted;
}

/*
 * Sharing costs cycles, for switches and cold caches. So that the longer commands pay as much of
 * that as the others, a short one goes on running as a filler, uncounted, until they have ended.
 */
static _Noreturn void help(const struct contest *contest, int i, const struct plan *plan, const int *files,
			   struct shared *shared)
{
	const struct contender *c = &contest->contenders[i];
	struct turn *turn = &shared->turns[i];
	bool fills;

	turn->counted = run_command_once(c->words, plan, 0, files, &turn->outcome, &turn->refusal);
	fills = turn->counted && !turn->outcome.interrupted && !turn->outcome.exec_status && ends_early(contest, c);
	shared->counted_runs_left--;
	while (fills && shared->counted_runs_left > 0)
		fills = (!c->prepare || run_uncounted(c->prepare_words, files, &turn->outcome)) &&
			run_uncounted(c->words, files, &turn->outcome);
	_exit(0);
}

/* An estimate is CPU time times a clock that each helper has timed by itself. They all met the same one. */
static void share_the_clock(struct turn *turns, int count)
{
	double khz = 0;

	for (int i = 0; i < count; i++) {
		const struct outcome *run = &turns[i].outcome;

		if (run->counts[CYCLES].estimated != run->counts[CYCLES].value || !run->result.freq_khz)
			return;
		khz += (double)run->result.freq_khz / count;
	}
	for (int i = 0; i < count; i++) {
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

struct turn *run_together(const struct contest *contest, const int *order, const struct plan *plan, const int *files)
{
	struct child helpers[MAX_CONTENDERS];
	static struct shared *shared;

	shared = shared ?: mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		err(EXIT_FAILURE, "--together: cannot map memory");
	shared->counted_runs_left = contest->count;
	for (int i = 0; i < contest->count; i++) {
		shared->turns[order[i]] = (struct turn){ .refusal.text = "its helper process has died" };
		if (!child_fork_helper(&helpers[order[i]]))
			help(contest, order[i], plan, files, shared);
	}
	wait_for_helpers(helpers, contest->count, shared);
	share_the_clock(shared->turns, contest->count);
	return shared->turns;
}
