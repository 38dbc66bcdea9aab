// SPDX-License-Identifier: GPL-2.0-only
/* The table writer: unknowns, names that stay text, and numbers beside printf(). */
#include <math.h>

#include "check.h"
#include "cli/common/table_writer.h"

#define ROWS 3000

struct row {
	const char *name;
	double number;
};

static void list_columns(struct table_writer *table, const void *data)
{
	const struct row *row = data;

	COLUMN(table, cell_text(row->name), "Name", "name", .label = "name");
	COLUMN(table, cell_number(row->number), "Whole", "whole", .metric = "whole", .help = "W.");
	COLUMN(table, cell_number(row->number), "Fine", "fine", .decimals = 2);
}

static char *output;
static size_t output_size;

static const char *written(enum format format, const struct row *rows, size_t count)
{
	struct table_writer table;

	free(output);
	table_init(&table, format, list_columns);
	table.out = open_memstream(&output, &output_size);
	table.batches = true;
	if (format == FORMAT_METRICS) {
		table_print_metrics(table.out, list_columns, rows, count, sizeof(*rows));
	} else if (format == FORMAT_JSON) {
		json_t *array = table_json_rows(list_columns, rows, count, sizeof(*rows));

		json_dumpf(array, table.out, JSON_COMPACT | JSON_ENSURE_ASCII);
		json_decref(array);
	} else {
		for (size_t i = 0; i < count; i++)
			table_print_row(&table, &rows[i]);
	}
	table_flush(&table);
	fclose(table.out);
	story = output;
	return output;
}

#define HELP "# HELP cpuclk_whole W.\n# TYPE cpuclk_whole gauge\n"

static void an_unknown_is_never_0(void)
{
	static const struct row rows[] = { { NULL, NAN }, { "a", INFINITY }, { NULL, 0 } };

	CHECK(!strcmp(written(FORMAT_TEXT, rows, 3), "-\t-\t-\na\t-\t-\n-\t0\t0.00\n"));
	CHECK(!strcmp(written(FORMAT_CSV, rows, 3), ",,\na,,\n,0,0.00\n"));
	CHECK(!strcmp(written(FORMAT_JSON, rows, 1), "[{\"name\":null,\"whole\":null,\"fine\":null}]"));
	CHECK(!strcmp(written(FORMAT_METRICS, rows, 3), HELP "cpuclk_whole 0\n"));
}

static void a_name_stays_one_cell(void)
{
	static const struct row row = { "a\"b,\t\n\033", -1.5 };

	CHECK(!strcmp(written(FORMAT_TEXT, &row, 1), "a\"b,\\x09\\x0a\\x1b\t-2\t-1.50\n"));
	CHECK(!strcmp(written(FORMAT_CSV, &row, 1), "\"a\"\"b,\\x09\\x0a\\x1b\",-2,-1.50\n"));
	CHECK(!strcmp(written(FORMAT_JSON, &row, 1),
		      "[{\"name\":\"a\\\"b,\\t\\n\\u001B\",\"whole\":-2,\"fine\":-1.5}]"));
	CHECK(!strcmp(written(FORMAT_METRICS, &row, 1),
		      HELP "cpuclk_whole{name=\"escaped:a\\\"b,\\\\x09\\\\x0a\\\\x1b\"} -2\n"));
}

/* Of every length, on both sides of the fast path, and over many fillings of the buffer. */
static void numbers_are_those_of_printf(void)
{
	static char wanted[ROWS * 64], long_name[20000];
	static struct row rows[ROWS];
	char *end = wanted;

	memset(long_name, 'x', sizeof(long_name) - 1);
	for (int i = 0; i < ROWS; i++) {
		/* The last digit keeps it off a half, which printf() rounds to even. */
		rows[i].number = any_number() % (uint64_t)pow(10, 1 + below(12)) / 100.0 + 0.001;
		rows[i].name = i == ROWS / 2 ? long_name : "n";
		end += sprintf(end, "%s\t%.0f\t%.2f\n", rows[i].name, rows[i].number, rows[i].number);
	}
	CHECK(!strcmp(written(FORMAT_TEXT, rows, ROWS), wanted));
}

int main(void)
{
	seed_cases();
	an_unknown_is_never_0();
	a_name_stays_one_cell();
	numbers_are_those_of_printf();
	return 0;
}
