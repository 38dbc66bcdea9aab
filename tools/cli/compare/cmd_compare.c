// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk compare: runs commands in turns, and says how their cycles compare. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wordexp.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/parse.h"
#include "common/text.h"
#include "compare.h"
#include "run/run.h"

#define MAX_RUNS	1000000
#define DEFAULT_ROUNDS	10
/* A gate's precision, where none is given. With this it finds 1% in 39 of 40 trials. */
#define GATE_PRECISION	0.005

static struct schedule schedule = { .max_rounds = MAX_RUNS };
static struct {
	int prepares, names;
	const char *shell;
	bool json;
	enum method method;
} request = { .shell = "sh" };

static struct operands operands;
static struct contest contest;
static struct plan plan;
/* The process that has yet to print a result. A helper of --together is another. */
static pid_t owes_result;

static void take_runs(const char *text __attribute__((unused)))
{
	schedule.max_rounds = schedule.min_rounds;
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

static void take_limit(const char *text)
{
	contest.goal.has_gate = true;
	contest.goal.most = 1 + parse_percent("--fail-above", text, 0);
}

static void take_precision(const char *text)
{
	contest.goal.precision = parse_percent("--precision", text, 0.001);
	contest.goal.needs_precision = true;
}

static const struct command_option options[] = {
	{ 'r', "runs", "N", "of each; the default is 10, or as many as fill a second",
	  OPTION_NUMBER(&schedule.min_rounds, 1, MAX_RUNS), .call = take_runs },
	{ 'm', "min-runs", "N", "at least this many, in place of 10", OPTION_NUMBER(&schedule.min_rounds, 1, MAX_RUNS) },
	{ 'M', "max-runs", "N", "at most this many", OPTION_NUMBER(&schedule.max_rounds, 1, MAX_RUNS) },
	{ 'w', "warmup", "N", "runs of each before those, which do not count",
	  OPTION_NUMBER(&schedule.warmups, 0, MAX_RUNS) },
	{ 'p', "prepare", "COMMAND", "run this before each run; once, or once for each command", .call = take_prepare },
	{ 'n', "command-name", "NAME", "call the next command this, and not A, B and so on", .call = take_name },
	{ 'S', "shell", "SHELL", "the default is sh, whose own cycles are taken off", .call = take_shell,
	  .suggest = "sh bash none" },
	{ 'N', NULL, NULL, "no shell, as with --shell none", .call = take_shell },
	{ 'i', "ignore-failure", NULL, "go on if a command ends with a status other than 0",
	  .flag = &schedule.ignore_failure },
	{ 0, "together", NULL, "run them at the same time on one CPU, where all meet the same noise", .flag = &contest.together },
	{ 0, "fail-above", "PERCENT", "end with status 3 if a command takes over this much more than the first, and 4 if that stays open",
	  .call = take_limit, .suggest = "0 1 2 5" },
	{ 0, "precision", "PERCENT", "run until each ratio is known to within this much", .call = take_precision,
	  .suggest = "0.2 0.5 1" },
	{ 0, "max-time", "TIME", "stop by then; for the last two options the default is 15 s",
	  .interval_ns = &schedule.max_ns, .suggest = "15s 1min 5min" },
	{ 0, "show-output", NULL, "pass the commands' output on, to stderr", .flag = &schedule.show_output },
	{ 0, "json", NULL, "one JSON object", .flag = &request.json },
	{ 0, "method", "NAME", "auto, module, perf or timed; the default is auto", OPTION_METHOD(&request.method) },
	{}
};

static void check_request(void)
{
	int prepares = request.prepares, names = request.names;

	schedule.min_rounds = schedule.min_rounds ?: MIN(DEFAULT_ROUNDS, schedule.max_rounds);
	if (schedule.min_rounds > schedule.max_rounds)
		errx(EXIT_USAGE, "there cannot be at least %d runs and at most %d",
		     schedule.min_rounds, schedule.max_rounds);
	if (contest.goal.has_gate && !contest.goal.needs_precision)
		contest.goal.precision = GATE_PRECISION;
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

/* Returns whether every command has a ratio. */
static bool warn_of_gaps(void)
{
	bool whole = true;
	int lost = 0;

	for (int i = 0; i < contest.count; i++) {
		const struct contender *c = &contest.contenders[i];
		char subject[32];

		lost += contest.rounds - c->net_cycles.count;
		whole &= c->ratio.count > 0;
		snprintf(subject, sizeof(subject), "the counts of command %c", 'A' + i);
		quality_warn(subject, c->sum);
	}
	if (lost)
		warnx("%d of the runs have no count, and are left out: %s", lost,
		      contest.failure ?: "they took no more cycles than the shell alone");
	if (contest.shell.words && !contest.shell_subtracted)
		warnx("a command costs less than starting the shell, so every figure includes about %.0f cycles of that; -N needs no shell",
		      contest.shell_cycles);
	if (!plan.with_kernel)
		warnx("cycles in the kernel are left out; 'cpuclk run' says how to count them");
	return whole;
}

static void print_result(void)
{
	if (contest.stop_status) {
		warnx("stopped early; the report covers the %d rounds that were finished", contest.rounds);
		contest.sum.flags |= CPUCLK_INCOMPLETE;
	}
	contest_judge(&contest);
	if (!warn_of_gaps())
		die("a command has no run with a count, so nothing is compared");
	(request.json ? contest_print_json : contest_print)(&contest);
	owes_result = 0;
	flush_output();
}

/*
 * A pipe hides our status, and jq 1.6 passes an empty input whatever it is asked. It also takes
 * a missing ratio to be less than any number, but fails on an index into "false".
 */
static void print_lack_of_result(void)
{
	if (request.json && owes_result == getpid())
		puts("{\"complete\":false,\"commands\":false}");
	fflush(stdout);
	owes_result = 0;
}

static int exit_status(void)
{
	if (!count_is_complete(contest.sum) || contest.gate == GATE_BROKEN)
		return EXIT_FAILURE;
	return contest.gate == GATE_FAILED ? EXIT_SLOW : contest.gate == GATE_OPEN ? EXIT_UNKNOWN : 0;
}

static int run_compare(void)
{
	owes_result = getpid();
	atexit(print_lack_of_result);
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

	contest_run(&contest, &schedule, &plan);
	if (contest.rounds)
		print_result();
	print_lack_of_result();
	return child_exit_like(contest.stop_status) ?: exit_status();
}

const struct command compare_command = {
	.name = "compare",
	.summary = "which of two commands takes more cycles, and by how much",
	.usage = "cpuclk compare [OPTION]... 'COMMAND' 'COMMAND'...\n"
		"Runs the commands in turns, and compares their cycles with those of the first.\n",
	.epilogue = "Examples:\n"
		"  cpuclk compare 'gzip -1 <data' 'gzip -9 <data'\n"
		"  cpuclk compare -N -w 3 -r 30 ./old ./new\n"
		"  cpuclk compare --fail-above 5 ./old ./new\n",
	.options = options,
	.operands = &operands,
	.main = run_compare,
};
