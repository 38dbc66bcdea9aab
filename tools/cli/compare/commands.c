// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "commands.h"
#include "common/cli.h"
#include "common/text.h"

void texts_add(struct texts *texts, const char *text)
{
	texts->items = resize_array(texts->items, texts->count + 1, sizeof(*texts->items));
	texts->items[texts->count++] = text;
}

static struct texts *add_parameter(struct typed *typed, const char *name)
{
	for (int i = 0; i < typed->parameter_count; i++)
		if (!strcmp(name, typed->parameters[i].name))
			errx(EXIT_USAGE, "two parameters are called '%s'", printable(name));
	if (typed->parameter_count == MAX_PARAMETERS)
		errx(EXIT_USAGE, "there can be at most %d parameters", MAX_PARAMETERS);
	typed->parameters[typed->parameter_count].name = name;
	return &typed->parameters[typed->parameter_count++].values;
}

void typed_add_list(struct typed *typed, const char *name, const char *list)
{
	struct texts *values = add_parameter(typed, name);
	char *end = format_text("%s", list);

	texts_add(values, end);
	for (; *list; list++) {
		bool escaped = *list == '\\' && (list[1] == ',' || list[1] == '\\');

		list += escaped;
		*end++ = *list == ',' && !escaped ? '\0' : *list;
		if (!end[-1])
			texts_add(values, end);
	}
	*end = '\0';
}

static int decimals_in(const char *number)
{
	const char *point = strchr(number, '.');

	return point ? strspn(point + 1, "0123456789") : 0;
}

static long double parse_decimal(const char *text)
{
	long double number;
	char *end;

	number = strtold(text, &end);
	if (end == text || !is_name(end, "") || text[strspn(text, "+-.0123456789" BLANKS)] || fabsl(number) > 1e18)
		errx(EXIT_USAGE, "--parameter-scan: '%s' is not a number such as 8 or 0.25", printable(text));
	return number;
}

/* As in hyperfine, the first value has the decimals that it was typed with, and the rest those of the step too. */
static void add_scan(struct typed *typed)
{
	long double min = parse_decimal(typed->scan_min), max = parse_decimal(typed->scan_max);
	long double step = parse_decimal(typed->scan_step ?: "1"), steps = (max - min) / step + 1e-9;
	struct texts *values = add_parameter(typed, typed->scan_name);
	int decimals = decimals_in(typed->scan_min);

	if (!typed->scan_step && (decimals || decimals_in(typed->scan_max)))
		errx(EXIT_USAGE, "--parameter-scan: a range of fractions needs a step, as in -D 0.1");
	if (step <= 0 || max < min)
		errx(EXIT_USAGE, "--parameter-scan: give the least value first, and a step above 0");
	for (int i = 0; i <= steps && i <= MAX_CONTENDERS; i++) {
		long double value = min + i * step;

		texts_add(values, format_text("%.*Lf", decimals, i && fabsl(value) < step * 1e-9 ? 0 : value));
		decimals = MAX(decimals, decimals_in(typed->scan_step ?: ""));
	}
}

/* By a POSIX shell's rules for quotes and comments, with nothing expanded. */
static struct texts split_words(const char *line)
{
	char *end = format_text("%s", line), quote = 0;
	struct texts words = {};

	for (const char *at = line; *(at += strspn(at, BLANKS));) {
		if (*at == '#' || !strncmp(at, "\\\n", 2)) {
			at = strchrnul(at, '\n');
			continue;
		}
		texts_add(&words, end);
		for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
			if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("$`\"\\\n", at[1])))) {
				*end = *++at;
				end += *at != '\n';
			} else if (quote ? *at == quote : *at == '"' || *at == '\'') {
				quote ^= *at;
			} else {
				*end++ = *at;
			}
		}
		*end++ = '\0';
	}
	if (quote || !words.count)
		errx(EXIT_USAGE, "'%s' %s", printable(line), quote ? "has a quote that is not closed" : "names no program");
	return words;
}

/* The words that run @line: its own, or the shell's with "-c" and the line. */
static char **words_for(const char *shell, const char *line)
{
	struct texts words = split_words(shell ?: line);

	if (shell) {
		texts_add(&words, "-c");
		texts_add(&words, line);
	}
	texts_add(&words, NULL);
	return (char **)words.items;
}

/* The number of the parameter whose "{NAME}" begins here, or -1. */
static int parameter_at(const struct contest *contest, const char *text)
{
	for (int i = 0; *text == '{' && i < contest->parameter_count; i++) {
		size_t length = strlen(contest->parameters[i]);

		if (!strncmp(text + 1, contest->parameters[i], length) && text[length + 1] == '}')
			return i;
	}
	return -1;
}

/* @text, which may be NULL, with the contender's values for the parameters in it. */
static const char *filled(const struct contest *contest, const struct contender *c, const char *text)
{
	struct memory_file result;

	if (!text || !c->values[0])
		return text;
	for (FILE *out = memory_open(&result); *text; text++) {
		int i = parameter_at(contest, text);

		if (i < 0) {
			fputc(*text, out);
		} else {
			fputs(c->values[i], out);
			text += strlen(contest->parameters[i]) + 1;
		}
	}
	return memory_close(&result);
}

