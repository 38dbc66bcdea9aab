// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk compare: runs commands in turns, and says how their cycles compare. */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/text.h"
#include "compare.h"
#include "lib/system/clock.h"
#include "run/run.h"

#define MAX_RUNS	1000000
/* By default: this many rounds, and more for quick commands, until this time has gone. */
#define LEAST_ROUNDS	10
#define LEAST_NS	NS_PER_S

static struct {
	int min_runs, max_runs, warmups, prepares, names;
	const char *shell;
	bool ignore_failure, show_output, json;
	enum method method;
} request = { .max_runs = MAX_RUNS, .shell = "sh" };

static struct operands operands;
static struct contest contest;
static struct plan plan;
static int files[3], progress_width;
static bool shows_progress;
/* Why the last run without a count had none. */
static const char *failure;
/* Where the rounds have ended early, the wait status to end with. */
static int stop_status;

static void take_runs(const char *text __attribute__((unused)))
{
	request.max_runs = request.min_runs;
}

static void take_prepare(const char *line)
{
	contest.contenders[request.prepares++ % MAX_CONTENDERS].prepare = line;
}

static void take_name(const char *name)
{
	contest.contenders[request.names++ % MAX_CONTENDERS].name = name;
}

static void take_shell(const char *shell)
{
	request.shell = !shell || is_name(shell, "none") ? NULL : is_name(shell, "default") ? "sh" : shell;
}

static const struct command_option options[] = {
	{ 'r', "runs", "N", "of each; the default is 10, or as many as fill a second",
	  OPTION_NUMBER(&request.min_runs, 1, MAX_RUNS), .call = take_runs },
	{ 'm', "min-runs", "N", "at least this many, in place of 10", OPTION_NUMBER(&request.min_runs, 1, MAX_RUNS) },
	{ 'M', "max-runs", "N", "at most this many", OPTION_NUMBER(&request.max_runs, 1, MAX_RUNS) },
	{ 'w', "warmup", "N", "runs of each before those, which do not count",
	  OPTION_NUMBER(&request.warmups, 0, MAX_RUNS) },
	{ 'p', "prepare", "COMMAND", "run this before each run; once, or once for each command", .call = take_prepare },
	{ 'n', "command-name", "NAME", "call the next command this, and not A, B and so on", .call = take_name },
	{ 'S', "shell", "SHELL", "the default is sh, whose own cycles are taken off", .call = take_shell,
	  .suggest = "sh bash none" },
	{ 'N', NULL, NULL, "no shell, as with --shell none", .call = take_shell },
	{ 'i', "ignore-failure", NULL, "go on if a command ends with a status other than 0",
	  .flag = &request.ignore_failure },
	{ 0, "show-output", NULL, "pass the commands' output on, to stderr", .flag = &request.show_output },
	{ 0, "json", NULL, "one JSON object", .flag = &request.json },
	{ 0, "method", "NAME", "auto, module, perf or timed; the default is auto", OPTION_METHOD(&request.method) },
	{}
};

static void check_request(void)
{
	int prepares = request.prepares, names = request.names;

	request.min_runs = request.min_runs ?: MIN(LEAST_ROUNDS, request.max_runs);
	if (request.min_runs > request.max_runs)
		errx(EXIT_USAGE, "there cannot be at least %d runs and at most %d",
		     request.min_runs, request.max_runs);
	contest.count = operands.count;
	if (contest.count < 2 || contest.count > MAX_CONTENDERS)
		errx(EXIT_USAGE, "compare needs 2 to %d commands, each in quotes, as in \"cpuclk compare 'gzip -1 <data' 'gzip -9 <data'\"",
		     MAX_CONTENDERS);
	if (names > contest.count || (prepares > 1 && prepares != contest.count))
		errx(EXIT_USAGE, names > contest.count ? "there are more names than commands" :
		     "give --prepare once, or once for each command");
	for (int i = 1; prepares == 1 && i < contest.count; i++)
		contest.contenders[i].prepare = contest.contenders[0].prepare;
}

