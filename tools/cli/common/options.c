// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli.h"
#include "options.h"
#include "parse.h"
#include "text.h"

#define MAX_OPTIONS 64
/* getopt returns a long option as this plus its row's index, and a short one as its letter. */
#define FIRST_ROW 256

#define for_each_row(row) \
	for (const struct command_option *row = parser.rows; row->letter || row->name; row++)

/* The current command's table with --help added, and the same as getopt wants it. */
static struct {
	const struct command *command;
	char **argv;
	struct command_option rows[MAX_OPTIONS + 2];
	struct option names[MAX_OPTIONS + 2];
	char letters[3 * MAX_OPTIONS + 8];
} parser;

static bool is_optional(const char *argument)
{
	return !strncmp(argument, "[=", 2);
}

static const struct command_option *resolve_alias(const struct command_option *row)
{
	while (row->is_alias)
		row--;
	return row;
}

static bool takes_command(void)
{
	return parser.command->operands && parser.command->operands->kind != OPERANDS_WORDS;
}

/* With @quiet, getopt prints nothing and returns ':' for an option that lacks its argument. */
static void load_table(const struct command *command, bool quiet)
{
	struct option *name = parser.names;
	char *letter = parser.letters;
	int count = 0;

	parser.command = command;
	for (; command->options[count].letter || command->options[count].name; count++) {
		if (count == MAX_OPTIONS)
			die("%s has more than %d options", command->name, MAX_OPTIONS);
		parser.rows[count] = command->options[count];
	}
	parser.rows[count] = (struct command_option){
		'h', "help", NULL, "this text", .call = options_help,
	};
	letter += sprintf(letter, "%s%s", takes_command() ? "+" : "", quiet ? ":" : "");
	for_each_row(row) {
		const struct command_option *meant = resolve_alias(row);
		int has_argument = !meant->argument ? no_argument :
				   is_optional(meant->argument) ? optional_argument : required_argument;

		if (row->letter)
			letter += sprintf(letter, "%c%.*s", row->letter, has_argument, "::");
		if (row->name)
			*name++ = (struct option){ row->name, has_argument, NULL,
						   FIRST_ROW + (meant - parser.rows) };
	}
}

static const struct command_option *find_row(int code)
{
	for_each_row(row)
		if (code == FIRST_ROW + (row - parser.rows) || code == row->letter)
			return resolve_alias(row);
	return NULL;
}

static int call_getopt(int argc, char **argv)
{
	int code = (parser.command->single_dash ? getopt_long_only : getopt_long)
		(argc, argv, parser.letters, parser.names, NULL);

	if (!parser.command->equals_after_letters || code >= FIRST_ROW || !optarg || optarg == argv[optind - 1])
		return code;
	if (*optarg == '=') {
		optarg++;
	} else if (is_optional(find_row(code)->argument)) {
		/* What follows the letter is more options, which getopt must read again. */
		*--optarg = '-';
		argv[--optind] = optarg;
		optarg = NULL;
	}
	return code;
}

/* getopt's message quotes the option as it was typed, so catch that and make it safe to print. */
static const struct command_option *next_row(int argc, char **argv)
{
	FILE *real_stderr = stderr;
	char message[512] = "";
	int code;

	stderr = fmemopen(message, sizeof(message) - 1, "w") ?: real_stderr;
	code = call_getopt(argc, argv);
	if (stderr != real_stderr)
		fclose(stderr);
	stderr = real_stderr;
	if (code != '?')
		return find_row(code);
	if (*message && strchr(message, '\0')[-1] == '\n')
		strchr(message, '\0')[-1] = '\0';
	fprintf(stderr, "%s\n", printable(message));
	errx(EXIT_USAGE, "see 'cpuclk %s --help'", parser.command->name);
}

static uint64_t parse_choice(const char *name, const struct command_option *row, const char *text)
{
	char known[256] = "";

	for (size_t i = 0; i <= row->max; i++) {
		if (is_name(text, row->choices[i]))
			return i;
		snprintf(strchr(known, '\0'), sizeof(known) - strlen(known), "%s%s",
			 !i ? "" : i < row->max ? ", " : " or ", row->choices[i]);
	}
	errx(EXIT_USAGE, "%s: '%s' is no %s; give %s", name, printable(text), row->noun, known);
}

static uint64_t choose_mode(const struct command_option *row)
{
	static const struct command_option *chosen;

	if (chosen && chosen != row)
		errx(EXIT_USAGE, "--%s and --%s exclude each other; give one of them", chosen->name,
		     row->name);
	chosen = row;
	return row->min;
}

