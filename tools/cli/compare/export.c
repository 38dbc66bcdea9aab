// SPDX-License-Identifier: GPL-2.0-only
/* The exports of hyperfine 1.20, field for field, so that scripts which read those read ours. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/cli.h"
#include "report.h"
#include "run/quality.h"

/* The parameters' columns are known only at run time. */
static const struct contest *exported;
static struct column parameter_columns[MAX_PARAMETERS];

static double net_seconds(const struct contender *c, enum run_figure figure, int run)
{
	return fmax(c->figures[figure][run] - shell_share(exported, figure), 0) / 1e9;
}

static struct summary seconds(const struct contender *c, enum run_figure figure)
{
	double *values = resize_array(NULL, c->rounds, sizeof(*values));
	struct summary summary;

	for (int i = 0; i < c->rounds; i++)
		values[i] = net_seconds(c, figure, i);
	summary = summarize(values, c->rounds);
	summary.stddev = c->rounds > 1 ? summary.stddev : NAN;
	free(values);
	return summary;
}

static struct cell json_runs(const struct contender *c, enum run_figure figure)
{
	json_t *list = json_array();

	for (int i = 0; i < c->rounds; i++)
		json_array_append_new(list, figure == RUN_ELAPSED_NS ? json_real(net_seconds(c, figure, i)) :
				      json_count(c->figures[figure][i]));
	return cell_json(list);
}

static const char *title_of(const struct contender *c)
{
	return c->name ?: c->lines[STEP_COMMAND];
}

/* JSON gets the cycles and the parameters from contender_json(). */
static void export_columns(struct table_writer *table, const void *row)
{
	const struct contender *c = row;
	struct summary time = c ? seconds(c, RUN_ELAPSED_NS) : (struct summary){};

	COLUMN(table, cell_text(title_of(c)), "command", "command");
	COLUMN(table, cell_number(time.mean), "mean", "mean", .decimals = 9);
	COLUMN(table, cell_number(time.stddev), "stddev", "stddev", .decimals = 9);
	COLUMN(table, cell_number(time.median), "median", "median", .decimals = 9);
	COLUMN(table, cell_number(seconds(c, RUN_USER_NS).mean), "user", "user", .decimals = 9);
	COLUMN(table, cell_number(seconds(c, RUN_SYSTEM_NS).mean), "system", "system", .decimals = 9);
	COLUMN(table, cell_number(time.min), "min", "min", .decimals = 9);
	COLUMN(table, cell_number(time.max), "max", "max", .decimals = 9);
	COLUMN(table, json_runs(c, RUN_ELAPSED_NS), NULL, "times");
	COLUMN(table, json_runs(c, RUN_MEMORY), NULL, "memory_usage_byte");
	COLUMN(table, json_runs(c, RUN_STATUS), NULL, "exit_codes");
	for (int i = 0; i < exported->parameter_count; i++)
		COLUMN_OF(table, cell_text(c->values[i]), &parameter_columns[i]);
	COLUMN(table, cell_number(c->net_cycles.median), "median_cycles");
	COLUMN(table, cell_number(c->net_cycles.min), "min_cycles");
	COLUMN(table, cell_number(c->net_cycles.max), "max_cycles");
	COLUMN(table, ratio_cell(c, median), "ratio", .decimals = 6);
	COLUMN(table, ratio_cell(c, low), "ratio_low", .decimals = 6);
	COLUMN(table, ratio_cell(c, high), "ratio_high", .decimals = 6);
	COLUMN(table, cell_text(cpuclk_method_name(c->sum.method)), "method");
	COLUMN(table, cell_text(count_is_complete(c->sum) ? "true" : "false"), "complete");
	COLUMN(table, cell_text(c->sum.flags & CPUCLK_ESTIMATED ? "true" : "false"), "estimated");
}

