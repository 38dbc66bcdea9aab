// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk top: the live view's options, keys and notices. */
#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/parse.h"
#include "common/signals.h"
#include "common/text.h"
#include "lib/module/reset_log.h"
#include "screen.h"
#include "terminal.h"

/* A signal that comes just before getch() is noticed this much later at the worst. */
#define MAX_WAIT_MS 1000

static const char usage[] =
	"Usage: cpuclk top [OPTION]...\n"
	"Shows the clock and the busy share of each CPU, process or cgroup, live.\n"
	"\n"
	"  -i, --interval TIME  such as 0.5, 250ms or 1m; the default is 1 second\n"
	"  -c, --cpu CPUS       only these CPUs, such as 0-3,8\n"
	"  -g, --group BY       cpu, core, die, package, node or type\n"
	"      --by WHAT        process or cgroup; needs root, and the module's tasks=1\n"
	"  -s, --sort KEY       name, mhz, busy or cycles\n"
	"  -r, --reverse        the lowest first\n"
	"      --method METHOD  auto, module, or perf, which needs no module\n"
	"  -h, --help           this text\n"
	"\n"
	"Keys: g changes the grouping, h the history, s the sorting and r its direction.\n"
	"The arrows, PgUp, PgDn, Home and End scroll, and q quits.\n"
	"\n"
	"A bar is as long as the busy share. Its solid part is the share of the top clock\n"
	"that was reached, and a tick marks the base clock. A word on it names a dip or a\n"
	"limit. * marks the old clock of a sleeping CPU. NO_COLOR=1 turns the colours off.\n"
	"\n"
	"Examples:\n"
	"  cpuclk top -i 0.5\n"
	"  cpuclk top --group type\n"
	"  cpuclk top --sort mhz --reverse\n"
	"  sudo cpuclk top --by process";

static struct top {
	struct monitor monitor;
	struct groups groups;
	struct marks marks;
	struct tasks tasks;
	bool by_task;
	struct screen screen;
	struct reset_log log;
	struct monitor_request request;
	const struct cpu_list *chosen;
	uint64_t resets;
} top;

/* --group and --by take the same words. */
static void parse_rows(const char *option, const char *text)
{
	top.by_task = is_name(text, "process") || is_name(text, "cgroup");
	top.tasks.kind = is_name(text, "cgroup") ? TASKS_CGROUPS : TASKS_PROCESSES;
	if (top.by_task)
		return;
	top.groups.grouping = find_grouping(text);
	if (top.groups.grouping == GROUPINGS)
		errx(EXIT_USAGE, "%s: '%s' is no grouping; give cpu, core, die, package, node or type, or process or cgroup",
		     option, text_for_terminal(text));
}

static enum sort_key parse_sort(const char *text)
{
	for (enum sort_key key = 0; key < SORT_KEYS; key++)
		if (is_name(text, sort_names[key]))
			return key;
	errx(EXIT_USAGE, "--sort: '%s' is no key; give name, mhz, busy or cycles",
	     text_for_terminal(text));
}

/* Adds who made the latest reset of this CPU's counters, where the user may know. */
static void name_resetter(char *text, size_t size, int cpu)
{
	struct reset next;

	snprintf(text, size, " (see 'sudo cpuclk resets')");
	/* From the start: the log can be ahead of the counts, so this one may have been seen. */
	top.log.last_seq = 0;
	if (reset_log_read(&top.log))
		return;
	while (reset_log_next(&top.log, &next) > 0) {
		char *who = text_for_terminal(next.who);

		if (next.cpu == (uint64_t)cpu)
			snprintf(text, size, next.pid ? " by %s (pid %" PRIu64 ")" : " by %s", who,
				 next.pid);
		free(who);
	}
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
static bool obey(int key)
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

static void read_beside_cpus(void)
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
			read_beside_cpus();
			groups_record(&top.groups, &top.monitor);
			arrange();
			update_notice();
		}
		screen_draw(&top.screen, &top.groups, &top.marks, top.by_task ? &top.tasks : NULL);
		wait_ms = (monitor_remaining_ns(&top.monitor) + 999999) / 1000000;
		timeout(wait_ms < MAX_WAIT_MS ? wait_ms : MAX_WAIT_MS);
	} while (!asked_to_end() && obey(getch()) && !asked_to_end());
	terminal_close();
	alarm(0);
	if (asked_to_end() && asked_to_end() != SIGINT)
		end_by_signal();
}

static int run_top(int argc, char **argv)
{
	static const struct option options[] = {
		{ "interval", required_argument, NULL, 'i' },
		{ "cpu", required_argument, NULL, 'c' },
		{ "group", required_argument, NULL, 'g' },
		{ "by", required_argument, NULL, 'B' },
		{ "sort", required_argument, NULL, 's' },
		{ "reverse", no_argument, NULL, 'r' },
		{ "method", required_argument, NULL, 'M' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	bool sorted = false;
	int option;

	top.request.interval_ns = NS_PER_S;
	while ((option = next_option("top", argc, argv, "i:c:g:s:rh", options)) >= 0) {
		switch (option) {
		case 'i':
			top.request.interval_ns = parse_interval("--interval", optarg);
			break;
		case 'c':
			parse_cpus("--cpu", optarg, &top.request.cpus);
			top.chosen = top.request.cpus.all ? NULL : &top.request.cpus;
			break;
		case 'g':
		case 'B':
			parse_rows(option == 'g' ? "--group" : "--by", optarg);
			break;
		case 's':
			top.screen.order.key = parse_sort(optarg);
			sorted = true;
			break;
		case 'r':
			top.screen.order.reversed = true;
			break;
		case 'M':
			top.request.method = parse_method(optarg);
			break;
		case 'h':
			return puts(usage) < 0;
		}
	}
	refuse_operands("top", argc, argv);
	if (top.by_task && top.chosen)
		errx(EXIT_USAGE, "processes and cgroups are counted over all CPUs; leave out --cpu");
	if (top.by_task && top.request.method > METHOD_MODULE)
		die("only the module counts processes and cgroups; leave out --method");
	if (top.by_task) {
		top.request.method = METHOD_MODULE;
		top.screen.order.key = sorted ? top.screen.order.key : SORT_CYCLES;
	}
	monitor_start(&top.monitor, &top.request);
	read_beside_cpus();
	announce_method(&top.monitor.choice);
	watch();
	return 0;
}

const struct command top_command = { "top", "the clocks of CPUs, processes or cgroups, live", run_top };
