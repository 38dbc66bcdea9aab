// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk compare: runs commands in turns, and says how their cycles compare. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands.h"
#include "common/cli.h"
#include "common/method_option.h"
#include "common/output.h"
#include "common/parse.h"
#include "common/text.h"
#include "report.h"
#include "run/run.h"

#define MAX_RUNS	1000000
#define DEFAULT_ROUNDS	10
/* A gate's precision, where none is given. With this it finds 1% in 39 of 40 trials. */
#define GATE_PRECISION	0.005

enum style { STYLE_AUTO, STYLE_BASIC, STYLE_FULL, STYLE_NOCOLOR, STYLE_COLOR, STYLE_NONE };
static const char *const styles[] = { "auto", "basic", "full", "nocolor", "color", "none" };
static const char *const units[] = { "auto", "microsecond", "millisecond", "second" };
enum order { ORDER_AUTO, ORDER_COMMAND, ORDER_MEAN_TIME };
static const char *const orders[] = { "auto", "command", "mean-time" };

static struct export {
	void (*print)(const void *presentation, FILE *file);
	const char *path;
	FILE *file;
} exports[] = { { .print = export_json }, { .print = export_csv }, { .print = export_markdown } };

static struct {
	bool json, shows_output;
	enum method method;
	enum style style;
	enum order order;
	enum time_unit unit;
} request;

static struct schedule schedule = { .max_rounds = MAX_RUNS };
static struct typed typed = { .shell = "sh" };
static struct operands operands;
static struct contest contest;
static struct plan plan;
/* The process that has yet to print a result. A helper of --together is another. */
static pid_t owes_result;

static void take_runs(const char *text __attribute__((unused)))
{
	schedule.max_rounds = schedule.min_rounds;
}

#define TAKE_TEXT(name, texts) static void take_##name(const char *text) { texts_add(&(texts), text); }
TAKE_TEXT(setup, typed.lines[STEP_SETUP])
TAKE_TEXT(prepare, typed.lines[STEP_PREPARE])
TAKE_TEXT(conclude, typed.lines[STEP_CONCLUDE])
TAKE_TEXT(cleanup, typed.lines[STEP_CLEANUP])
TAKE_TEXT(name, typed.names)

static void take_list(const char *name)
{
	typed_add_list(&typed, name, options_next_argument("--parameter-list NAME VALUES"));
}

static void take_scan(const char *name)
{
	if (typed.scan_name)
		errx(EXIT_USAGE, "--parameter-scan is given twice; name further parameters with --parameter-list");
	typed.scan_name = name;
	typed.scan_min = options_next_argument("--parameter-scan NAME MIN MAX");
	typed.scan_max = options_next_argument("--parameter-scan NAME MIN MAX");
}

static void take_shell(const char *shell)
{
	typed.shell = !shell || is_name(shell, "none") ? NULL : is_name(shell, "default") ? "sh" : shell;
}

static void take_ignored(const char *list)
{
	if (is_name(list, "all-non-zero"))
		memset(schedule.ignores_status, true, sizeof(schedule.ignores_status));
	else
		for (char *rest = strdupa(list); rest;)
			schedule.ignores_status[parse_number("--ignore-failure", strsep(&rest, ","), 0, UINT8_MAX)] = true;
}

static void take_input(const char *where)
{
	schedule.input = is_name(where, "null") ? NULL : where;
}

