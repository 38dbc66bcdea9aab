// SPDX-License-Identifier: GPL-2.0-only
/* The result of a comparison, as a table with sentences, or as JSON. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "compare.h"
#include "run/quality.h"

#define MAX_DECIMALS 5

/* Two, or as many as show on which side of 1 the interval lies, and three digits of a small one. */
static int decimals_of(const struct contender *c)
{
	double gap = c->different ? fmin(fabs(c->ratio.low - 1), fabs(c->ratio.high - 1)) : 1;
	int decimals = 2;

	while (decimals < MAX_DECIMALS && fmin(gap, c->ratio.median / 10) < pow(10, -decimals))
		decimals++;
	return decimals;
}

static char *label_of(const struct contest *contest, int i)
{
	return text_for_terminal(contest->contenders[i].name ?: (char []){ 'A' + i, '\0' });
}

static void print_sentence(const struct contest *contest, int i)
{
	char *name = label_of(contest, i), *first = label_of(contest, 0);
	const struct contender *c = &contest->contenders[i];
	int decimals = decimals_of(c);

	if (c->has_verdict)
		printf("%s takes %.*f times the cycles of %s (%.*f to %.*f)%s.\n", name, decimals,
		       c->ratio.median, first, decimals, c->ratio.low, decimals, c->ratio.high,
		       c->different ? "" : c->ratio.count < MIN_SURE_ROUNDS ?
		       "; these runs are too few to tell that from noise" :
		       "; the difference is within the noise");
	else
		printf("%s cannot be compared with %s, as a count is incomplete.\n", name, first);
	free(name);
	free(first);
}

void contest_print(const struct contest *contest)
{
	printf("  %15s %15s %15s %10s %5s  %s\n", "median cycles", "least", "most", "ms", "runs",
	       "command");
	for (int i = 0; i < contest->count; i++) {
		const struct contender *c = &contest->contenders[i];
		char *line = text_for_terminal(c->line);

		printf("%c %15.0f %15.0f %15.0f %10.2f %5zu  %s%s\n", 'A' + i, c->net_cycles.median,
		       c->net_cycles.min, c->net_cycles.max, c->time_ns.median / 1e6,
		       c->net_cycles.count, line, quality_text(c->sum));
		free(line);
	}
	putchar('\n');
	for (int i = 1; i < contest->count; i++)
		print_sentence(contest, i);
}

static json_t *ratio(const struct contender *c, double value)
{
	return c->has_verdict ? json_real(round(value * 1e6) / 1e6) : json_null();
}

static json_t *describe(const struct contender *c, int rounds, double less)
{
	json_t *cycles = json_array();

	for (int i = 0; i < rounds; i++)
		json_array_append_new(cycles, json_count(c->cycles[i] - less));
	return json_pack("{s:o, s:o?, s:o, s:o, s:o, s:o, s:I, s:o, s:o, s:o, s:b, s:o}",
			 "command", text_for_json(c->line),
			 "name", c->name ? text_for_json(c->name) : NULL,
			 "median_cycles", json_count(c->net_cycles.median),
			 "min_cycles", json_count(c->net_cycles.min),
			 "max_cycles", json_count(c->net_cycles.max),
			 "median_elapsed_ns", json_count(c->time_ns.median),
			 "runs", (json_int_t)c->net_cycles.count,
			 "ratio", ratio(c, c->ratio.median),
			 "ratio_low", ratio(c, c->ratio.low),
			 "ratio_high", ratio(c, c->ratio.high),
			 "different", c->different, "cycles", cycles);
}

void contest_print_json(const struct contest *contest)
{
	double less = contest->shell_subtracted ? contest->shell_cycles : 0;
	json_t *commands = json_array(), *root = quality_json(json_object(), contest->sum);

	for (int i = 0; i < contest->count; i++)
		json_array_append_new(commands,
				      quality_json(describe(&contest->contenders[i], contest->rounds, less),
						   contest->contenders[i].sum));
	json_object_set_new(root, "shell_cycles", json_count(less));
	json_object_set_new(root, "commands", commands);
	print_json_line(root);
}
