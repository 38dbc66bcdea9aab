// SPDX-License-Identifier: GPL-2.0-only
/* Runs the commands of a comparison, round after round, until there are enough. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/text.h"
#include "lib/module/history.h"
#include "lib/system/clock.h"
#include "together.h"

/* After the least number of rounds, more follow for this long: without a goal, and with one. */
#define DEFAULT_NS	NS_PER_S
#define GOAL_NS		(15 * NS_PER_S)
/* POSIX has a shell end with these where it cannot run a command, and where it cannot find it. */
#define CANNOT_RUN	126
#define NOT_FOUND	127

struct runner {
	struct contest *contest;
	const struct schedule *schedule;
	const struct plan *plan;
	int files[3];
	bool shows_progress;
	struct turn last_turn;
};

static int progress_width;

static void clear_progress(void)
{
	if (progress_width)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
	fflush(stderr);
}

static void show_progress(const struct schedule *schedule, int round)
{
	clear_progress();
	if (round < 0)
		progress_width = fprintf(stderr, "Warm-up %d of %d", schedule->warmups + round + 1,
					 schedule->warmups);
	else
		progress_width = fprintf(stderr, round < schedule->min_rounds ? "Round %d of %d" : "Round %d",
					 round + 1, schedule->min_rounds);
	fflush(stderr);
}

/* Ends the program if the command fails. False if the user has interrupted it. */
static bool check_end(struct runner *runner, const char *line, bool may_fail, int status, bool interrupted)
{
	int code = WEXITSTATUS(status);

	if (interrupted) {
		runner->contest->stop_status = WIFSIGNALED(status) ? status : SIGINT;
		return false;
	}
	if (WIFSIGNALED(status))
		die("'%s' was killed by signal %d (%s), so nothing is compared",
		    text_for_terminal(line), WTERMSIG(status), strsignal(WTERMSIG(status)));
	if (runner->contest->shell.words && (code == CANNOT_RUN || code == NOT_FOUND))
		die("'%s' failed with status %d: the shell cannot %s a command, so nothing is compared; --show-output shows which",
		    text_for_terminal(line), code, code == NOT_FOUND ? "find" : "run");
	if (code && !may_fail)
		die("'%s' failed with status %d, so nothing is compared; --show-output shows why%s",
		    text_for_terminal(line), code,
		    runner->schedule->ignore_failure ? "" : ", and -i ignores a command's status");
	return true;
}

/* This is not counted, so it may leave a server running for the command. */
static bool prepare(struct runner *runner, const struct contender *c)
{
	struct child child;

	child_fork(&child, c->prepare_words, runner->files);
	child_release(&child);
	child_wait(&child, FOREVER_NS);
	child_finish(&child);
	return check_end(runner, c->prepare, false, child.wait_status, child.interrupted);
}

static void append(double **values, int round, double value)
{
	*values = resize_array(*values, round + 1, sizeof(**values));
	(*values)[round] = value;
}

static void record(struct contest *contest, struct contender *c, int round, const struct outcome *run)
{
	append(&c->cycles, round, run->counts[CYCLES].value);
	append(&c->elapsed_ns, round, run->result.elapsed_ns);
	append(&c->cpu_ns, round, run->result.cpu_ns);
	append(&c->khz, round, run->result.freq_khz);
	contest->failure = run->failure ?: contest->failure;
	if (count_is_known(run->counts[CYCLES])) {
		c->sum = count_sum(c->sum, run->counts[CYCLES]);
		contest->sum = count_sum(contest->sum, run->counts[CYCLES]);
	}
}

/* @round is negative for a run that does not count. False if the rounds cannot go on. */
static bool accept_turn(struct runner *runner, struct contender *c, int round, const struct turn *turn)
{
	const struct outcome *run = &turn->outcome;

	if (!turn->counted) {
		clear_progress();
		warnx("cannot count the command: %s", turn->refusal.text);
		runner->contest->stop_status = W_EXITCODE(EXIT_FAILURE, 0);
		return false;
	}
	if (run->exec_status)
		exit(run->exec_status);
	if (!check_end(runner, c->line, runner->schedule->ignore_failure, run->wait_status, run->interrupted))
		return false;
	c->failed_runs += !!run->wait_status;
	c->failed_status = WEXITSTATUS(run->wait_status) ?: c->failed_status;
	if (round >= 0)
		record(runner->contest, c, round, run);
	return true;
}

static bool take_turn(struct runner *runner, struct contender *c, int round)
{
	struct turn *turn = &runner->last_turn;

	if (c->prepare && !prepare(runner, c))
		return false;
	turn->counted = run_command_once(c->words, runner->plan, 0, runner->files, &turn->outcome, &turn->refusal);
	return accept_turn(runner, c, round, turn);
}