static void take_output(const char *where)
{
	if (!is_name(where, "null") && !is_name(where, "pipe") && !is_name(where, "inherit") && !strchr(where, '/'))
		errx(EXIT_USAGE, "--output: '%s' is not null, pipe or inherit; a file's name needs a slash, as in ./out",
		     printable(where));
	request.shows_output |= is_name(where, "inherit");
	texts_add(&typed.outputs, where);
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
	{ 'C', "conclude", "COMMAND", "the same, after each run", .call = take_conclude },
	{ 's', "setup", "COMMAND", "run this before a command's runs, which then do not take turns", .call = take_setup },
	{ 'c', "cleanup", "COMMAND", "the same, after its runs", .call = take_cleanup },
	{ 'L', "parameter-list", "NAME VALUES", "put each of the values, with commas between, for {NAME}", .call = take_list },
	{ 'P', "parameter-scan", "NAME MIN MAX", "the same for a range of numbers", .call = take_scan },
	{ 'D', "parameter-step-size", "STEP", "of that range; the default is 1", .text = &typed.scan_step },
	{ 'n', "command-name", "NAME", "call the next command this, and not A, B and so on", .call = take_name },
	{ 0, "reference", "COMMAND", "a command to put first, which has no parameters", .text = &typed.reference },
	{ 0, "reference-name", "NAME", "its name", .text = &typed.reference_name },
	{ 'S', "shell", "SHELL", "the default is sh, whose own cycles are taken off", .call = take_shell,
	  .suggest = "sh bash none" },
	{ 'N', NULL, NULL, "no shell, as with --shell none", .call = take_shell },
	{ 'i', "ignore-failure", "[=STATUS,...]", "go on if a command fails, or fails with one of these",
	  .call = take_ignored, .implied = "all-non-zero" },
	{ 0, "input", "FILE", "the commands' input; the default is null", .call = take_input, .suggest = SUGGEST_FILES },
	{ 0, "output", "WHERE", "null, pipe, inherit or ./FILE; once, or once for each command", .call = take_output,
	  .suggest = "null pipe inherit" },
	{ 0, "show-output", NULL, "as with --output inherit", .call = take_output, .implied = "inherit" },
	{ 0, "together", NULL, "run them at the same time on one CPU, where all meet the same noise", .flag = &contest.together },
	{ 0, "fail-above", "PERCENT", "end with status 3 if a command takes over this much more than the first, and 4 if that stays open",
	  .call = take_limit, .suggest = "0 1 2 5" },
	{ 0, "precision", "PERCENT", "run until each ratio is known to within this much", .call = take_precision,
	  .suggest = "0.2 0.5 1" },
	{ 0, "max-time", "TIME", "stop by then; for the last two options the default is 15 s",
	  .interval_ns = &schedule.max_ns, .suggest = "15s 1min 5min" },
	{ 'u', "time-unit", "UNIT", "microsecond, millisecond or second", OPTION_CHOICE(&request.unit, units, "unit") },
	{ 0, "style", "STYLE", "basic shows no progress, full always does, and none prints no report",
	  OPTION_CHOICE(&request.style, styles, "style") },
	{ 0, "json", NULL, "one JSON object", .flag = &request.json },
	{ 0, "export-json", "FILE", "also write hyperfine's JSON, with the cycles added", .output = &exports[0].path },
	{ 0, "export-csv", "FILE", "the same for its CSV", .output = &exports[1].path },
	{ 0, "export-markdown", "FILE", "the same for its Markdown table", .output = &exports[2].path },
	{ 0, "sort", "ORDER", "of that table: command or mean-time", OPTION_CHOICE(&request.order, orders, "order") },
	{ 0, "method", "NAME", "auto, module, perf or timed; the default is auto", OPTION_METHOD(&request.method) },
	{}
};

static void check_request(void)
{
	schedule.min_rounds = schedule.min_rounds ?: MIN(DEFAULT_ROUNDS, schedule.max_rounds);
	if (schedule.min_rounds > schedule.max_rounds)
		errx(EXIT_USAGE, "there cannot be at least %d runs and at most %d",
		     schedule.min_rounds, schedule.max_rounds);
	if (contest.goal.has_gate && !contest.goal.needs_precision)
		contest.goal.precision = GATE_PRECISION;
	if (contest.goal.precision && contest.count < 2)
		errx(EXIT_USAGE, "--fail-above and --precision are about a ratio, which needs two commands");
	if (contest.together && contest.in_blocks)
		errx(EXIT_USAGE, "--together runs the commands at once, and --setup or --cleanup one after the other; set up beforehand, or use --prepare");
	if (contest.together && contest.count > MAX_TOGETHER)
		errx(EXIT_USAGE, "--together takes at most %d commands", MAX_TOGETHER);
	schedule.shown_fd = request.json ? STDERR_FILENO : STDOUT_FILENO;
	schedule.shows_progress = request.style == STYLE_FULL || request.style == STYLE_NOCOLOR ||
				  (request.style == STYLE_AUTO && isatty(STDERR_FILENO) && !request.shows_output);
}

