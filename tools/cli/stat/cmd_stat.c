// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk stat: turbostat's clock columns, interval after interval. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "columns.h"
#include "common/cli.h"
#include "common/grouping.h"
#include "common/method_option.h"
#include "common/parse.h"
#include "common/text.h"
#include "lib/system/clock.h"
#include "watch.h"

static const char usage[] =
	"Usage: cpuclk [stat] [OPTION]... [-- COMMAND]\n"
	"Prints each CPU's clock and busy share as turbostat does. With the module it\n"
	"needs no privilege. With a command it prints, on standard error, one table for\n"
	"the time that the command runs, and ends with that command's status.\n"
	"\n"
	"  -i, --interval TIME       such as 0.5, 250ms or 1h; the default is 5 seconds\n"
	"  -n, --num_iterations N    stop after N intervals\n"
	"  -c, --cpu CPUS            rows for these CPUs: 0-3,8, core, package or all\n"
	"  -g, --group BY            a row for each core, die, package, node or type\n"
	"  -S, --Summary             only the summary row, which always covers all CPUs\n"
	"  -s, --show COLUMN,...     only these: Package Core CPU Avg_MHz Busy% Bzy_MHz\n"
	"                            TSC_MHz State Resets Est% Note Seconds Time, or all;\n"
	"                            also Die, Node and Type\n"
	"  -o, --output FILE         write the tables there, or with - to stdout\n"
	"  -q, --quiet               no advice on standard error\n"
	"      --now                 have each CPU sampled at the interval's very end,\n"
	"                            which wakes them all and needs privilege\n"
	"      --method METHOD       auto, module, or perf, which needs no module\n"
	"      --csv                 one header, then a line for each row\n"
	"      --json                a line for each interval\n"
	"  -h, --help                this text\n"
	"\n"
	"Examples:\n"
	"  cpuclk stat -i 0.5 -c 0-3,8\n"
	"  cpuclk stat --quiet --show CPU,Avg_MHz,Busy%,Bzy_MHz,TSC_MHz -n 1\n"
	"  cpuclk stat -g package -- make\n"
	"  cpuclk stat -i 10 --json | jq .summary.bzy_mhz";

static struct layout layout;
static enum grouping grouping;

static void choose_format(enum format format)
{
	if (layout.format != FORMAT_TEXT && layout.format != format)
		errx(EXIT_USAGE, "--csv and --json exclude each other; give one of them");
	layout.format = format;
}

static void choose_grouping(const char *text)
{
	grouping = find_grouping(text);
	if (grouping == GROUPINGS)
		errx(EXIT_USAGE, "--group: '%s' is no grouping; give cpu, core, die, package, node or type",
		     text_for_terminal(text));
}

/* Only after "--", so that "cpuclk stat 5" is still told that it lacks an option. */
static void take_command(struct watch *watch, int argc, char **argv)
{
	if (optind < argc && !strcmp(argv[optind - 1], "--"))
		watch->command = argv + optind;
	else if (optind < argc)
		errx(EXIT_USAGE, "stat takes only options, not '%s'; a command to run follows '--'",
		     text_for_terminal(argv[optind]));
	if (watch->command && watch->iterations)
		errx(EXIT_USAGE, "the tables end when the command does; leave out --num_iterations");
	if (watch->request.interval_ns)
		return;
	watch->request.interval_ns = watch->command ? FOREVER_NS : 5 * NS_PER_S;
	watch->request.prefers_now = watch->command;
}

