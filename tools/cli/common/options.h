/* SPDX-License-Identifier: GPL-2.0-only */
/* A subcommand and its table of options, from which its parsing, help and completion follow. */
#ifndef CPUCLK_OPTIONS_H
#define CPUCLK_OPTIONS_H

#include <stddef.h>

#include "lib/system/method.h"
#include "lib/system/scan.h"

/*
 * A row of the table, which ends with {}. Every table gets -h and --help by itself.
 *
 *	{ 'i', "interval", "TIME", "how long to watch", .interval_ns = &interval_ns },
 */
struct command_option {
	/* Either may be 0. */
	char letter;
	const char *name;
	/* As the help shows it: NULL for none, and in the form "[=DEPTH]" where it is optional. */
	const char *argument;
	/* One line, which is wrapped. Without it, neither help nor completion shows the option. */
	const char *help;

	/* Where the option goes. All that are set take effect, in this order. */
	bool *flag;			/* set to true */
	const char **text;
	const char **output;		/* a file's name, which must not be empty */
	uint64_t *interval_ns;
	struct cpu_list *cpus;		/* added to */
	void *integer;			/* by OPTION_NUMBER(), OPTION_CHOICE() or OPTION_MODE() */
	void (*call)(const char *argument);
	/* The argument that an option stands for where it is given none. */
	const char *implied;

	/* For completion: words with blanks between them, or what prints the items of a list. */
	const char *suggest;
	void (*print_items)(void);
	/* For a list with few items: returns them as such words, which follow a help that ends in ":". */
	const char *(*items)(void);

	/* Set by the macros below. */
	size_t size;
	uint64_t min, max;
	const char *const *choices, *noun;
	bool is_alias;
};

#define OPTION_INTEGER(target) .integer = (target), .size = sizeof(*(target))
#define OPTION_NUMBER(target, low, high) OPTION_INTEGER(target), .min = (low), .max = (high)
/* The index of one of an array's words. @what is for the message "'x' is no @what". */
#define OPTION_CHOICE(target, words, what) \
	OPTION_NUMBER(target, 0, ARRAY_SIZE(words) - 1), .choices = (words), .noun = (what)
#define OPTION_METHOD(target) OPTION_CHOICE(target, method_names, "method")
/* Stores @value. A command's modes, such as --csv and --json, exclude each other. */
#define OPTION_MODE(target, value) OPTION_NUMBER(target, value, value)
/* A whole row: another name for the row above it. */
#define OPTION_ALIAS(short_name, long_name) { short_name, long_name, .is_alias = true }

/* For .suggest. completion.bash expands those with an @. */
#define SUGGEST_CPUS "@cpus"
#define SUGGEST_FILES "@files"
#define SUGGEST_PIDS "@pids"
#define SUGGEST_TIMES "0.1 0.5 1 2 5 10"

/* The words that are left after the options. */
struct operands {
	enum {
		OPERANDS_WORDS,		/* options may stand between them */
		OPERANDS_COMMAND,	/* a command line, whose first word ends the options */
		OPERANDS_AFTER_DASHES,	/* the same, but only after "--" */
	} kind;
	/* Set by parsing. @words ends with NULL, and is NULL itself where there are none. */
	char **words;
	int count;
};

struct command {
	const char *name;
	/* Its line in "cpuclk --help". */
	const char *summary;
	/* The help: what follows "Usage: ", and what follows the options. Each ends in a newline. */
	const char *usage, *epilogue;
	const struct command_option *options;
	/* NULL where it takes none. */
	struct operands *operands;
	/* As in turbostat, a long option may have a single dash. */
	bool single_dash;
	/* As in hyperfine, "-r=3" is "-r 3", and an optional argument needs its "=". */
	bool equals_after_letters;
	/* Runs once the options are stored, and returns the exit status. */
	int (*main)(void);
};

/* Ends the program after --help, and with status 2 on wrong usage. argv[0] starts the messages. */
void options_parse(const struct command *command, int argc, char **argv);

/* For the .call of an option with several arguments: takes the next. @form is for the message if there is none. */
const char *options_next_argument(const char *form);

/* Prints the help and ends the program. As an option's .call it serves for the current command. */
void options_help(const char *unused);

/*
 * For completion.bash: prints what may follow these words. The first line is "words", "list",
 * "options" or "options-or-command", with the candidates after it; or "command N", where a command
 * line has begun N words ago.
 */
void options_complete(const struct command *command, int argc, char **argv);

#endif
