// SPDX-License-Identifier: GPL-2.0-only
/* The result of a comparison, as a table with sentences, or as JSON. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cli.h"
#include "report.h"
#include "run/quality.h"

#define MAX_DECIMALS 5

/* Two, or as many as show the precision, the interval's side of 1, and three digits of a small one. */
static int decimals_of(const struct goal *goal, const struct contender *c)
{
	double gap = c->different ? fmin(fabs(c->ratio.low - 1), fabs(c->ratio.high - 1)) : 1;
	int decimals = 2;

	gap = fmin(gap, goal->precision ?: 1);
	while (decimals < MAX_DECIMALS && fmin(gap, c->ratio.median / 10) < pow(10, -decimals))
		decimals++;
	return decimals;
}

static char *label_of(const struct contest *contest, int i)
{
	return text_for_terminal(contest->contenders[i].name ?: contest->contenders[i].letters);
}

static void print_sentence(const struct contest *contest, int i)
{
	char *name = label_of(contest, i), *first = label_of(contest, 0);
	const struct contender *c = &contest->contenders[i];
	int decimals = decimals_of(&contest->goal, c);

	if (c->has_verdict)
		printf("%s takes %.*f times the cycles of %s (%.*f to %.*f)%s.\n", name, decimals,
		       c->ratio.median, first, decimals, c->ratio.low, decimals, c->ratio.high,
		       c->different ? "" : c->ratio.count < MIN_SURE_ROUNDS ?
		       "; these runs are too few to tell that from noise" :
		       "; the difference is within the noise");
	else
		printf("%s cannot be compared with %s, as %s.\n", name, first,
		       c->not_started || contest->contenders->not_started ?
		       "the shell could not find or run a command" : "a count is incomplete");
	free(name);
	free(first);
}

static void print_conditions(const struct contest *contest, int i)
{
	char *name = label_of(contest, i), *first = label_of(contest, 0);
	const struct contender *c = &contest->contenders[i];

	if (c->failed_runs)
		printf("%s failed in %d runs, at last with status %d, so it may not have done its work.\n",
		       name, c->failed_runs, c->failed_status);
	if (c->waiting)
		printf("%s waits for %.0f%% of its time, asleep or for a CPU, and cycles leave that out.\n",
		       name, fmin(100 * c->waiting, 99));
	if (c->parallel)
		printf("%s keeps %.1f CPUs busy when alone, and --together has given it one.\n", name, c->alone.cpus);
	if (c->sharing_cost)
		printf("%s takes %.0f%% more cycles than in a run alone, so the ratio may differ without --together.\n",
		       name, 100 * c->sharing_cost);
	if (i && c->has_verdict && !contest->together && (c->waiting || contest->contenders->waiting))
		printf("%s takes %.2f times the wall time of %s (%.2f to %.2f).\n", name, c->time_ratio.median,
		       first, c->time_ratio.low, c->time_ratio.high);
	if (c->slow_khz.count)
		printf("%s had a slow clock in %zu runs: %.0f MHz, where %.0f are expected. See 'cpuclk why --load'.\n",
		       name, c->slow_khz.count, c->slow_khz.median / 1e3, contest->expected_khz / 1e3);
	free(name);
	free(first);
}

static void print_goal(const struct contest *contest)
{
	const struct goal *goal = &contest->goal;
	double percent = 100 * (goal->most - 1), widest = 0;
	int rounds = contest->contenders->rounds;

	for (int i = 1; i < contest->count; i++)
		widest = fmax(widest, 100 * half_width(&contest->contenders[i].ratio));
	if (rounds >= MIN_SURE_ROUNDS && count_is_complete(contest->sum) &&
	    (goal->needs_precision || contest->gate == GATE_OPEN))
		printf("The precision of %g%% was %s: it is %.3g%% after %d rounds.\n", 100 * goal->precision,
		       contest->precise ? "reached" : "not reached", widest, rounds);
	for (int i = 1; i < contest->count; i++) {
		char *name = label_of(contest, i), *first = label_of(contest, 0);

		if (contest->gate == GATE_FAILED && contest->contenders[i].gate == GATE_FAILED)
			printf("Failed: %s takes over %g%% more than %s.\n", name, percent, first);
		free(name);
		free(first);
	}
	if (contest->gate == GATE_PASSED)
		printf("Passed: no command is shown to take over %g%% more than the first.\n", percent);
	else if (contest->gate == GATE_OPEN)
		printf("Undecided: these runs cannot tell. Allow more with --max-time, and without -r or -M%s.\n",
		       contest->together ? "" : contest->in_blocks ? "; or set up beforehand, so that the commands can take turns" :
		       "; or try --together");
	else if (contest->gate == GATE_BROKEN)
		puts("Failed: the gate needs runs that succeed, and complete counts.");
}

static const char *const gate_names[] = {
	[GATE_PASSED] = "passed", [GATE_OPEN] = "undecided", [GATE_FAILED] = "failed", [GATE_BROKEN] = "broken",
};

