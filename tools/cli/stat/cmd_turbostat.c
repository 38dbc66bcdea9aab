// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk turbostat: takes the command lines of turbostat, from Linux 3.x to today's. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "common/cli.h"
#include "common/parse.h"
#include "common/sensors.h"
#include "common/text.h"
#include "turbostat.h"

/* That of Linux 6.12, whose table this is. Collectors read it from --version. */
#define TURBOSTAT_VERSION "2024.07.26"

/* Collectors that end each interval with a newline ask for more than the day that stat allows. */
#define MAX_INTERVAL_S 4e9

#define MAX_DROPPED 10

static struct watch watch = { .request.interval_ns = 5 * NS_PER_S };
static struct operands operands = { .kind = OPERANDS_COMMAND };

static struct {
	bool has_show, lists, dumps, wants_version, wants_joules;
	uint64_t header_every;
	/* Whether turbostat would show columns of its own, named or not. */
	bool wants_all;
	/* The names that cpuclk has no column for, each after a comma and a space. */
	char *lacking;
} request = { .wants_all = true };

/* The options change its columns one after another, as in turbostat. */
static struct table_writer *get_table(void)
{
	static struct table_writer table;

	if (!table.count) {
		table_init(&table, FORMAT_TEXT, turbostat_columns);
		table.shown &= ~table_find(&table, TURBOSTAT_DEBUG);
	}
	return &table;
}

static const char *column_names(void)
{
	return table_names(get_table(), get_table()->count - 1, "all topology frequency power");
}

static void note_lacking(const char *name)
{
	size_t length = request.lacking ? strlen(request.lacking) : 0;
	const char *safe = printable(name);

	request.lacking = resize_array(request.lacking, length + strlen(safe) + sizeof(", "), 1);
	sprintf(request.lacking + length, ", %s", safe);
}

/* No name is wrong: turbostat's depend on its release, and on the machine's C-states. */
static uint64_t find_category(const char *name)
{
	return table_find(get_table(), is_name(name, "all") ? column_names() :
			  is_name(name, "topology") ? TURBOSTAT_TOPOLOGY :
			  is_name(name, "frequency") ? TURBOSTAT_FREQUENCY :
			  is_name(name, "power") ? TURBOSTAT_POWER : "");
}

static uint64_t find_hidden(const char *name)
{
	request.wants_all &= !is_name(name, "all");
	return find_category(name);
}

static uint64_t find_enabled(const char *name)
{
	request.wants_all |= is_name(name, "all");
	if (!find_category(name))
		note_lacking(name);
	return find_category(name);
}

static void hide_columns(const char *names)
{
	get_table()->shown &= ~table_select(get_table(), names, find_hidden);
}

/* Without names, for --debug and --list, those that are off by default. */
static void enable_columns(const char *names)
{
	get_table()->shown |= table_select(get_table(), names ?: TURBOSTAT_DEBUG, find_enabled);
}

/* The first --show replaces whatever came before it. */
static void show_columns(const char *names)
{
	if (!request.has_show)
		hide_columns("all");
	request.has_show = true;
	enable_columns(names);
}

/* turbostat reads its numbers with strtod(), so scripts pass it 1e-1 and 10.0. */
static bool is_number(const char *text, double low, double high, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return is_name(end, "") && *number >= low && *number <= high;
}

static void set_interval(const char *text)
{
	double seconds;

	watch.request.interval_ns = is_number(text, 0.001, MAX_INTERVAL_S, &seconds) ?
				    (uint64_t)(seconds * NS_PER_S) : parse_interval("--interval", text);
}

static uint64_t parse_count(const char *option, const char *text)
{
	double count;

	return is_number(text, 1, UINT32_MAX, &count) ? (uint64_t)count :
							parse_number(option, text, 1, UINT32_MAX);
}

static void set_iterations(const char *text)
{
	watch.iterations = parse_count("--num_iterations", text);
}

static void set_header_every(const char *text)
{
	request.header_every = parse_count("--header_iterations", text);
}

/* As in turbostat, a list replaces an earlier one, and may end in a comma. */
static void choose_cpus(const char *text)
{
	size_t length = strlen(text);

	watch.request.cpus = (struct cpu_list){};
	watch.has_list = false;
	watch_choose_cpus(&watch, strndupa(text, length - (length > 1 && text[length - 1] == ',')));
}

