// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk stat: turbostat's clock columns, interval after interval. */
#include <err.h>
#include <string.h>

#include "columns.h"
#include "common/cli.h"
#include "common/grouping.h"
#include "common/text.h"
#include "lib/system/clock.h"
#include "watch.h"

static struct watch watch;
static struct operands operands = { .kind = OPERANDS_AFTER_DASHES };
static struct table_writer table;
static enum format format;
static enum grouping grouping;
/* The bits of the columns that --show has named, and of two that mark rows. */
static uint64_t named_columns, state_column, note_column;

static void choose_cpus(const char *text)
{
	watch_choose_cpus(&watch, text);
}

static void choose_columns(const char *names)
{
	named_columns |= stat_parse_columns(names);
}

static const struct command_option options[] = {
	{ 'i', "interval", "TIME", "such as 0.5, 250ms or 1h; the default is 5 seconds",
	  .interval_ns = &watch.request.interval_ns },
	{ 'n', "num_iterations", "N", "stop after N intervals",
	  OPTION_NUMBER(&watch.iterations, 1, UINT32_MAX) },
	OPTION_ALIAS(0, "num-iterations"),
	/* turbostat takes this abbreviation, which two spellings would make ambiguous. */
	OPTION_ALIAS(0, "num"),
	{ 'c', "cpu", "CPUS", "rows for these CPUs: 0-3,8, core, package or all",
	  .call = choose_cpus, .suggest = "core package " SUGGEST_CPUS },
	{ 'g', "group", "BY", "a row for each core, die, package, node or type",
	  OPTION_CHOICE(&grouping, grouping_names, "grouping") },
	{ 'S', "Summary", NULL, "only the summary row, which always covers all CPUs",
	  .flag = &watch.summary_only },
	OPTION_ALIAS(0, "summary"),
	{ 's', "show", "COLUMN,...", "only these:", .call = choose_columns, .items = stat_column_names },
	{ 'o', "output", "FILE", "write the tables there, or with - to stdout", .output = &watch.output },
	{ 'q', "quiet", NULL, "no advice on standard error", .flag = &watch.request.quiet },
	{ 0, "now", NULL,
	  "have each CPU sampled at the interval's very end, which wakes them all and needs privilege",
	  .flag = &watch.request.now },
	{ 0, "method", "METHOD", "auto, module, or perf, which needs no module",
	  OPTION_METHOD(&watch.request.method) },
	{ 0, "csv", NULL, "one header, then a line for each row", OPTION_MODE(&format, FORMAT_CSV) },
	{ 0, "json", NULL, "a line for each interval", OPTION_MODE(&format, FORMAT_JSON) },
	{}
};

/* By default, groups have the columns that tell them apart in place of CPU and State. */
static void open_table(void)
{
	static const char *const group_columns[GROUPINGS] = {
		[BY_CORE] = "Package Core", [BY_DIE] = "Package Die", [BY_PACKAGE] = "Package",
		[BY_NODE] = "Node", [BY_TYPE] = "Type",
	};

	table_init(&table, format, stat_columns);
	table.batches = true;
	state_column = table_find(&table, "State");
	note_column = table_find(&table, "Note");
	if (grouping != BY_CPU)
		table.shown ^= table_find(&table, "CPU State") | table_find(&table, group_columns[grouping]);
	if (grouping == BY_CORE && has_several_dies(&watch.monitor))
		table.shown |= table_find(&table, "Die");
	table.shown = named_columns ?: table.shown;
}

/* Without the column Note, each kind of doubt is told once on standard error. */
static void warn_of_hidden_notes(unsigned int notes)
{
	static unsigned int warned;
	/* Where every CPU has a row, one without figures shows what the summary lacks. */
	bool hides_rows = watch.summary_only || watch.has_list || watch.compare || grouping != BY_CPU;

	notes &= NOTE_ESTIMATED | NOTE_HELD | NOTE_PENDING | NOTE_RESET | NOTE_TRIMMED |
		 (hides_rows ? NOTE_PARTIAL : 0);
	notes &= ~warned;
	if (!notes || table.shown & note_column)
		return;
	warnx("some figures are %s; add Note to --show to see which", notes_text(notes));
	warned |= notes;
}

