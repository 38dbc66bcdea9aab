// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk top: the live view's options, keys and notices. */
#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/cgroup_scope.h"
#include "common/cli.h"
#include "common/method_option.h"
#include "common/signals.h"
#include "common/text.h"
#include "lib/module/reset_log.h"
#include "screen.h"
#include "terminal.h"

/* A signal that comes just before getch() is noticed this much later at the worst. */
#define MAX_WAIT_MS 1000

static struct top {
	struct monitor monitor;
	struct groups groups;
	struct marks marks;
	struct tasks tasks;
	bool by_task, has_cpus, has_sort;
	struct screen screen;
	struct reset_log log;
	struct monitor_request request;
	const struct cpu_list *chosen;
	uint64_t resets;
} top;

/* --group and --by take the same words: those of enum grouping, and then of enum task_kind. */
static const char *const row_names[] = { GROUPING_NAMES, "process", "cgroup" };
static unsigned int rows;

static const struct command_option options[] = {
	{ 'i', "interval", "TIME", "such as 0.5, 250ms or 1m; the default is 1 second",
	  .interval_ns = &top.request.interval_ns },
	{ 'c', "cpu", "CPUS", "only these CPUs, such as 0-3,8",
	  .flag = &top.has_cpus, .cpus = &top.request.cpus },
	{ 'g', "group", "BY", "cpu, core, die, package, node or type",
	  OPTION_CHOICE(&rows, row_names, "grouping"), .suggest = "cpu core die package node type" },
	{ 0, "by", "WHAT", "process or cgroup; needs root, and the module's tasks=1",
	  OPTION_CHOICE(&rows, row_names, "grouping"), .suggest = "process cgroup" },
	{ 's', "sort", "KEY", "name, mhz, busy or cycles",
	  .flag = &top.has_sort, OPTION_CHOICE(&top.screen.order.key, sort_names, "key") },
	{ 'r', "reverse", NULL, "the lowest first", .flag = &top.screen.order.reversed },
	{ 0, "method", "METHOD", "auto, module, or perf, which needs no module",
	  OPTION_METHOD(&top.request.method) },
	{}
};

/* Adds who made the latest reset of this CPU's counters, where the user may know. */
static void name_resetter(char *text, size_t size, int cpu)
{
	struct reset next;

	snprintf(text, size, " (see 'sudo cpuclk resets')");
	/* The log can be ahead of the counts, so an earlier call may have read this entry already. */
	top.log.last_seq = 0;
	if (reset_log_read(&top.log))
		return;
	while (reset_log_next(&top.log, &next) > 0)
		if (next.cpu == (uint64_t)cpu)
			snprintf(text, size, next.pid ? " by %s (pid %" PRIu64 ")" : " by %s",
				 printable(next.who), next.pid);
}

static void update_notice(void)
{
	char *notice = top.screen.notice, when[16], who[128];
	time_t now = time(NULL);
	int cpu = -1;

	strftime(when, sizeof(when), "%T", localtime(&now));
	if (top.monitor.snapshot.reloaded)
		sprintf(notice, "%s the module was reloaded", when);
	for (int i = 0; i < top.groups.cpu_count; i++) {
		uint64_t resets = top.groups.cpus[i]->track.rates.resets;

		top.resets += resets;
		if (resets)
			cpu = top.groups.cpus[i]->number;
	}
	if (cpu < 0)
		return;
	if (top.monitor.choice.method == METHOD_PERF)
		strcpy(who, ", so it has no figures");
	else
		name_resetter(who, sizeof(who), cpu);
	snprintf(notice, sizeof(top.screen.notice),
		 "%s CPU %d's counters reset%s; %" PRIu64 " so far", when, cpu, who, top.resets);
}

static void arrange(void)
{
	groups_arrange(&top.groups, &top.monitor, top.chosen, &top.screen.order);
	if (top.by_task)
		tasks_sort(&top.tasks, &top.screen.order);
	snprintf(top.screen.title, sizeof(top.screen.title),
		 "cpuclk top  %d CPU%s  TSC %.0f MHz  every %g s%s", top.groups.cpu_count,
		 top.groups.cpu_count == 1 ? "" : "s", top.monitor.timebase.tsc_hz / 1e6,
		 top.monitor.interval_ns / 1e9,
		 top.monitor.choice.method == METHOD_PERF ? ", by perf" :
		 top.monitor.timebase.sampling_ns ? ", from background samples" : "");
}