static const struct command_option options[] = {
	{ 'i', "interval", "SECONDS", "the default is 5; a newline or SIGUSR1 ends one early",
	  .call = set_interval, .suggest = SUGGEST_TIMES },
	{ 'n', "num_iterations", "N", "stop after N intervals", .call = set_iterations },
	/* Such aliases are abbreviations that some release takes, and others' options make ambiguous. */
	OPTION_ALIAS(0, "n"),
	{ 'c', "cpu", "CPUS", "rows for these CPUs: 0-3,8, core or package",
	  .call = choose_cpus, .suggest = "core package " SUGGEST_CPUS },
	OPTION_ALIAS(0, "c"),
	{ 'S', "Summary", NULL, "only the summary row, which always covers all CPUs",
	  .flag = &watch.summary_only },
	{ 'N', "header_iterations", "N", "with that, repeat the header every N rows",
	  .call = set_header_every },
	{ 's', "show", "COLUMN,...", "only these:", .call = show_columns, .items = column_names },
	{ 'H', "hide", "COLUMN,...", "not these", .call = hide_columns, .items = column_names },
	{ 'e', "enable", "COLUMN,...", "these too", .call = enable_columns, .items = column_names },
	{ 'd', "debug", NULL, "enable " TURBOSTAT_DEBUG, .call = enable_columns },
	{ 'l', "list", NULL, "the columns that this machine has",
	  .flag = &request.lists, .call = enable_columns },
	{ 'D', "Dump", NULL, "each CPU's totals, once", .flag = &request.dumps },
	{ 'o', "out", "FILE", "write the tables there", .output = &watch.output },
	{ 'q', "quiet", NULL, "do not say what is left out", .flag = &watch.request.quiet },
	{ 'P', "no-perf", NULL, "fail without the module, instead of using perf",
	  OPTION_MODE(&watch.request.method, METHOD_MODULE) },
	{ 'v', "version", NULL, "the version", .flag = &request.wants_version },
	{ 0, "he", .call = options_help },
	{ 'a', "add", "COUNTER", .call = note_lacking },
	/* Those of Linux 4.9, which --add and --cpu have replaced. */
	OPTION_ALIAS('C', "Counter"),
	OPTION_ALIAS(0, "counter"),
	OPTION_ALIAS(0, "MSR"),
	OPTION_ALIAS('m', "msr"),
	{ 0, "Package", .call = choose_cpus, .implied = "package" },
	{ 'p', "processor", .call = choose_cpus, .implied = "core" },
	{ 'J', "Joules", .flag = &request.wants_joules },
	/* These change nothing. */
	{ 'f', "force", .help = NULL },
	{ 'I', "IPC", .help = NULL },
	{ 'M', "no-msr", .help = NULL },
	{ 'T', "TCC", .argument = "DEGREES" },
	{}
};

/* --quiet hides what is left out, unless that is every figure that was asked for. */
static void tell_of_columns(const struct table_writer *table, uint64_t without_sensor)
{
	bool has_figures = table->shown & table_find(table, TURBOSTAT_FREQUENCY " " TURBOSTAT_POWER);

	for (int i = 0; i < table->count; i++)
		if (without_sensor >> i & 1 && !request.wants_all)
			note_lacking(table->columns[i].heading);
	if (watch.request.quiet ? request.lacking && !has_figures : request.lacking || request.wants_all)
		warnx("left out, since only turbostat itself measures them: %s%s%s%s",
		      request.wants_all && !(table->shown & table_find(table, TURBOSTAT_WATTS)) ? "power, " : "",
		      request.wants_all && !(table->shown & table_find(table, "CoreTmp PkgTmp")) ? "temperature, " : "",
		      request.wants_all ? "C-states, interrupts" : "",
		      request.lacking ? request.lacking + (request.wants_all ? 0 : strlen(", ")) : "");
}

/* The table has no place for notes, so each is said once. --quiet does not hide an estimate. */
static void tell_of_notes(unsigned int notes)
{
	static unsigned int told;

	notes &= ~told & (watch.request.quiet ? NOTE_ESTIMATED : ~0U);
	told |= notes;
	if (notes & NOTE_ESTIMATED)
		warnx("someone resets the counters, and some cycles are estimated; 'cpuclk stat' shows which");
	if (notes & NOTE_TRIMMED)
		warnx("the module's samples also cover the time around the command, whose work was estimated and taken off; use sudo for exact figures");
	if (notes & NOTE_PARTIAL)
		warnx("a CPU without figures has no row; 'cpuclk stat' shows why, and an isolated one needs the module's sample_isolated=1");
}