static void print_cpus(const struct interval *interval, double time)
{
	for (int i = 0; i < interval->count; i++) {
		const struct cpu *cpu = interval->cpus[i];

		/* A script for turbostat expects no offline rows, and only State would mark them. */
		if (!cpu->track.rates.offline || table.shown & state_column)
			table_print_row(&table, &(struct stat_row){ cpu, &cpu->topology,
								    &cpu->track.rates, time });
	}
}

static void keep_in_common(struct topology *common, const struct topology *other)
{
	if (common->package != other->package)
		common->package = common->die = common->core = -1;
	if (common->die != other->die)
		common->die = common->core = -1;
	if (common->core != other->core)
		common->core = -1;
	if (common->node != other->node)
		common->node = -1;
	if (strcmp(common->core_type, other->core_type))
		*common->core_type = '\0';
}

static void print_groups(const struct interval *interval, double time)
{
	const struct cpu **cpus = interval->cpus;
	int count = 0;

	for (int i = 0; i < interval->count; i++)
		if (!cpus[i]->track.rates.offline)
			cpus[count++] = cpus[i];
	grouping_sort(grouping, cpus, count);
	for (int size; count; cpus += size, count -= size) {
		struct topology common = cpus[0]->topology;
		struct average average = {};
		struct rates rates;

		size = grouping_size(grouping, cpus, count);
		for (int i = 0; i < size; i++) {
			average_add(&average, &cpus[i]->track.rates);
			keep_in_common(&common, &cpus[i]->topology);
		}
		rates = average_result(&average);
		table_print_row(&table, &(struct stat_row){ NULL, &common, &rates, time });
	}
}

static bool print_interval(const struct interval *interval)
{
	static const struct topology nowhere = { .package = -1, .die = -1, .node = -1, .core = -1 };
	double time = epoch_seconds(clock_ns(CLOCK_REALTIME));
	struct stat_row summary = { NULL, &nowhere, &interval->summary, time };

	if (!interval->index)
		open_table();
	warn_of_hidden_notes(interval->summary.notes);
	if (!interval->index || (format == FORMAT_TEXT && !watch.summary_only))
		table_print_header(&table);
	if (format == FORMAT_JSON)
		table.array = json_array();
	else
		table_print_row(&table, &summary);
	(grouping == BY_CPU ? print_cpus : print_groups)(interval, time);
	table_flush(&table);
	if (format == FORMAT_JSON)
		print_json_line(json_pack("{s:f, s:o, s:o, s:s}", "time", time,
					  "summary", table_json_row(&table, &summary), "cpus", table.array,
					  "method", method_names[watch.monitor.choice.method]));
	return true;
}

static int run_stat(void)
{
	watch.command = operands.words;
	if (watch.command && watch.iterations)
		errx(EXIT_USAGE, "the tables end when the command does; leave out --num_iterations");
	if (!watch.request.interval_ns) {
		watch.request.interval_ns = watch.command ? FOREVER_NS : 5 * NS_PER_S;
		watch.request.prefers_now = watch.command;
	}
	watch.print = print_interval;
	watch.names_method = format != FORMAT_JSON;
	return child_exit_like(watch_run(&watch));
}

const struct command stat_command = {
	.name = "stat",
	.summary = "a table of clocks and busy shares, as turbostat prints it",
	.usage = "cpuclk [stat] [OPTION]... [-- COMMAND]\n"
		"Prints each CPU's clock and busy share as turbostat does. With the module it\n"
		"needs no privilege. With a command it prints, on standard error, one table for\n"
		"the time that the command runs, and ends with that command's status.\n",
	.epilogue = "Examples:\n"
		"  cpuclk stat -i 0.5 -c 0-3,8\n"
		"  cpuclk stat --quiet --show CPU,Avg_MHz,Busy%,Bzy_MHz,TSC_MHz -n 1\n"
		"  cpuclk stat -g package -- make\n"
		"  cpuclk stat -i 10 --json | jq .summary.bzy_mhz\n",
	.options = options,
	.operands = &operands,
	.single_dash = true,
	.main = run_stat,
};
