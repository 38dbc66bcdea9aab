// SPDX-License-Identifier: GPL-2.0-only
/* Finds the subcommand and runs it. */
#include <err.h>
#include <stdio.h>
#include <strings.h>

#include "cli.h"

#define COMMAND(name) extern const struct command name##_command;
COMMANDS
#undef COMMAND

#define COMMAND(name) &name##_command,
static const struct command *const commands[] = { COMMANDS NULL };

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "stat";

	for (const struct command *const *command = commands; *command; command++) {
		if (strcasecmp(name, (*command)->name))
			continue;
		if (argc > 1)
			argc--, argv++;
		argv[0] = "cpuclk";
		return (*command)->run(argc, argv);
	}
	errx(EXIT_USAGE, "no command '%s'", name);
}