/* Returns whether every command has a ratio. */
static bool warn_of_gaps(void)
{
	bool whole = true;
	int lost = 0;

	for_each_contender(c, &contest) {
		char subject[32];

		lost += c->rounds - c->net_cycles.count;
		whole &= c->ratio.count > 0;
		snprintf(subject, sizeof(subject), "the counts of command %s", c->letters);
		quality_warn(subject, c->sum);
		if (c->failed_runs && request.style == STYLE_NONE)
			warnx("command %s failed in %d runs, at last with status %d", c->letters, c->failed_runs, c->failed_status);
	}
	if (lost)
		warnx("%d of the runs have no count, and are left out: %s", lost,
		      contest.failure ?: "they took no more cycles than the shell alone");
	if (contest.shell.rounds && !contest.shell_subtracted)
		warnx("a command costs less than starting the shell, so every figure includes about %.0f cycles of that; -N needs no shell",
		      contest.shell_figures[RUN_CYCLES]);
	if (!plan.with_kernel)
		warnx("cycles in the kernel are left out; 'cpuclk run' says how to count them");
	return whole;
}

static void print_result(void)
{
	const struct presentation presentation = { &contest, request.unit, request.order == ORDER_MEAN_TIME };
	const char *unwritten = NULL;
	int error = 0;

	if (contest.stop_status) {
		warnx("stopped early; the report covers the %d %s that were finished",
		      contest.in_blocks ? contest.count : contest.contenders->rounds, contest.in_blocks ? "commands" : "rounds");
		contest.sum.flags |= CPUCLK_INCOMPLETE;
	}
	contest_judge(&contest);
	if (!warn_of_gaps())
		die("a command has no run with a count, so nothing is compared");
	if (request.json && !contest.broke_off) {
		contest_print_json(&contest);
		owes_result = 0;
	} else if (!request.json && request.style != STYLE_NONE) {
		contest_print(&presentation);
	}
	fflush(stdout);
	for (struct export *export = exports; export < exports + ARRAY_SIZE(exports); export++) {
		if (export->file && !output_replace(export->file, export->path, export->print, &presentation)) {
			unwritten = export->path;
			error = errno;
		}
	}
	flush_output();
	if (unwritten)
		die("cannot write '%s': %s", printable(unwritten), strerror(error));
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
	typed.lines[STEP_COMMAND] = (struct texts){ (const char **)operands.words, operands.count };
	contest_fill(&contest, &typed);
	check_request();
	if (plan_clocks(&plan, request.method) || !plan_has_cycles(&plan))
		die_without_method("count cycles", &plan.choice);
	if (!request.json && request.style != STYLE_NONE)
		announce_method(&plan.choice);
	for (struct export *export = exports; export < exports + ARRAY_SIZE(exports); export++)
		export->file = export->path ? output_open(export->path) : NULL;

	contest_run(&contest, &schedule, &plan);
	if (contest.count)
		print_result();
	print_lack_of_result();
	return child_exit_like(contest.stop_status) ?: exit_status();
}

const struct command compare_command = {
	.name = "compare",
	.summary = "which of two commands takes more cycles, and by how much",
	.usage = "cpuclk compare [OPTION]... 'COMMAND'...\n"
		"Runs the commands in turns, and compares their cycles with those of the first.\n",
	.epilogue = "Examples:\n"
		"  cpuclk compare 'gzip -1 <data' 'gzip -9 <data'\n"
		"  cpuclk compare -N -w 3 -r 30 ./old ./new\n"
		"  cpuclk compare -P level 1 9 'gzip -{level} <data' --export-markdown out.md\n"
		"  cpuclk compare --together --fail-above 1 ./old ./new\n",
	.options = options,
	.operands = &operands,
	.equals_after_letters = true,
	.main = run_compare,
};