void export_json(const void *presentation, FILE *file)
{
	json_t *results = json_array(), *root = json_pack("{so}", "results", results);
	struct table_writer table;

	exported = ((const struct presentation *)presentation)->contest;
	table_init(&table, FORMAT_JSON, export_columns);
	for_each_contender(c, exported) {
		json_t *result = table_json_row(&table, c);

		json_object_update_missing_new(result, contender_json(exported, c));
		json_array_append_new(results, result);
	}
	json_dumpf(quality_json(root, exported->sum), file, JSON_SAFE | JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', file);
	json_decref(root);
}

void export_csv(const void *presentation, FILE *file)
{
	struct table_writer table;

	exported = ((const struct presentation *)presentation)->contest;
	for (int i = 0; i < exported->parameter_count; i++)
		parameter_columns[i].heading = parameter_columns[i].heading ?: format_text("parameter_%s", exported->parameters[i]);
	table_init(&table, FORMAT_CSV, export_columns);
	table.out = file;
	table.plain = false;
	table.keeps_utf8 = true;
	table_print_header(&table);
	for_each_contender(c, exported)
		table_print_row(&table, c);
}

/* Within more backticks than it has itself, nothing is markup but the bar that ends a cell. */
static void print_code(FILE *file, const char *text)
{
	size_t ticks = 0;
	char *fence;

	for (const char *at = text; *at; at++)
		ticks = MAX(ticks, strspn(at, "`"));
	fence = format_text("%*s", (int)ticks + 1, "");
	memset(fence, '`', ticks + 1);
	fprintf(file, "%s%s", fence, ticks ? " " : "");
	for (; *text; text++)
		fprintf(file, *text == '|' ? "\\%c" : "%c", *text);
	fprintf(file, "%s%s", ticks ? " " : "", fence);
	free(fence);
}

static void print_with_spread(FILE *file, int decimals, double value, double spread)
{
	fprintf(file, isfinite(value) ? " | %.*f" : " | -", decimals, value);
	if (isfinite(spread))
		fprintf(file, " ± %.*f", decimals, spread);
}

static void print_markdown_row(FILE *file, const struct contender *c, const struct contender *fastest, enum time_unit unit)
{
	struct summary time = seconds(c, RUN_ELAPSED_NS), least = seconds(fastest, RUN_ELAPSED_NS);
	double scale = pow(1000, UNIT_SECOND - unit), relative = time.mean / least.mean;
	char *title = format_text("%s%s", title_of(c), c->aside);
	int decimals = unit == UNIT_SECOND ? 3 : 1;

	fputs("| ", file);
	print_code(file, text_if_printable(title));
	print_with_spread(file, decimals, scale * time.mean, scale * time.stddev);
	print_with_spread(file, decimals, scale * time.min, NAN);
	print_with_spread(file, decimals, scale * time.max, NAN);
	print_with_spread(file, 2, relative,
			  c == fastest ? NAN : relative * hypot(time.stddev / time.mean, least.stddev / least.mean));
	fprintf(file, " | %.0f%s", c->net_cycles.median, quality_text(c->sum));
	print_with_spread(file, 3, c->has_verdict ? c->ratio.median : NAN, NAN);
	if (c->has_verdict && c != exported->contenders && c->ratio.count >= MIN_SURE_ROUNDS)
		fprintf(file, " (%.3f to %.3f)", c->ratio.low, c->ratio.high);
	fputs(" |\n", file);
	free(title);
}

struct ranked {
	double mean;
	const struct contender *c;
};

static int by_mean(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return (a->mean > b->mean) - (a->mean < b->mean);
}

void export_markdown(const void *data, FILE *file)
{
	static const char *const symbols[] = { NULL, "µs", "ms", "s" };
	const struct presentation *presentation = data;
	enum time_unit unit = presentation->unit;
	struct ranked *ranks;

	exported = presentation->contest;
	ranks = resize_array(NULL, exported->count, sizeof(*ranks));
	for_each_contender(c, exported)
		ranks[c - exported->contenders] = (struct ranked){ seconds(c, RUN_ELAPSED_NS).mean, c };
	unit = unit ?: ranks->mean < 1e-3 ? UNIT_MICROSECOND : ranks->mean < 1 ? UNIT_MILLISECOND : UNIT_SECOND;
	qsort(ranks, exported->count, sizeof(*ranks), by_mean);
	fprintf(file, "| Command | Mean [%s] | Min [%s] | Max [%s] | Relative | Cycles | Cycles over the first |\n",
		symbols[unit], symbols[unit], symbols[unit]);
	fputs("|:---|---:|---:|---:|---:|---:|---:|\n", file);
	for (int i = 0; i < exported->count; i++)
		print_markdown_row(file, presentation->by_mean_time ? ranks[i].c : &exported->contenders[i], ranks->c, unit);
	free(ranks);
}
