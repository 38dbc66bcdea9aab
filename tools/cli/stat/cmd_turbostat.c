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
#include "common/text.h"
#include "turbostat.h"

/* That of Linux 6.12, whose table this is. Collectors read it from --version. */
#define TURBOSTAT_VERSION "2024.07.26"

/* Collectors that end each interval with a newline ask for more than the day that stat allows. */
#define MAX_INTERVAL_S 4e9

#define MAX_DROPPED 10

static const char usage[] =
	"Usage: cpuclk turbostat [OPTION]... [COMMAND]\n"
	"Takes turbostat's command line and prints its table, as far as that is about\n"
	"clocks. Power, temperature and C-states stay turbostat's job, and are left out.\n"
	"With a command there is one table, on standard error, for the time that it runs.\n"
	"\n"
	"  -i, --interval SECONDS     the default is 5; a newline or SIGUSR1 ends one early\n"
	"  -n, --num_iterations N     stop after N intervals\n"
	"  -c, --cpu CPUS             rows for these CPUs: 0-3,8, core or package\n"
	"  -S, --Summary              only the summary row, which always covers all CPUs\n"
	"  -N, --header_iterations N  with that, repeat the header every N rows\n"
	"  -s, --show COLUMN,...      only these; also all, topology or frequency\n"
	"  -H, --hide COLUMN,...      not these\n"
	"  -e, --enable COLUMN,...    these too\n"
	"  -d, --debug                enable usec, Time_Of_Day_Seconds, APIC and X2APIC\n"
	"  -l, --list                 the columns that this machine has\n"
	"  -D, --Dump                 each CPU's totals, once\n"
	"  -o, --out FILE             write the tables there\n"
	"  -q, --quiet                do not say what is left out\n"
	"  -P, --no-perf              fail without the module, instead of using perf\n"
	"  -v, --version              the version\n"
	"  -h, --help                 this text\n"
	"turbostat's other options are accepted, and change nothing.\n"
	"\n"
	"Examples:\n"
	"  cpuclk turbostat --quiet --show CPU,Busy%,Bzy_MHz --interval 1\n"
	"  cpuclk turbostat -o clocks.txt make\n"
	"  ln -s \"$(command -v cpuclk)\" ~/.local/bin/turbostat";

static const struct option options[] = {
	{ "add", required_argument, NULL, 'a' },
	{ "cpu", required_argument, NULL, 'c' },
	{ "Dump", no_argument, NULL, 'D' },
	{ "debug", no_argument, NULL, 'd' },
	{ "enable", required_argument, NULL, 'e' },
	{ "force", no_argument, NULL, 'f' },
	{ "header_iterations", required_argument, NULL, 'N' },
	{ "help", no_argument, NULL, 'h' },
	{ "hide", required_argument, NULL, 'H' },
	{ "interval", required_argument, NULL, 'i' },
	{ "IPC", no_argument, NULL, 'I' },
	{ "Joules", no_argument, NULL, 'J' },
	{ "list", no_argument, NULL, 'l' },
	{ "no-msr", no_argument, NULL, 'M' },
	{ "no-perf", no_argument, NULL, 'P' },
	{ "num_iterations", required_argument, NULL, 'n' },
	{ "out", required_argument, NULL, 'o' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "show", required_argument, NULL, 's' },
	{ "Summary", no_argument, NULL, 'S' },
	{ "TCC", required_argument, NULL, 'T' },
	{ "version", no_argument, NULL, 'v' },
	/* Those of Linux 4.9, which --add and --cpu have replaced. */
	{ "Counter", required_argument, NULL, 'a' },
	{ "counter", required_argument, NULL, 'a' },
	{ "MSR", required_argument, NULL, 'a' },
	{ "msr", required_argument, NULL, 'a' },
	{ "Package", no_argument, NULL, 'k' },
	{ "processor", no_argument, NULL, 'p' },
	/* Abbreviations that some release takes, and that the options of others make ambiguous. */
	{ "c", required_argument, NULL, 'c' },
	{ "n", required_argument, NULL, 'n' },
	{ "he", no_argument, NULL, 'h' },
	{}
};