/* False after --help. */
static bool parse_request(struct watch *watch, int argc, char **argv)
{
	static const struct option options[] = {
		{ "interval", required_argument, NULL, 'i' },
		{ "num_iterations", required_argument, NULL, 'n' },
		{ "num-iterations", required_argument, NULL, 'n' },
		/* turbostat takes this abbreviation, which two spellings would make ambiguous. */
		{ "num", required_argument, NULL, 'n' },
		{ "cpu", required_argument, NULL, 'c' },
		{ "group", required_argument, NULL, 'g' },
		{ "Summary", no_argument, NULL, 'S' },
		{ "summary", no_argument, NULL, 'S' },
		{ "show", required_argument, NULL, 's' },
		{ "output", required_argument, NULL, 'o' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "now", no_argument, NULL, 'N' },
		{ "method", required_argument, NULL, 'M' },
		{ "csv", no_argument, NULL, 'C' },
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;

	while ((option = next_option_long_only("stat", argc, argv, "+i:n:c:g:Ss:o:qh", options)) >= 0) {
		switch (option) {
		case 'i':
			watch->request.interval_ns = parse_interval("--interval", optarg);
			break;
		case 'n':
			watch->iterations = parse_number("--num_iterations", optarg, 1, UINT32_MAX);
			break;
		case 'c':
			watch_choose_cpus(watch, optarg);
			break;
		case 'g':
			choose_grouping(optarg);
			break;
		case 'S':
			watch->summary_only = true;
			break;
		case 's':
			layout.shown |= columns_parse(optarg);
			break;
		case 'o':
			watch->output = parse_output(optarg);
			break;
		case 'q':
			watch->request.quiet = true;
			break;
		case 'N':
			watch->request.now = true;
			break;
		case 'M':
			watch->request.method = parse_method(optarg);
			break;
		case 'C':
		case 'J':
			choose_format(option == 'C' ? FORMAT_CSV : FORMAT_JSON);
			break;
		case 'h':
			puts(usage);
			return false;
		}
	}
	take_command(watch, argc, argv);
	return true;
}

/* Those that tell the groups apart, in place of CPU and State. */
static unsigned int default_columns(const struct monitor *monitor)
{
	static const unsigned int names[GROUPINGS] = {
		[BY_CORE] = 1 << COLUMN_PACKAGE | 1 << COLUMN_CORE,
		[BY_DIE] = 1 << COLUMN_PACKAGE | 1 << COLUMN_DIE,
		[BY_PACKAGE] = 1 << COLUMN_PACKAGE,
		[BY_NODE] = 1 << COLUMN_NODE,
		[BY_TYPE] = 1 << COLUMN_TYPE,
	};
	unsigned int shown = columns_default(layout.format);

	if (grouping == BY_CPU)
		return shown;
	if (grouping == BY_CORE && has_several_dies(monitor))
		shown |= 1 << COLUMN_DIE;
	return (shown & ~(1 << COLUMN_CPU | 1 << COLUMN_STATE)) | names[grouping];
}

static void warn_of_unmarked(const struct watch *watch, unsigned int notes)
{
	static unsigned int warned;
	/* Where every CPU has a row, one without figures shows what the summary lacks. */
	bool hides_rows = watch->summary_only || watch->has_list || watch->compare || grouping != BY_CPU;

	notes &= NOTE_ESTIMATED | NOTE_HELD | NOTE_PENDING | NOTE_RESET | NOTE_TRIMMED |
		 (hides_rows ? NOTE_PARTIAL : 0);
	notes &= ~warned;
	if (!notes || layout.shown & 1 << COLUMN_NOTE)
		return;
	warnx("some figures are %s; add Note to --show to see which", notes_text(notes));
	warned |= notes;
}

/* @rows is the array that collects them for JSON, or NULL. */
static void print_row(const struct row *row, json_t *rows)
{
	if (rows)
		json_array_append_new(rows, columns_json_row(&layout, row));
	else
		columns_print(&layout, row);
}

static void print_cpus(const struct interval *interval, struct row *row, json_t *rows)
{
	for (int i = 0; i < interval->count; i++) {
		row->cpu = interval->cpus[i];
		row->topology = &row->cpu->topology;
		row->rates = &row->cpu->track.rates;
		/* A script for turbostat knows no offline rows, and nothing would mark them. */
		if (!row->rates->offline || layout.shown & 1 << COLUMN_STATE)
			print_row(row, rows);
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

static void print_groups(const struct interval *interval, double time, json_t *rows)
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
		print_row(&(struct row){ .topology = &common, .rates = &rates, .time = time }, rows);
	}
}

static bool print_interval(struct watch *watch, const struct interval *interval)
{
	struct row row = {
		.rates = &interval->summary, .time = epoch_seconds(clock_ns(CLOCK_REALTIME)),
	};
	json_t *line = NULL, *rows = NULL;

	if (!layout.shown)
		layout.shown = default_columns(&watch->monitor);
	warn_of_unmarked(watch, interval->summary.notes);
	if (layout.format == FORMAT_JSON) {
		rows = json_array();
		line = json_pack("{s:f, s:o, s:o, s:s}", "time", row.time,
				 "summary", columns_json_row(&layout, &row), "cpus", rows,
				 "method", method_names[watch->monitor.choice.method]);
	} else {
		if (!interval->index || (layout.format == FORMAT_TEXT && !watch->summary_only))
			columns_print(&layout, NULL);
		columns_print(&layout, &row);
	}
	if (grouping == BY_CPU)
		print_cpus(interval, &row, rows);
	else
		print_groups(interval, row.time, rows);
	if (line)
		print_json_line(line);
	columns_flush();
	return true;
}

static int run_stat(int argc, char **argv)
{
	static struct watch watch;

	if (!parse_request(&watch, argc, argv))
		return 0;
	watch.print = print_interval;
	watch.names_method = layout.format != FORMAT_JSON;
	return child_exit_like(watch_run(&watch));
}

const struct command stat_command = {
	"stat", "a table of clocks and busy shares, as turbostat prints it", run_stat,
};
