// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk stat: turbostat's clock columns, interval after interval. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "columns.h"
#include "common/cli.h"
#include "common/method_option.h"
#include "common/parse.h"
#include "common/signals.h"
#include "common/text.h"
#include "lib/clock.h"

static const char usage[] =
	"Usage: cpuclk [stat] [OPTION]...\n"
	"Prints each CPU's clock and busy share as turbostat does. With the module it\n"
	"needs no privilege.\n"
	"\n"
	"  -i, --interval TIME       such as 0.5, 250ms or 1h; the default is 5 seconds\n"
	"  -n, --num_iterations N    stop after N intervals\n"
	"  -c, --cpu CPUS            rows for these CPUs: 0-3,8, core, package or all\n"
	"  -S, --Summary             only the summary row, which always covers all CPUs\n"
	"  -s, --show COLUMN,...     only these: Package Core CPU Avg_MHz Busy% Bzy_MHz\n"
	"                            TSC_MHz State Resets Est% Note Seconds Time, or all\n"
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
	"  cpuclk stat -i 10 --json | jq .summary.bzy_mhz";

struct request {
	struct monitor_request monitor;
	uint64_t iterations;
	struct layout layout;
	bool summary_only, has_list;
	/* Of the CPUs that compare equal, only the first online one has a row. */
	int (*compare)(const struct cpu *a, const struct cpu *b);
};

static void choose_cpus(struct request *request, const char *text)
{
	if (is_name(text, "core")) {
		request->compare = compare_cores;
	} else if (is_name(text, "package")) {
		request->compare = compare_packages;
	} else {
		parse_cpus("--cpu", text, &request->monitor.cpus);
		request->has_list = !request->monitor.cpus.all;
	}
}

static void choose_format(struct layout *layout, enum format format)
{
	if (layout->format != FORMAT_TEXT && layout->format != format)
		errx(EXIT_USAGE, "--csv and --json exclude each other; give one of them");
	layout->format = format;
}

/* False after --help. */
static bool parse_request(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "interval", required_argument, NULL, 'i' },
		{ "num_iterations", required_argument, NULL, 'n' },
		{ "num-iterations", required_argument, NULL, 'n' },
		/* turbostat takes this abbreviation, which two spellings would make ambiguous. */
		{ "num", required_argument, NULL, 'n' },
		{ "cpu", required_argument, NULL, 'c' },
		{ "Summary", no_argument, NULL, 'S' },
		{ "summary", no_argument, NULL, 'S' },
		{ "show", required_argument, NULL, 's' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "now", no_argument, NULL, 'N' },
		{ "method", required_argument, NULL, 'M' },
		{ "csv", no_argument, NULL, 'C' },
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;

	while ((option = next_option_long_only("stat", argc, argv, "i:n:c:Ss:qh", options)) >= 0) {
		switch (option) {
		case 'i':
			request->monitor.interval_ns = parse_interval("--interval", optarg);
			break;
		case 'n':
			request->iterations = parse_number("--num_iterations", optarg, 1,
							   UINT32_MAX);
			break;
		case 'c':
			choose_cpus(request, optarg);
			break;
		case 'S':
			request->summary_only = true;
			break;
		case 's':
			request->layout.shown |= columns_parse(optarg);
			break;
		case 'q':
			request->monitor.quiet = true;
			break;
		case 'N':
			request->monitor.now = true;
			break;
		case 'M':
			request->monitor.method = parse_method(optarg);
			break;
		case 'C':
		case 'J':
			choose_format(&request->layout, option == 'C' ? FORMAT_CSV : FORMAT_JSON);
			break;
		case 'h':
			puts(usage);
			return false;
		}
	}
	refuse_operands("stat", argc, argv);
	if (!request->layout.shown)
		request->layout.shown = columns_default(request->layout.format);
	return true;
}