static struct {
	/* Sets of columns: as the options leave it, and as the first table has found it. */
	unsigned int wanted, shown;
	bool has_show, lists, dumps, wants_version;
	uint64_t header_every;
	/* Whether turbostat would show columns of its own, named or not. */
	bool wants_all;
	/* The names that cpuclk has no column for, each after a comma and a space. */
	char *lacking;
} request = { .wanted = TS_ALL & ~TS_OFF_BY_DEFAULT, .wants_all = true };

static void note_lacking(const char *name)
{
	size_t length = request.lacking ? strlen(request.lacking) : 0;
	char *safe = text_for_terminal(name);

	request.lacking = resize_array(request.lacking, length + strlen(safe) + sizeof(", "), 1);
	sprintf(request.lacking + length, ", %s", safe);
	free(safe);
}

/* No name is wrong: turbostat's depend on its release, and on the machine's C-states. */
static unsigned int parse_columns(const char *names, bool are_wanted)
{
	unsigned int set = 0;

	for (char *rest = strdupa(names); rest;) {
		const char *name = strsep(&rest, "," BLANKS);
		unsigned int found = turbostat_find_columns(name);

		if (found == TS_ALL)
			request.wants_all = are_wanted;
		else if (!found && *name && are_wanted)
			note_lacking(name);
		set |= found;
	}
	return set;
}

/* turbostat reads its numbers with strtod(), so scripts pass it 1e-1 and 10.0. */
static bool is_number(const char *text, double low, double high, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return is_name(end, "") && *number >= low && *number <= high;
}

static uint64_t parse_seconds(const char *text)
{
	double seconds;

	return is_number(text, 0.001, MAX_INTERVAL_S, &seconds) ? (uint64_t)(seconds * NS_PER_S) :
								  parse_interval("--interval", text);
}

static uint64_t parse_count(const char *option, const char *text)
{
	double count;

	return is_number(text, 1, UINT32_MAX, &count) ? (uint64_t)count :
							parse_number(option, text, 1, UINT32_MAX);
}

/* As in turbostat, a list replaces an earlier one, and may end in a comma. */
static void choose_cpus(struct watch *watch, const char *text)
{
	size_t length = strlen(text);

	watch->request.cpus = (struct cpu_list){};
	watch->has_list = false;
	watch_choose_cpus(watch, strndupa(text, length - (length > 1 && text[length - 1] == ',')));
}

/* The order counts: the first --show replaces whatever came before it. */
static void choose_columns(int option, const char *names)
{
	if (option == 's' && !request.has_show) {
		request.has_show = true;
		request.wanted = 0;
		request.wants_all = false;
	}
	if (option == 'H')
		request.wanted &= ~parse_columns(names, false);
	else
		request.wanted |= parse_columns(names, true);
}

static void take_option(struct watch *watch, int option)
{
	switch (option) {
	case 'a': case 'C': case 'm':
		note_lacking(optarg);
		break;
	case 'c':
		choose_cpus(watch, optarg);
		break;
	case 'k': case 'p':
		choose_cpus(watch, option == 'k' ? "package" : "core");
		break;
	case 'D':
		request.dumps = true;
		break;
	case 'l':
		request.lists = true;
		__attribute__((fallthrough));
	case 'd':
		request.wanted |= TS_OFF_BY_DEFAULT;
		break;
	case 'e': case 'H': case 's':
		choose_columns(option, optarg);
		break;
	case 'i':
		watch->request.interval_ns = parse_seconds(optarg);
		break;
	case 'n':
		watch->iterations = parse_count("--num_iterations", optarg);
		break;
	case 'N':
		request.header_every = parse_count("--header_iterations", optarg);
		break;
	case 'o':
		watch->output = parse_output(optarg);
		break;
	case 'P':
		watch->request.method = METHOD_MODULE;
		break;
	case 'q':
		watch->request.quiet = true;
		break;
	case 'S':
		watch->summary_only = true;
		break;
	case 'v':
		request.wants_version = true;
		break;
	}
}

static void tell_of_columns(void)
{
	if (request.wants_all || request.lacking)
		warnx("left out, since only turbostat itself measures them: %s%s",
		      request.wants_all ? "power, temperature, C-states, interrupts" : "",
		      request.lacking ? request.lacking + (request.wants_all ? 0 : strlen(", ")) : "");
}