/* The columns that depend on the contest and on the unit of time. */
static struct column letters_column = { .heading = " " }, time_column = { .width = 10 };
static double time_unit_ns;

static json_t *json_runs(const struct contest_row *row)
{
	json_t *cycles = json_array();

	for (int i = 0; i < row->c->rounds; i++)
		json_array_append_new(cycles, json_count(row->c->figures[RUN_CYCLES][i] - shell_share(row->contest, RUN_CYCLES)));
	return cycles;
}

static const char *line_and_quality(const struct contender *c)
{
	static char *text;

	free(text);
	text = format_text("%s%s%s", c->lines[STEP_COMMAND], c->aside, quality_text(c->sum));
	return text;
}

static void command_columns(struct table_writer *table, const void *data)
{
	const struct contest_row *row = data;

	COLUMN_OF(table, cell_text(row->c->letters), &letters_column);
	COLUMN(table, cell_text(row->c->lines[STEP_COMMAND]), NULL, "command");
	COLUMN(table, cell_text(row->c->name), NULL, "name");
	COLUMN(table, cell_number(row->c->net_cycles.median), "median cycles", "median_cycles", .width = 15);
	COLUMN(table, cell_number(row->c->net_cycles.min), "least", "min_cycles", .width = 15);
	COLUMN(table, cell_number(row->c->net_cycles.max), "most", "max_cycles", .width = 15);
	COLUMN_OF(table, cell_number(row->c->time_ns.median / time_unit_ns), &time_column);
	COLUMN(table, cell_number(row->c->time_ns.median), NULL, "median_elapsed_ns");
	COLUMN(table, cell_integer(row->c->net_cycles.count), "runs", "runs", .width = 5);
	COLUMN(table, cell_text(line_and_quality(row->c)), "command", .gap = 1);
	COLUMN(table, ratio_cell(row->c, median), NULL, "ratio", .decimals = 6);
	COLUMN(table, ratio_cell(row->c, low), NULL, "ratio_low", .decimals = 6);
	COLUMN(table, ratio_cell(row->c, high), NULL, "ratio_high", .decimals = 6);
	COLUMN(table, cell_json(json_boolean(row->c->different)), NULL, "different");
	COLUMN(table, cell_integer(row->c->failed_runs), NULL, "failed_runs");
	COLUMN(table, cell_json(json_boolean(row->c->waiting > 0)), NULL, "waits");
	COLUMN(table, cell_json(json_boolean(row->c->parallel || row->c->sharing_cost)), NULL, "changed_by_sharing");
	COLUMN(table, row->contest->expected_khz ? cell_integer(row->c->slow_khz.count) : UNKNOWN, NULL, "slow_clock_runs");
	COLUMN(table, cell_text(gate_names[row->c->gate]), NULL, "gate");
	COLUMN(table, cell_json(json_runs(row)), NULL, "cycles");
}

void contest_print(const struct presentation *presentation)
{
	enum time_unit unit = presentation->unit ?: UNIT_MILLISECOND;
	const struct contest *contest = presentation->contest;
	struct table_writer table;

	letters_column.width = -(int)strlen(contest->contenders[contest->count - 1].letters);
	time_column.heading = unit == UNIT_SECOND ? "s" : unit == UNIT_MILLISECOND ? "ms" : "us";
	time_column.decimals = unit;
	time_unit_ns = pow(1000, unit);
	table_init(&table, FORMAT_TEXT, command_columns);
	table_print_header(&table);
	for_each_contender(c, contest)
		table_print_row(&table, &(struct contest_row){ contest, c });
	putchar('\n');
	for (int i = 0; i < contest->count; i++)
		print_conditions(contest, i);
	for (int i = 1; i < contest->count; i++)
		print_sentence(contest, i);
	print_goal(contest);
}

json_t *contender_json(const struct contest *contest, const struct contender *c)
{
	json_t *object, *values = json_object();
	struct table_writer table;

	table_init(&table, FORMAT_JSON, command_columns);
	object = quality_json(table_json_row(&table, &(struct contest_row){ contest, c }), c->sum);
	for (int i = 0; c->values[0] && i < contest->parameter_count; i++)
		json_object_set_new(values, text_if_printable(contest->parameters[i]), text_for_json(c->values[i]));
	if (c->values[0])
		json_object_set(object, "parameters", values);
	json_decref(values);
	return object;
}

void contest_print_json(const struct contest *contest)
{
	json_t *commands = json_array(), *root = quality_json(json_object(), contest->sum);

	for_each_contender(c, contest)
		json_array_append_new(commands, contender_json(contest, c));
	json_object_set_new(root, "shell_cycles", json_count(shell_share(contest, RUN_CYCLES)));
	json_object_update_new(root, json_pack("{ss?so}", "gate", gate_names[contest->gate], "precise",
					       contest->goal.precision ? json_boolean(contest->precise) : json_null()));
	json_object_set_new(root, "commands", commands);
	print_json_line(root);
}