/* The words that run @line: its own, or the shell's with "-c" and the line. Never freed. */
static char **words_for(const char *line)
{
	const char *text = request.shell ?: line;
	wordexp_t split;
	char **words;

	if (wordexp(text, &split, WRDE_NOCMD) || !split.we_wordc)
		errx(EXIT_USAGE, "'%s' is not a program and its arguments; %s",
		     text_for_terminal(text), request.shell ? "name a shell such as bash" :
		     "close its quotes, and leave out -N if it needs a shell");
	if (!request.shell)
		return split.we_wordv;
	words = resize_array(split.we_wordv, split.we_wordc + 3, sizeof(*words));
	memcpy(words + split.we_wordc, (const char *[]){ "-c", line, NULL }, 3 * sizeof(*words));
	return words;
}

static void clear_progress(void)
{
	if (progress_width)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
	fflush(stderr);
}

static void show_progress(int round)
{
	clear_progress();
	if (round < 0)
		progress_width = fprintf(stderr, "Warm-up %d of %d", request.warmups + round + 1,
					 request.warmups);
	else
		progress_width = fprintf(stderr, round < request.min_runs ? "Round %d of %d" : "Round %d",
					 round + 1, request.min_runs);
	fflush(stderr);
}

/* Ends the program if the command fails. False if the user has interrupted it. */
static bool check_end(const char *line, bool may_fail, int status, bool interrupted)
{
	if (interrupted) {
		stop_status = WIFSIGNALED(status) ? status : SIGINT;
		return false;
	}
	if (WIFSIGNALED(status))
		die("'%s' was killed by signal %d (%s), so nothing is compared",
		    text_for_terminal(line), WTERMSIG(status), strsignal(WTERMSIG(status)));
	if (status && !may_fail)
		die("'%s' failed with status %d, so nothing is compared; --show-output shows why%s",
		    text_for_terminal(line), WEXITSTATUS(status),
		    request.ignore_failure ? "" : ", and -i ignores a command's status");
	return true;
}

/* This is not counted, so it may leave a server running for the command. */
static bool prepare(const struct contender *c)
{
	struct child child;

	child_fork(&child, c->prepare_words, files);
	child_release(&child);
	child_wait(&child, FOREVER_NS);
	child_finish(&child);
	return check_end(c->prepare, false, child.wait_status, child.interrupted);
}

/* @round is negative for a warm-up. False if the rounds cannot go on. */
static bool take_turn(struct contender *c, int round)
{
	struct refusal refusal;
	struct outcome run;

	if (c->prepare && !prepare(c))
		return false;
	if (!run_command_once(c->words, &plan, 0, files, &run, &refusal)) {
		clear_progress();
		warnx("cannot count the command: %s", refusal.text);
		stop_status = W_EXITCODE(EXIT_FAILURE, 0);
		return false;
	}
	if (run.exec_status)
		exit(run.exec_status);
	if (!check_end(c->line, request.ignore_failure, run.wait_status, run.interrupted))
		return false;
	if (round < 0)
		return true;
	c->cycles = resize_array(c->cycles, round + 1, sizeof(*c->cycles));
	c->elapsed_ns = resize_array(c->elapsed_ns, round + 1, sizeof(*c->elapsed_ns));
	c->cycles[round] = run.counts[CYCLES].value;
	c->elapsed_ns[round] = run.result.elapsed_ns;
	failure = run.failure ?: failure;
	if (count_is_known(run.counts[CYCLES])) {
		c->sum = count_sum(c->sum, run.counts[CYCLES]);
		contest.sum = count_sum(contest.sum, run.counts[CYCLES]);
	}
	return true;
}

/* Each command is first as often as the others, since a run warms the caches for the next. */
static bool run_round(int round)
{
	if (shows_progress)
		show_progress(round);
	if (contest.shell.words && !take_turn(&contest.shell, round))
		return false;
	for (int i = 0; i < contest.count; i++)
		if (!take_turn(&contest.contenders[(abs(round) + i) % contest.count], round))
			return false;
	return true;
}