/* The table has no place for notes, so each is said once. --quiet does not hide an estimate. */
static void tell_of_notes(const struct watch *watch, unsigned int notes)
{
	static unsigned int told;

	notes &= ~told & (watch->request.quiet ? NOTE_ESTIMATED : ~0U);
	told |= notes;
	if (notes & NOTE_ESTIMATED)
		warnx("someone resets the counters, and some cycles are estimated; 'cpuclk stat' shows which");
	if (notes & NOTE_TRIMMED)
		warnx("the module's samples also cover the time around the command, whose work was estimated and taken off; use sudo for exact figures");
	if (notes & NOTE_PARTIAL)
		warnx("a CPU without figures has no row; 'cpuclk stat' shows why, and an isolated one needs the module's sample_isolated=1");
}

/* turbostat, too, drops an interval that it cannot measure. But -n must not wait for ever. */
static bool is_dropped(const struct watch *watch, const struct interval *interval)
{
	static const char why[] = "no CPU has figures; 'cpuclk stat' shows why";
	static int in_a_row;

	in_a_row = interval->summary.known ? 0 : in_a_row + 1;
	if (in_a_row == MAX_DROPPED && watch->iterations)
		die("%s", why);
	if (in_a_row == 1 && !watch->monitor.snapshot.reloaded)
		warnx("%s", why);
	return in_a_row;
}

static bool print_table(struct watch *watch, const struct interval *interval)
{
	uint64_t elapsed_us = interval->elapsed_ns / 1000;

	tell_of_notes(watch, interval->summary.notes);
	if (watch->command)
		printf("%" PRIu64 ".%06" PRIu64 " sec\n", elapsed_us / 1000000, elapsed_us % 1000000);
	if (is_dropped(watch, interval))
		return false;
	if (!interval->index || !watch->summary_only ||
	    (request.header_every && !(interval->index % request.header_every)))
		turbostat_print_header(request.shown, "\t");
	turbostat_print_rows(request.shown, interval);
	return true;
}

/* --Dump or --list. Neither runs a command, and the list needs no counters. */
static void print_once(struct watch *watch)
{
	watch->command = NULL;
	watch->request.interval_ns = FOREVER_NS;
	if (request.dumps)
		monitor_start(&watch->monitor, &watch->request);
	watch_open_output(watch);
	if (request.dumps)
		turbostat_print_totals(&watch->monitor);
	else
		turbostat_print_header(request.shown, ",");
}

static int run_turbostat(int argc, char **argv)
{
	static const char letters[] = "+a:C:c:Dde:fH:hIi:JlMm:N:n:o:PpqSs:T:v";
	static struct watch watch;
	int option, status;

	watch.request.interval_ns = 5 * NS_PER_S;
	while ((option = next_option_long_only("turbostat", argc, argv, letters, options)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		take_option(&watch, option);
	}
	if (optind < argc) {
		watch.command = argv + optind;
		watch.request.interval_ns = FOREVER_NS;
	}
	if (request.wants_version) {
		fputs("turbostat version " TURBOSTAT_VERSION " - its clock columns, by cpuclk\n", stderr);
		/* In Linux 3.x, -v meant verbose. Nobody who wants the version gives a command. */
		if (!watch.command)
			return 0;
	}

	/* Collectors keep the first header, so the columns stay when CPUs come or go. */
	request.shown = turbostat_present_columns(request.wanted, watch.summary_only);
	watch.request.prefers_now = true;
	if (request.dumps || request.lists) {
		print_once(&watch);
		return 0;
	}
	if (!watch.request.quiet)
		tell_of_columns();
	watch.names_method = !watch.request.quiet;
	watch.reads_input = true;
	watch.print = print_table;
	status = watch_run(&watch);
	/* turbostat outlives a command that is killed, and returns the signal's number. */
	return WIFEXITED(status) ? WEXITSTATUS(status) : status & 0xff;
}

const struct command turbostat_command = {
	"turbostat", "turbostat's own command line and table, for scripts and collectors",
	run_turbostat,
};
