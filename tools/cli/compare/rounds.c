// SPDX-License-Identifier: GPL-2.0-only
/* Runs the commands of a comparison, round after round, until there are enough. */
#include <err.h>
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
	/* The commands that take turns: all of them, or in blocks just one. */
	struct contender *first;
	int count;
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

static void show_progress(const struct runner *runner, int round)
{
	const struct schedule *schedule = runner->schedule;

	clear_progress();
	if (runner->contest->in_blocks)
		progress_width = fprintf(stderr, "%s: ", runner->first->letters);
	if (round < 0)
		progress_width += fprintf(stderr, "Warm-up %d of %d", schedule->warmups + round + 1, schedule->warmups);
	else
		progress_width += fprintf(stderr, round < schedule->min_rounds ? "Round %d of %d" : "Round %d",
					  round + 1, schedule->min_rounds);
	fflush(stderr);
}

static int shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void tell_of_failure(const char *line, int wait_status, bool is_command, bool not_started)
{
	int code = WEXITSTATUS(wait_status);

	if (WIFSIGNALED(wait_status))
		warnx("'%s' was killed by signal %d (%s), which ends the comparison", printable(line),
		      WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
	else if (not_started)
		warnx("'%s' failed with status %d: the shell cannot %s a command; --show-output shows which",
		      printable(line), code, code == NOT_FOUND ? "find" : "run");
	else
		warnx("'%s' failed with status %d, which ends the comparison; --show-output shows why%s",
		      printable(line), code, is_command ? ", and -i ignores a command's status" : "");
}

/* False if the rounds cannot go on. */
static bool check_end(struct runner *runner, struct contender *c, enum run_step step, const struct turn *turn)
{
	const struct outcome *run = &turn->outcome;
	struct contest *contest = runner->contest;
	int status = shell_status(run->wait_status);
	bool is_command = step == STEP_COMMAND && c != &contest->shell;
	bool not_started = contest->shell.words[STEP_COMMAND] && (status == CANNOT_RUN || status == NOT_FOUND);

	if (run->interrupted) {
		contest->stop_status = child_stop_signal ?: WIFSIGNALED(run->wait_status) ? run->wait_status : SIGINT;
	} else if (turn->refused) {
		clear_progress();
		warnx("cannot count the command: %s", turn->refusal.text);
		contest->stop_status = W_EXITCODE(EXIT_FAILURE, 0);
	} else if (run->exec_status || (status && !(is_command && runner->schedule->ignores_status[status]))) {
		clear_progress();
		if (!run->exec_status)
			tell_of_failure(c->lines[step], run->wait_status, is_command, not_started);
		contest->stop_status = W_EXITCODE(run->exec_status ?: EXIT_FAILURE, 0);
		contest->broke_off = true;
	} else if (status) {
		c->failed_runs++;
		c->failed_status = status;
		c->not_started |= not_started;
	}
	return !contest->stop_status;
}

static bool take_step(struct runner *runner, struct contender *c, enum run_step step)
{
	struct turn turn;

	launch(c, step, false, &turn);
	return check_end(runner, c, step, &turn);
}

static double timeval_ns(struct timeval time)
{
	return time.tv_sec * 1e9 + time.tv_usec * 1e3;
}

/* The run belongs to the contender only once its round is complete. */
static void record(struct contest *contest, struct contender *c, const struct outcome *run)
{
	const double figures[RUN_FIGURES] = {
		[RUN_CYCLES] = run->counts[CYCLES].value,
		[RUN_ELAPSED_NS] = run->result.elapsed_ns,
		[RUN_CPU_NS] = run->result.cpu_ns,
		[RUN_USER_NS] = timeval_ns(run->usage.ru_utime),
		[RUN_SYSTEM_NS] = timeval_ns(run->usage.ru_stime),
		[RUN_KHZ] = run->result.freq_khz,
		[RUN_MEMORY] = 1024.0 * run->usage.ru_maxrss,
		[RUN_STATUS] = shell_status(run->wait_status),
	};

	for (enum run_figure figure = 0; figure < RUN_FIGURES; figure++) {
		c->figures[figure] = resize_array(c->figures[figure], c->rounds + 1, sizeof(double));
		c->figures[figure][c->rounds] = figures[figure];
	}
	contest->failure = run->failure ?: contest->failure;
	if (count_is_known(run->counts[CYCLES])) {
		c->sum = count_sum(c->sum, run->counts[CYCLES]);
		contest->sum = count_sum(contest->sum, run->counts[CYCLES]);
	}
}

/* @round is negative for a run that does not count. False if the rounds cannot go on. */
static bool accept_turn(struct runner *runner, struct contender *c, int round, const struct turn *turn)
{
	if (!check_end(runner, c, STEP_COMMAND, turn))
		return false;
	if (round >= 0)
		record(runner->contest, c, &turn->outcome);
	return take_step(runner, c, STEP_CONCLUDE);
}

static bool take_turn(struct runner *runner, struct contender *c, int round)
{
	if (!take_step(runner, c, STEP_PREPARE))
		return false;
	launch(c, STEP_COMMAND, true, &runner->last_turn);
	return accept_turn(runner, c, round, &runner->last_turn);
}

static bool take_turns_together(struct runner *runner, const int *order, int round)
{
	struct contest *contest = runner->contest;
	struct turn *turns;
	bool interrupted = false;

	for_each_contender(c, contest)
		if (!take_step(runner, c, STEP_PREPARE))
			return false;
	turns = run_together(contest, order);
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

	launch_set_round(-1);
	for_each_contender(c, runner->contest) {
		if (!take_turn(runner, c, -1))
			return;
		c->alone.cycles = count_is_known(run->counts[CYCLES]) ? run->counts[CYCLES].value : 0;
		c->alone.cpus = (double)run->result.cpu_ns / run->result.elapsed_ns;
	}
	stay_on_this_cpu();
}

static void run_round(struct runner *runner, int round)
{
	struct contest *contest = runner->contest;
	bool has_shell = contest->shell.words[STEP_COMMAND];
	static int order[MAX_CONTENDERS];

	if (runner->schedule->shows_progress)
		show_progress(runner, round);
	launch_set_round(round);
	if (has_shell && !take_turn(runner, &contest->shell, round))
		return;
	draw_order(order, runner->count);
	if (contest->together && !take_turns_together(runner, order, round))
		return;
	for (int i = 0; !contest->together && i < runner->count; i++)
		if (!take_turn(runner, &runner->first[order[i]], round))
			return;
	for (int i = 0; i < runner->count; i++)
		runner->first[i].rounds += round >= 0;
	contest->shell.rounds += has_shell && round >= 0;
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

/* The times are since the first warm-up began, and since the first round did. Blocks share the limits. */
static bool needs_a_round(const struct runner *runner, uint64_t total_ns, uint64_t rounds_ns)
{
	const struct schedule *schedule = runner->schedule;
	struct contest *contest = runner->contest;
	int rounds = runner->first->rounds;
	uint64_t end_ns = (total_ns + (rounds ? rounds_ns / rounds : 0)) * (contest->count / runner->count);

	if (rounds && schedule->max_ns && end_ns > schedule->max_ns)
		return false;
	if (rounds < schedule->min_rounds || rounds >= schedule->max_rounds)
		return rounds < schedule->min_rounds;
	if (!contest->goal.precision)
		return rounds_ns < DEFAULT_NS;
	return (schedule->max_ns || end_ns <= GOAL_NS) && (contest->in_blocks || !contest_may_stop(contest));
}

static void run_rounds(struct runner *runner)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), warm_ns, now_ns;
	const int *stop_status = &runner->contest->stop_status;

	if (runner->contest->together)
		run_each_alone(runner);
	for (int round = -runner->schedule->warmups; round < 0 && !*stop_status; round++)
		run_round(runner, round);
	warm_ns = now_ns = clock_ns(CLOCK_MONOTONIC);
	while (!*stop_status && needs_a_round(runner, now_ns - start_ns, now_ns - warm_ns)) {
		run_round(runner, runner->first->rounds);
		now_ns = clock_ns(CLOCK_MONOTONIC);
	}
}

void contest_run(struct contest *contest, const struct schedule *schedule, const struct plan *plan)
{
	struct runner runner = { contest, schedule, .count = contest->in_blocks ? 1 : contest->count };
	int finished = 0;

	before_dying = clear_progress;
	contest->expected_khz = least_expected_khz();
	srand48(clock_ns(CLOCK_MONOTONIC));
	launch_init(contest, schedule, plan);
	while (finished < contest->count && !contest->stop_status) {
		runner.first = &contest->contenders[finished];
		if (take_step(&runner, runner.first, STEP_SETUP))
			run_rounds(&runner);
		/* The good runs of a command that fails at times are no measure of it. */
		finished += runner.first->rounds && !contest->broke_off ? runner.count : 0;
		if (!contest->stop_status)
			take_step(&runner, runner.first, STEP_CLEANUP);
	}
	contest->count = finished;
	clear_progress();
}