static bool needs_a_round(uint64_t end_ns)
{
	return contest.rounds < request.min_runs ||
	       (contest.rounds < request.max_runs && clock_ns(CLOCK_MONOTONIC) < end_ns);
}

static void run_rounds(void)
{
	uint64_t end_ns;

	files[0] = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (files[0] < 0)
		err(EXIT_FAILURE, "cannot open /dev/null");
	files[1] = files[2] = request.show_output ? STDERR_FILENO : files[0];
	shows_progress = isatty(STDERR_FILENO) && !request.show_output;
	before_dying = clear_progress;

	for (int round = -request.warmups; round < 0 && !stop_status; round++)
		run_round(round);
	end_ns = clock_ns(CLOCK_MONOTONIC) + LEAST_NS;
	while (!stop_status && needs_a_round(end_ns))
		contest.rounds += run_round(contest.rounds);
	clear_progress();
}

/* Returns whether every command has a ratio. */
static bool warn_of_gaps(void)
{
	bool whole = true;
	int lost = 0;

	for (int i = 0; i < contest.count; i++) {
		char subject[32];

		lost += contest.rounds - contest.contenders[i].net_cycles.count;
		whole &= contest.contenders[i].ratio.count > 0;
		snprintf(subject, sizeof(subject), "the counts of command %c", 'A' + i);
		quality_warn(subject, contest.contenders[i].sum);
	}
	if (lost)
		warnx("%d of the runs have no count, and are left out: %s", lost,
		      failure ?: "they took no more cycles than the shell alone");
	if (contest.shell.words && !contest.shell_subtracted)
		warnx("a command costs less than starting the shell, so every figure includes about %.0f cycles of that; -N needs no shell",
		      contest.shell_cycles);
	if (!plan.with_kernel)
		warnx("cycles in the kernel are left out; 'cpuclk run' says how to count them");
	return whole;
}

static void print_result(void)
{
	if (stop_status) {
		warnx("stopped early; the report covers the %d rounds that were finished", contest.rounds);
		contest.sum.flags |= CPUCLK_INCOMPLETE;
	}
	contest_judge(&contest);
	if (!warn_of_gaps())
		die("a command has no run with a count, so nothing is compared");
	(request.json ? contest_print_json : contest_print)(&contest);
	flush_output();
}

static int run_compare(void)
{
	check_request();
	for (int i = 0; i < contest.count; i++) {
		struct contender *c = &contest.contenders[i];

		c->line = operands.words[i];
		if (!c->line[strspn(c->line, BLANKS)])
			errx(EXIT_USAGE, "command %c is empty", 'A' + i);
		c->words = words_for(c->line);
		c->prepare_words = c->prepare ? words_for(c->prepare) : NULL;
	}
	if (request.shell)
		contest.shell = (struct contender){ .line = request.shell, .words = words_for("") };
	if (plan_clocks(&plan, request.method) || !plan_has_cycles(&plan))
		die_without_method("count cycles", &plan.choice);
	if (!request.json)
		announce_method(&plan.choice);

	run_rounds();
	if (contest.rounds)
		print_result();
	return child_exit_like(stop_status) ?: !count_is_complete(contest.sum);
}

const struct command compare_command = {
	.name = "compare",
	.summary = "which of two commands takes more cycles, and by how much",
	.usage = "cpuclk compare [OPTION]... 'COMMAND' 'COMMAND'...\n"
		"Runs the commands in turns, and compares their cycles with those of the first.\n",
	.epilogue = "Examples:\n"
		"  cpuclk compare 'gzip -1 <data' 'gzip -9 <data'\n"
		"  cpuclk compare -N -w 3 -r 30 ./old ./new\n",
	.options = options,
	.operands = &operands,
	.main = run_compare,
};