/* False to quit. */
static bool handle_key(int key)
{
	struct screen *screen = &top.screen;

	switch (key >= 'A' && key <= 'Z' ? tolower(key) : key) {
	case 'q':
		return false;
	case 'g':
		/* Most machines have one die and one node in a package, so the key skips those. */
		top.groups.grouping = top.groups.grouping < BY_TYPE ? top.groups.grouping + 1 : BY_CPU;
		screen->first = 0;
		arrange();
		break;
	case 's':
	case 'r':
		if (tolower(key) == 's')
			screen->order.key = (screen->order.key + 1) % SORT_KEYS;
		else
			screen->order.reversed = !screen->order.reversed;
		screen->first = 0;
		arrange();
		break;
	case 'h':
		screen->busy_history = !screen->busy_history;
		break;
	case KEY_UP:
	case KEY_DOWN:
		screen->first += key == KEY_UP ? -1 : 1;
		break;
	case KEY_PPAGE:
	case KEY_NPAGE:
	case ' ':
		screen->first += key == KEY_PPAGE ? -screen->page : screen->page;
		break;
	case KEY_HOME:
	case KEY_END:
		screen->first = key == KEY_HOME ? 0 : screen->rows;
		break;
	case '\f':
		clearok(stdscr, true);
		break;
	case ERR:
		/* Once the terminal has hung up, getch() would fail at once and for ever. */
		return isatty(STDIN_FILENO);
	}
	return true;
}

static void update_marks_and_tasks(void)
{
	marks_update(&top.marks, &top.monitor);
	if (top.by_task)
		tasks_update(&top.tasks, top.monitor.timebase.mperf_hz);
}

static void watch(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	uint64_t wait_ms;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		end_gently_on(signals[i]);
	terminal_open();
	arrange();
	do {
		if (!monitor_remaining_ns(&top.monitor)) {
			monitor_update(&top.monitor, false);
			update_marks_and_tasks();
			groups_record(&top.groups, &top.monitor);
			arrange();
			update_notice();
		}
		screen_draw(&top.screen, &top.groups, &top.marks, top.by_task ? &top.tasks : NULL);
		wait_ms = (monitor_remaining_ns(&top.monitor) + 999999) / 1000000;
		timeout(wait_ms < MAX_WAIT_MS ? wait_ms : MAX_WAIT_MS);
	} while (!asked_to_end() && handle_key(getch()) && !asked_to_end());
	terminal_close();
	alarm(0);
	if (asked_to_end() && asked_to_end() != SIGINT)
		end_by_signal();
}

static int run_top(void)
{
	top.request.interval_ns = top.request.interval_ns ?: NS_PER_S;
	top.by_task = rows >= GROUPINGS;
	if (top.by_task)
		top.tasks.kind = rows - GROUPINGS;
	else
		top.groups.grouping = rows;
	top.chosen = top.has_cpus && !top.request.cpus.all ? &top.request.cpus : NULL;
	if (top.by_task && top.chosen)
		errx(EXIT_USAGE, "processes and cgroups are counted over all CPUs; leave out --cpu");
	if (top.by_task && top.request.method > METHOD_MODULE)
		die("only the module counts processes and cgroups; leave out --method");
	if (top.by_task) {
		top.request.method = METHOD_MODULE;
		top.screen.order.key = top.has_sort ? top.screen.order.key : SORT_CYCLES;
	}
	monitor_start(&top.monitor, &top.request);
	update_marks_and_tasks();
	if (top.by_task && top.tasks.kind == TASKS_CGROUPS)
		strcpy(top.screen.notice, cgroup_scope_warning(&top.tasks.table) ?: "");
	announce_method(&top.monitor.choice);
	watch();
	return 0;
}

const struct command top_command = {
	.name = "top",
	.summary = "the clocks of CPUs, processes or cgroups, live",
	.usage = "cpuclk top [OPTION]...\n"
		"Shows the clock and the busy share of each CPU, process or cgroup, live.\n",
	.epilogue = "Keys: g changes the grouping, h the history, s the sorting and r its direction.\n"
		"The arrows, PgUp, PgDn, Home and End scroll, and q quits.\n\n"
		"A bar is as long as the busy share. Its solid part is the share of the top clock\n"
		"that was reached, and a tick marks the base clock. It is red where the clock is\n"
		"slow, and a word on it names a dip or a limit.\n"
		"* marks the old clock of a sleeping CPU. NO_COLOR=1 turns the colours off.\n\n"
		"Examples:\n"
		"  cpuclk top -i 0.5\n"
		"  cpuclk top --group type\n"
		"  cpuclk top --sort mhz --reverse\n"
		"  sudo cpuclk top --by process\n",
	.options = options,
	.main = run_top,
};