/* Without this, commands that differ only in their --prepare would look the same. */
static const char *aside_for(const struct contest *contest, const struct contender *c, const char *line)
{
	char *aside = NULL, *before;
	unsigned int shown = 0;

	for (; *line; line++)
		shown |= 1U << (parameter_at(contest, line) + 1);
	for (int i = 0; i < contest->parameter_count; i++) {
		if (shown & 2U << i)
			continue;
		before = aside;
		aside = format_text("%.*s%s%s = %s)", before ? (int)strlen(before) - 1 : 0, before ?: "", before ? ", " : " (",
				    contest->parameters[i], c->values[i]);
		free(before);
	}
	return aside ?: "";
}

/* The commands change fastest, and then the parameters in the order in which they were given. */
static void add_variant(const struct contest *contest, struct contender *c, const struct typed *typed, int number)
{
	const struct texts *lines = &typed->lines[STEP_COMMAND], *names = &typed->names;
	int name = names->count == 1 && typed->parameter_count ? 0 : number;

	c->name = name < names->count ? names->items[name] : NULL;
	c->lines[STEP_COMMAND] = lines->items[number % lines->count];
	number /= lines->count;
	for (const struct parameter *p = typed->parameters; p < typed->parameters + typed->parameter_count; p++) {
		for (int i = 0; i < contest->parameter_count; i++)
			if (contest->parameters[i] == p->name)
				c->values[i] = p->values.items[number % p->values.count];
		number /= p->values.count;
	}
	c->aside = aside_for(contest, c, c->lines[STEP_COMMAND]);
}

/* Of an option that is given once for all commands, or once for each. */
static const char *share_of(const struct contest *contest, const struct contender *c, const struct texts *given,
			    const char *option)
{
	if (given->count > 1 && given->count != contest->count)
		errx(EXIT_USAGE, "give --%s once, or once for each of the %d commands", option, contest->count);
	return given->count ? given->items[given->count > 1 ? c - contest->contenders : 0] : NULL;
}

static void set_letters(char *letters, int number)
{
	if (number >= 26)
		set_letters(letters, number / 26 - 1);
	letters[strlen(letters)] = 'A' + number % 26;
}

static void add_steps(const struct contest *contest, struct contender *c, const struct typed *typed)
{
	static const char *const options[] = { "setup", "prepare", NULL, "conclude", "cleanup" };

	for (enum run_step step = 0; step < STEPS; step++) {
		const char *line = filled(contest, c, c->lines[step] ?: share_of(contest, c, &typed->lines[step], options[step]));

		c->lines[step] = line && !is_name(line, "") ? line : NULL;
		c->words[step] = c->lines[step] ? words_for(typed->shell, line) : NULL;
	}
	if (!c->lines[STEP_COMMAND])
		errx(EXIT_USAGE, "command %s is empty", c->letters);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char **)a, *(const char **)b);
}

void contest_fill(struct contest *contest, struct typed *typed)
{
	double variants = typed->lines[STEP_COMMAND].count;
	int references = !!typed->reference;

	if (typed->scan_step && !typed->scan_name)
		errx(EXIT_USAGE, "--parameter-step-size needs --parameter-scan");
	if (typed->scan_name)
		add_scan(typed);
	for (int i = 0; i < typed->parameter_count; i++) {
		contest->parameters[contest->parameter_count++] = typed->parameters[i].name;
		variants *= typed->parameters[i].values.count;
	}
	qsort(contest->parameters, contest->parameter_count, sizeof(*contest->parameters), by_name);
	if (!variants || variants + references > MAX_CONTENDERS)
		errx(EXIT_USAGE, "compare needs 1 to %d commands, each in quotes, as in \"cpuclk compare 'gzip -1 <data' 'gzip -9 <data'\"",
		     MAX_CONTENDERS);
	if (typed->names.count > variants)
		errx(EXIT_USAGE, "there are more names than commands");
	contest->count = variants + references;
	contest->contenders = resize_array(NULL, contest->count, sizeof(*contest->contenders));
	for_each_contender(c, contest) {
		int number = c - contest->contenders;

		*c = (struct contender){ .lines[STEP_COMMAND] = typed->reference, .name = typed->reference_name, .aside = "" };
		if (number >= references)
			add_variant(contest, c, typed, number - references);
		set_letters(c->letters, number);
		c->name = filled(contest, c, c->name);
		c->output = share_of(contest, c, &typed->outputs, "output");
		add_steps(contest, c, typed);
	}
	contest->in_blocks = typed->lines[STEP_SETUP].count || typed->lines[STEP_CLEANUP].count;
	contest->shell.lines[STEP_COMMAND] = typed->shell;
	contest->shell.words[STEP_COMMAND] = typed->shell ? words_for(typed->shell, "") : NULL;
}