/* turbostat, too, drops an interval that it cannot measure. But -n must not wait for ever. */
static bool is_dropped(const struct interval *interval)
{
	static const char why[] = "no CPU has figures; 'cpuclk stat' shows why";
	static int in_a_row;

	in_a_row = interval->summary.known ? 0 : in_a_row + 1;
	if (in_a_row == MAX_DROPPED && watch.iterations)
		die("%s", why);
	if (in_a_row == 1 && !watch.monitor.snapshot.reloaded)
		warnx("%s", why);
	return in_a_row;
}

static bool print_table(const struct interval *interval)
{
	uint64_t elapsed_us = interval->elapsed_ns / 1000;

	sensors_update();
	tell_of_notes(interval->summary.notes);
	if (watch.command)
		printf("%" PRIu64 ".%06" PRIu64 " sec\n", elapsed_us / 1000000, elapsed_us % 1000000);
	if (is_dropped(interval))
		return false;
	if (!interval->index || !watch.summary_only ||
	    (request.header_every && !(interval->index % request.header_every)))
		table_print_header(get_table());
	turbostat_print_rows(get_table(), interval);
	return true;
}

/* --Dump or --list. Neither runs a command, and the list needs no counters. */
static void print_once(struct table_writer *table)
{
	watch.command = NULL;
	watch.request.interval_ns = FOREVER_NS;
	if (request.dumps)
		monitor_start(&watch.monitor, &watch.request);
	watch_open_output(&watch);
	table->separator = ',';
	if (request.dumps)
		turbostat_print_totals(&watch.monitor);
	else
		table_print_header(table);
}

static int run_turbostat(void)
{
	struct table_writer *table = get_table();
	uint64_t without_sensor;
	int status;

	watch.command = operands.words;
	if (watch.command)
		watch.request.interval_ns = FOREVER_NS;
	if (request.wants_version) {
		fputs("turbostat version " TURBOSTAT_VERSION " - its clock columns, by cpuclk\n", stderr);
		/* In Linux 3.x, -v meant verbose. Nobody who wants the version gives a command. */
		if (!watch.command)
			return ferror(stderr);
	}

	/* Collectors keep the first header, so the columns stay when CPUs come or go. */
	turbostat_hide_absent(table, watch.summary_only);
	if (request.wants_joules)
		table->shown &= ~table_find(table, TURBOSTAT_WATTS);
	without_sensor = turbostat_open_sensors(table, &watch.request.cpus);
	if (!request.dumps && !request.lists)
		tell_of_columns(table, without_sensor);
	if (!table->shown && !request.dumps)
		die("no column is left to show; 'cpuclk turbostat --list' names those that it has here");
	watch.request.prefers_now = true;
	if (request.dumps || request.lists) {
		print_once(table);
		return 0;
	}
	watch.names_method = !watch.request.quiet;
	watch.reads_input = true;
	watch.begin = sensors_update;
	watch.print = print_table;
	status = watch_run(&watch);
	/* turbostat outlives a command that is killed, and returns the signal's number. */
	return WIFEXITED(status) ? WEXITSTATUS(status) : status & 0xff;
}

const struct command turbostat_command = {
	.name = "turbostat",
	.summary = "turbostat's own command line and table, for scripts and collectors",
	.usage = "cpuclk turbostat [OPTION]... [COMMAND]\n"
		"Takes turbostat's command line and prints its table, as far as that is about\n"
		"clocks, temperature and power. C-states stay turbostat's job, and are left out.\n"
		"With a command there is one table, on standard error, for the time that it runs.\n",
	.epilogue = "turbostat's other options are accepted, and change nothing.\n\n"
		"Examples:\n"
		"  cpuclk turbostat --quiet --show CPU,Busy%,Bzy_MHz --interval 1\n"
		"  cpuclk turbostat -o clocks.txt make\n"
		"  ln -s \"$(command -v cpuclk)\" ~/.local/bin/turbostat\n",
	.options = options,
	.operands = &operands,
	.single_dash = true,
	.main = run_turbostat,
};
