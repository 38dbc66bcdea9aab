// SPDX-License-Identifier: GPL-2.0-only
/* Finds the subcommand and runs it. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/cli.h"
#include "common/monitor.h"
#include "common/output.h"
#include "common/text.h"
#include "lib/system/scan.h"

/* Each is in its cmd_NAME.c. */
extern const struct command stat_command, top_command, why_command, dips_command, info_command,
	resets_command, metrics_command, run_command, events_command, tsc_command, measure_command,
	compare_command, turbostat_command, record_command, report_command, verify_command;

static const struct command *const commands[] = {
	&stat_command, &top_command, &why_command, &dips_command, &record_command, &report_command,
	&info_command, &resets_command, &metrics_command,
	&run_command, &events_command, &tsc_command, &measure_command, &compare_command,
	&turbostat_command, &verify_command,
};

static int show_help(void)
{
	puts("Usage: cpuclk [COMMAND] [OPTION]...\n"
	     "Shows the clocks at which the CPUs really run. The default command is stat.\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-11s%s\n", commands[i]->name, commands[i]->summary);
	puts("\n"
	     "  -h, --help     this text; after a command, its options\n"
	     "  -V, --version  the version\n"
	     "\n"
	     "Examples:\n"
	     "  cpuclk -i 1            a table every second\n"
	     "  cpuclk top -g type     performance and efficiency cores, live\n"
	     "  cpuclk run -- make     the cycles that a build takes\n"
	     "  sudo cpuclk resets -f  catch whoever resets the counters");
	return 0;
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (is_name(name, commands[i]->name))
			return commands[i];
	errx(EXIT_USAGE, "no command '%s'; 'cpuclk --help' lists them", printable(name));
}

static int run(const char *name, int argc, char **argv)
{
	const struct command *command = find_command(name);

	/* So that getopt's messages start as all others do. */
	argv[0] = "cpuclk";
	options_parse(command, argc, argv);
	return command->main();
}

/* For completion.bash. argv[1] is the subcommand, or an option of the default one. */
static int complete(int argc, char **argv)
{
	bool is_named = argc > 1 && *argv[1] != '-';
	const struct command *command = find_command(is_named ? argv[1] : "stat");

	options_complete(command, argc - is_named, argv + is_named);
	return 0;
}

static int dispatch(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";

	if (!strcmp(program_invocation_short_name, turbostat_command.name)) {
		/* So that a message in a log is not blamed on the real one. */
		program_invocation_short_name = "cpuclk";
		return run(turbostat_command.name, argc, argv);
	}
	if (!strcmp(first, "--complete"))
		return complete(argc - 1, argv + 1);
	if (is_name(first, "--version") || is_name(first, "-V") || is_name(first, "version"))
		return puts("cpuclk " VERSION) < 0;
	if (is_name(first, "--help") || is_name(first, "-h") || is_name(first, "help"))
		return argc > 2 && !is_name(argv[2], "help") && *argv[2] != '-' ?
		       run(argv[2], 2, (char *[]){ NULL, "--help", NULL }) : show_help();
	if (argc == 1 && !monitor_is_possible())
		return measure_overview();
	return *first == '-' ? run("stat", argc, argv) : run(first, argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	/* One write for each line, so that programs which share the stream do not shuffle theirs. */
	setlinebuf(stderr);
	reserve_standard_fds();
	status = dispatch(argc, argv);
	flush_output();
	return status;
}
