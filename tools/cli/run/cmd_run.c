// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk run: the cycles that a program and its children really use. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/output.h"
#include "common/parse.h"
#include "common/text.h"
#include "events.h"
#include "names.h"
#include "run.h"

#define MAX_REPEATS 1000000

static struct {
	int repeats;
	int event_count;
	enum method method;
	bool json;
	const char *output;
} request = { .repeats = 1 };

static struct operands operands = { .kind = OPERANDS_COMMAND };
static struct plan plan;
static struct report report = { .plan = &plan };

static void take_events(const char *list)
{
	/* It is a word of argv, and so may be cut up. */
	const char *fault = split_names((char *)list, report.event_names, &request.event_count, MAX_EVENTS);

	if (fault)
		errx(EXIT_USAGE, "--event: %s; give 1 to %d names, as in \"-e instructions,branches\"",
		     fault, MAX_EVENTS);
}

static void take_pid(const char *text)
{
	if (plan.pid)
		errx(EXIT_USAGE, "--pid is given twice; start one cpuclk for each process");
	plan.pid = parse_number("--pid", text, 1, INT_MAX);
}

static const struct command_option options[] = {
	{ 'r', "repeat", "REPEATS", "run it this often, and give the mean, spread and median",
	  OPTION_NUMBER(&request.repeats, 1, MAX_REPEATS) },
	{ 'w', "warmup", "RUNS", "first run it this often without counting, to fill the caches",
	  OPTION_NUMBER(&report.warmups, 0, MAX_REPEATS) },
	{ 'e', "event", "EVENT,...",
	  "also count these hardware events (\"cpuclk events\" lists them); if they do not fit the counters at once, the command is rerun",
	  .call = take_events, .print_items = events_print_names },
	{ 'p', "pid", "PID", "count a running process, until it ends or Ctrl-C", .call = take_pid,
	  .suggest = SUGGEST_PIDS },
	{ 'o', "output", "FILE", "write the report there, or with - to stdout", .output = &request.output },
	{ 0, "method", "METHOD", "module, perf, or timed for an estimate; by default the best that works",
	  OPTION_METHOD(&request.method) },
	{ 0, "json", NULL, "report as one line of JSON", .flag = &request.json },
	{}
};

static void choose_target(void)
{
	report.command = operands.words;
	if (!report.command == !plan.pid)
		errx(EXIT_USAGE, "run needs either a command or -p PID, as in \"cpuclk run -- make\"");
	if (plan.pid && (request.repeats > 1 || report.warmups))
		errx(EXIT_USAGE, "a running process cannot be rerun; leave out -r and -w, or give a command in place of -p");
	plan.target = plan.pid ? TARGET_PROCESS : TARGET_COMMAND;
}

static void add_events(void)
{
	struct refusal refusal;

	events_init();
	if (plan_allow_events(&plan, &refusal))
		errx(1, "cannot count events: %s, or leave out -e", refusal.text);
	for (int event = 0; event < request.event_count; event++) {
		events_define(&plan.counters, plan_next_counter(&plan), report.event_names[event],
			      plan.events_with_kernel);
		if (plan_add_event(&plan, &refusal))
			errx(1, "cannot count %s: %s", text_for_terminal(report.event_names[event]), refusal.text);
	}
	if (plan_pack(&plan, &refusal))
		errx(1, "cannot count the events: %s", refusal.text);
}

static void warn_of_pipe(int runs)
{
	warnx("the command would run %d times, and its input is a pipe, which cannot be rewound; take it from a file, or add \"</dev/null\"",
	      runs);
}

static void check_reruns(int runs, struct input *input)
{
	if (runs == 1)
		return;
	if (plan.pid)
		errx(EXIT_USAGE, "these events need %d passes, and a running process cannot be rerun; name fewer, or give a command in place of -p",
		     plan.pass_count);
	if (!input_watch(input)) {
		warn_of_pipe(runs);
		exit(EXIT_USAGE);
	}
	if (plan.pass_count > 1)
		warnx("these events need %d passes, so the command will run %d times",
		      plan.pass_count, runs);
}

/* The runs that were made are still reported. */
static int stop_early(int exit_status)
{
	report.cut_short = true;
	return W_EXITCODE(exit_status, 0);
}

/* Returns the last run's wait status. A run that ends unlike the first has done other work. */
static int run_all(int runs, struct input *input)
{
	int status = 0;

	for (int run = 0; run < runs && !report.cut_short; run++) {
		int counted = run - report.warmups, pass = counted < 0 ? 0 : counted % plan.pass_count;
		struct outcome outcome = { 0 };
		struct refusal refusal;
		bool stopped, differs;

		if (run && !input_rewind(input)) {
			warn_of_pipe(runs);
			return stop_early(EXIT_USAGE);
		}
		if (!run_command_once(report.command, &plan, pass, NULL, &outcome, &refusal)) {
			warnx("cannot count the command: %s", refusal.text);
			return stop_early(EXIT_FAILURE);
		}
		if (outcome.exec_status)
			return stop_early(outcome.exec_status);
		stopped = outcome.interrupted || WIFSIGNALED(outcome.wait_status);
		differs = counted > 0 && (stopped || outcome.wait_status != status);
		status = outcome.wait_status;
		if (counted >= 0 && !differs)
			report_add(&report, pass, &outcome);
		report.cut_short = differs || (stopped && runs > 1);
		if (report.cut_short)
			warnx("run %d of %d %s; the report covers %s", run + 1, runs,
			      stopped ? "was stopped by a signal" : "ended with another status than the first",
			      counted > 0 ? "the runs before it" : counted ? "nothing" : "only that run");
	}
	report.failed = status && runs > 1 && !report.cut_short;
	return status;
}

static int run_run(void)
{
	int runs, status = 0;
	struct input input;
	FILE *output;
	bool written;

	choose_target();
	if (plan_clocks(&plan, request.method))
		die_without_method("count cycles", &plan.choice);
	if (request.event_count)
		add_events();
	plan_add_ipc(&plan);
	runs = report.warmups + plan.pass_count * request.repeats;
	check_reruns(runs, &input);
	/* Opened before the command runs, to fail early; emptied only when there is a report. */
	output = request.output ? output_open(request.output) : stderr;
	if (report.command) {
		status = run_all(runs, &input);
	} else {
		struct outcome outcome = { 0 };

		run_attached(&plan, &outcome);
		report_add(&report, 0, &outcome);
	}
	if (!report.elapsed_ns.count)	/* it ended before a counted run */
		return child_exit_like(status) ?: 1;
	if (!request.json)
		announce_method(&plan.choice);
	report_warn(&report);
	written = output_replace(output, request.output, request.json ? report_json : report_text, &report);
	if (!written)
		warn("cannot write the report; name another file with -o");
	return child_exit_like(status) ?: !written || report_lacks_counts(&report);
}

const struct command run_command = {
	.name = "run",
	.summary = "the cycles that a program and its children really use",
	.usage = "cpuclk run [OPTION]... -- COMMAND [ARGUMENT]...\n"
		"       cpuclk run [OPTION]... -p PID\n"
		"Counts the cycles that a program and its children really use, and reports on\n"
		"stderr.\n",
	.epilogue = "Examples:\n"
		"  cpuclk run -- make\n"
		"  cpuclk run -w 2 -r 10 -- gzip <data >/dev/null\n"
		"  cpuclk run -e instructions,branch-misses --json -o counts.json -- ./bench\n"
		"  timeout 10 cpuclk run -p \"$(pidof -s postgres)\"\n",
	.options = options,
	.operands = &operands,
	.main = run_run,
};
