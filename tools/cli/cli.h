/* SPDX-License-Identifier: GPL-2.0-only */
/* What every subcommand of cpuclk shares. */
#ifndef CPUCLK_CLI_H
#define CPUCLK_CLI_H

#define EXIT_USAGE 2

/* cmd_NAME.c defines NAME_command, and build.mk makes the table from the files' names. */
struct command {
	const char *name;
	const char *summary;
	/* argv[0] is "cpuclk", so that getopt's messages start as all others do. */
	int (*run)(int argc, char **argv);
};

#endif