static bool take_turns_together(struct runner *runner, const int *order, int round)
{
	struct contest *contest = runner->contest;
	struct turn *turns;
	bool interrupted = false;

	for (int i = 0; i < contest->count; i++)
		if (contest->contenders[i].prepare && !prepare(runner, &contest->contenders[i]))
			return false;
	turns = run_together(contest, order, runner->plan, runner->files);
	for (int i = 0; i < contest->count; i++)
		interrupted |= turns[i].outcome.interrupted;
	for (int i = 0; i < contest->count; i++)
		if (turns[i].outcome.interrupted == interrupted && !accept_turn(runner, &contest->contenders[i], round, &turns[i]))
			return false;
	return true;
}

/* This shows what sharing a CPU hides: threads, sleep, and what it costs. */
static void run_each_alone(struct runner *runner)
{
	const struct outcome *run = &runner->last_turn.outcome;
	struct contest *contest = runner->contest;

	for (struct contender *c = contest->contenders; c < contest->contenders + contest->count; c++) {
		if (!take_turn(runner, c, -1))
			return;
		c->alone.cycles = count_is_known(run->counts[CYCLES]) ? run->counts[CYCLES].value : 0;
		c->alone.cpus = (double)run->result.cpu_ns / run->result.elapsed_ns;
	}
	stay_on_this_cpu();
}

static bool run_round(struct runner *runner, int round)
{
	struct contest *contest = runner->contest;
	int order[MAX_CONTENDERS];

	if (runner->shows_progress)
		show_progress(runner->schedule, round);
	if (contest->shell.words && !take_turn(runner, &contest->shell, round))
		return false;
	draw_order(order, contest->count);
	if (contest->together)
		return take_turns_together(runner, order, round);
	for (int i = 0; i < contest->count; i++)
		if (!take_turn(runner, &contest->contenders[order[i]], round))
			return false;
	return true;
}

/* The least clock that any CPU on which the commands may run should reach; 0 where none is known. */
static uint64_t least_expected_khz(void)
{
	static struct cpu_clocks clocks[MAX_CPUS];
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {};
	uint64_t least = 0, khz;

	sched_getaffinity(0, sizeof(mask), mask);
	clocks_read(clocks, &(struct refusal){ 0 });
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(mask), mask))
			continue;
		clocks_complete(cpu, &clocks[cpu]);
		khz = clocks[cpu].expected_khz ?: clocks[cpu].base_khz;
		least = khz && (!least || khz < least) ? khz : least;
	}
	return least;
}

/* The times are since the first warm-up began, and since the first round did. */
static bool needs_a_round(struct contest *contest, const struct schedule *schedule, uint64_t total_ns, uint64_t rounds_ns)
{
	uint64_t next_ns = contest->rounds ? rounds_ns / contest->rounds : 0;

	if (contest->rounds && schedule->max_ns && total_ns + next_ns > schedule->max_ns)
		return false;
	if (contest->rounds < schedule->min_rounds || contest->rounds >= schedule->max_rounds)
		return contest->rounds < schedule->min_rounds;
	if (!contest->goal.precision)
		return rounds_ns < DEFAULT_NS;
	return (schedule->max_ns || total_ns + next_ns <= GOAL_NS) && !contest_may_stop(contest);
}

void contest_run(struct contest *contest, const struct schedule *schedule, const struct plan *plan)
{
	struct runner runner = {
		contest, schedule, plan, { open("/dev/null", O_RDWR | O_CLOEXEC) },
		.shows_progress = isatty(STDERR_FILENO) && !schedule->show_output,
	};
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), warm_ns, now_ns;

	if (runner.files[0] < 0)
		err(EXIT_FAILURE, "cannot open /dev/null");
	runner.files[1] = runner.files[2] = schedule->show_output ? STDERR_FILENO : runner.files[0];
	before_dying = clear_progress;
	contest->expected_khz = least_expected_khz();
	srand48(start_ns);

	if (contest->together)
		run_each_alone(&runner);
	for (int round = -schedule->warmups; round < 0 && !contest->stop_status; round++)
		run_round(&runner, round);
	warm_ns = now_ns = clock_ns(CLOCK_MONOTONIC);
	while (!contest->stop_status && needs_a_round(contest, schedule, now_ns - start_ns, now_ns - warm_ns)) {
		contest->rounds += run_round(&runner, contest->rounds);
		now_ns = clock_ns(CLOCK_MONOTONIC);
	}
	clear_progress();
}