/* For each CPU in turn. @first is the first online one of the latest core or package. */
static bool has_row(const struct request *request, const struct cpu *cpu, const struct cpu **first)
{
	if (request->summary_only)
		return false;
	if (request->compare) {
		if (cpu->track.rates.offline || (*first && !request->compare(*first, cpu)))
			return false;
		*first = cpu;
	}
	/* A script for turbostat knows no offline rows, and nothing would mark them. */
	if (cpu->track.rates.offline && !(request->layout.shown & 1 << COLUMN_STATE))
		return false;
	return !request->has_list || request->monitor.cpus.has[cpu->number];
}

static void warn_of_unmarked(const struct request *request, unsigned int notes)
{
	static unsigned int warned;
	/* Where every CPU has a row, one without figures shows what the summary lacks. */
	bool hides_rows = request->summary_only || request->has_list || request->compare;

	notes &= NOTE_ESTIMATED | NOTE_HELD | NOTE_PENDING | NOTE_RESET |
		 (hides_rows ? NOTE_PARTIAL : 0);
	notes &= ~warned;
	if (!notes || request->layout.shown & 1 << COLUMN_NOTE)
		return;
	warnx("some figures are %s; add Note to --show to see which", notes_text(notes));
	warned |= notes;
}

static void print_interval(const struct request *request, const struct monitor *monitor, bool first)
{
	const struct layout *layout = &request->layout;
	struct average average = {};
	struct rates summary;
	struct row row = { .rates = &summary, .time = epoch_seconds(clock_ns(CLOCK_REALTIME)) };
	const struct cpu *first_of_group = NULL;
	json_t *line = NULL;

	for (int i = 0; i < monitor->count; i++)
		average_add(&average, &monitor->cpus[i]->track.rates);
	summary = average_result(&average);
	warn_of_unmarked(request, summary.notes);

	if (layout->format == FORMAT_JSON) {
		line = json_pack("{s:f, s:o, s:[], s:s}", "time", row.time,
				 "summary", columns_json_row(layout, &row), "cpus",
				 "method", method_names[monitor->choice.method]);
	} else {
		if (first || (layout->format == FORMAT_TEXT && !request->summary_only))
			columns_print(layout, NULL);
		columns_print(layout, &row);
	}
	for (int i = 0; i < monitor->count; i++) {
		if (!has_row(request, monitor->cpus[i], &first_of_group))
			continue;
		row.cpu = monitor->cpus[i];
		row.rates = &row.cpu->track.rates;
		if (line)
			json_array_append_new(json_object_get(line, "cpus"),
					      columns_json_row(layout, &row));
		else
			columns_print(layout, &row);
	}
	if (line)
		print_json_line(line);
	flush_output();
}

/* As in turbostat, both signals end the interval at once, and SIGINT makes it the last. */
static void await_interval(const struct monitor *monitor)
{
	uint64_t left_ns;
	sigset_t signals;
	int caught = -1;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	while (caught < 0 && !asked_to_end() && (left_ns = monitor_remaining_ns(monitor)))
		caught = sigtimedwait(&signals, NULL,
				      &(struct timespec){ left_ns / NS_PER_S, left_ns % NS_PER_S });
	if (caught == SIGINT)
		ask_to_end(SIGINT);
	/* The write that follows may never end. */
	sigdelset(&signals, SIGUSR1);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

static int run_stat(int argc, char **argv)
{
	static struct request request = { .monitor.interval_ns = 5 * NS_PER_S };
	static struct monitor monitor;
	/* One write for each interval, so that a reader of the stream gets whole tables. */
	static char buffer[1 << 16];

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (!parse_request(&request, argc, argv))
		return 0;
	monitor_start(&monitor, &request.monitor);
	if (request.layout.format != FORMAT_JSON)
		announce_method(&monitor.choice);
	end_gently_on(SIGINT);
	for (uint64_t done = 0; !request.iterations || done < request.iterations; done++) {
		await_interval(&monitor);
		monitor_update(&monitor);
		if (monitor.snapshot.reloaded)
			warnx("the module was reloaded, so this interval has no figures");
		print_interval(&request, &monitor, !done);
		if (asked_to_end())
			break;
	}
	/* The output is complete, however long the exit takes. */
	alarm(0);
	return 0;
}

const struct command stat_command = {
	"stat", "a table of clocks and busy shares, as turbostat prints it", run_stat,
};