static void store(const struct command_option *row, const char *text)
{
	char name[64] = { '-', row->letter };

	if (row->name)
		snprintf(name, sizeof(name), "--%s", row->name);
	if (row->flag)
		*row->flag = true;
	if (row->text)
		*row->text = text;
	if (row->output)
		*row->output = parse_output(name, text);
	if (row->interval_ns)
		*row->interval_ns = parse_interval(name, text);
	if (row->cpus)
		parse_cpus(name, text, row->cpus);
	if (row->integer && (text || !row->argument)) {
		uint64_t value = !text ? choose_mode(row) :
				 row->choices ? parse_choice(name, row, text) :
				 parse_number(name, text, row->min, row->max);

		/* On x86 the low bytes come first, so this fits an integer or enum of any size. */
		memcpy(row->integer, &value, row->size);
	}
	if (row->call)
		row->call(text);
}

const char *options_next_argument(const char *form)
{
	if (!parser.argv[optind])
		errx(EXIT_USAGE, "an argument is missing; give %s", form);
	return parser.argv[optind++];
}

static bool follows_dashes(char **argv)
{
	return !strcmp(argv[optind - 1], "--");
}

void options_parse(const struct command *command, int argc, char **argv)
{
	struct operands *operands = command->operands;
	const struct command_option *row;

	load_table(command, false);
	parser.argv = argv;
	while ((row = next_row(argc, argv)))
		store(row, optarg ?: row->implied);
	if (optind >= argc)
		return;
	if (!operands)
		errx(EXIT_USAGE, "%s takes only options, not '%s'; see 'cpuclk %s --help'",
		     command->name, printable(argv[optind]), command->name);
	if (operands->kind == OPERANDS_AFTER_DASHES && !follows_dashes(argv))
		errx(EXIT_USAGE, "%s takes only options, not '%s'; a command to run follows '--'",
		     command->name, printable(argv[optind]));
	operands->words = argv + optind;
	operands->count = argc - optind;
}

/* "  -i, --interval TIME". Returns its length. */
static int format_synopsis(char text[80], const struct command_option *row)
{
	const char *argument = row->argument ?: "";

	return snprintf(text, 80, "  %c%c%s%s%s%s", row->letter ? '-' : ' ', row->letter ?: ' ',
			!row->name ? "" : row->letter ? ", --" : "  --", row->name ?: "",
			*argument && !is_optional(argument) ? " " : "", argument);
}

void options_help(const char *unused __attribute__((unused)))
{
	char synopsis[80], help[1024];
	int width = 0;

	for_each_row(row)
		if (row->help)
			width = MAX(width, format_synopsis(synopsis, row));
	printf("Usage: %s\n", parser.command->usage);
	for_each_row(row) {
		if (row->help) {
			format_synopsis(synopsis, row);
			snprintf(help, sizeof(help), "%s %s", row->help,
				 row->items && strchr(row->help, '\0')[-1] == ':' ? row->items() : "");
			print_wrapped(synopsis, width + 2, help);
		}
	}
	printf("\n%s", parser.command->epilogue);
	flush_output();
	exit(EXIT_SUCCESS);
}

static void complete_argument(const struct command_option *row)
{
	puts(row->print_items || row->items ? "list" : "words");
	if (row->items)
		puts(row->items());
	if (row->print_items)
		row->print_items();
	for (size_t i = 0; row->choices && !row->suggest && i <= row->max; i++)
		puts(row->choices[i]);
	puts(row->suggest ?: row->output ? SUGGEST_FILES : row->cpus ? SUGGEST_CPUS :
	     row->interval_ns ? SUGGEST_TIMES : "");
}

void options_complete(const struct command *command, int argc, char **argv)
{
	bool needs_no_dashes;
	int code;

	load_table(command, true);
	while ((code = call_getopt(argc, argv)) >= 0) {
		if (code == ':') {
			complete_argument(find_row(optopt));
			return;
		}
	}
	needs_no_dashes = takes_command() && command->operands->kind == OPERANDS_COMMAND;
	if ((takes_command() && follows_dashes(argv)) || (needs_no_dashes && optind < argc)) {
		printf("command %d\n", argc - optind);
		return;
	}
	puts(needs_no_dashes ? "options-or-command" : "options");
	for_each_row(row)
		if (row->name && row->help)
			printf("--%s\n", row->name);
}
