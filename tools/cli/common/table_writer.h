/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a table as text, CSV, JSON or Prometheus metrics. One function lists the table's columns,
 * each with its value and its names:
 *
 *	static void clock_columns(struct table_writer *table, const void *row)
 *	{
 *		const struct clock *clock = row;
 *
 *		COLUMN(table, cell_integer(clock->cpu), "CPU", "cpu", .label = "cpu");
 *		COLUMN(table, cell_nonzero(clock->hz / 1e6), "MHz", "mhz", .decimals = 1);
 *	}
 *
 * A value is worked out only where its column is shown. table_init() calls the function with a
 * NULL row to learn the columns, so it may follow that pointer only within a value.
 */
#ifndef CPUCLK_TABLE_WRITER_H
#define CPUCLK_TABLE_WRITER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MAX_COLUMNS 64

enum format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_METRICS };

/* A format in which the column has no name leaves it out. */
struct column {
	/* In text and CSV, and in JSON. */
	const char *heading, *key;
	int decimals;
	/* In an aligned table: the width as for printf(), and further blanks before the cell. */
	int width, gap;
	/* In metrics, a label; or a metric without "cpuclk_", which is a counter if "*_total". */
	const char *label, *metric, *help;
	/* A bit for each format that shows it only on request. */
	unsigned int hidden_in;
};

struct cell {
	enum { CELL_UNKNOWN, CELL_NUMBER, CELL_INTEGER, CELL_WIDE, CELL_TEXT, CELL_JSON } kind;
	union {
		double number;
		uint64_t integer;
		const __uint128_t *wide;
		const char *text;
		json_t *json;
	};
};

/* "-" in text, empty in CSV, null in JSON, and no series or label in metrics. */
#define UNKNOWN ((struct cell){ .kind = CELL_UNKNOWN })
/* Rounded to the column's decimals. NAN is unknown. */
#define cell_number(value) ((struct cell){ CELL_NUMBER, .number = (value) })
/* Exact, and in units of the column's last decimal: 1500 with three decimals is 1.500. */
#define cell_integer(value) ((struct cell){ CELL_INTEGER, .integer = (value) })
/* The same for 128 bits, but not for JSON. */
#define cell_wide(pointer) ((struct cell){ CELL_WIDE, .wide = (pointer) })
/* Any bytes, which each format escapes in its own way. NULL is unknown. */
#define cell_text(bytes) ((struct cell){ CELL_TEXT, .text = (bytes) })
/* For a column that only JSON has, such as a list. Takes the reference. */
#define cell_json(value) ((struct cell){ CELL_JSON, .json = (value) })

/* For a figure that is 0 where it is not known, as a clock is. */
static inline struct cell cell_nonzero(double number)
{
	return number ? cell_number(number) : UNKNOWN;
}

/* For an ID that is negative where it is not known. */
static inline struct cell cell_id(long id)
{
	return id < 0 ? UNKNOWN : cell_integer(id);
}

struct table_writer;
typedef void (*columns_t)(struct table_writer *table, const void *row);

struct table_writer {
	/* The caller may change these after table_init(). */
	uint64_t shown;		/* a bit for each column */
	FILE *out;		/* NULL for stdout */
	json_t *array;		/* collects rows of JSON, which are else printed a line each */
	bool batches;		/* lines wait for table_flush(), which is cheaper than a write each */
	bool keeps_utf8;	/* in text and CSV, where it is printable */

	enum format format;
	columns_t list_columns;
	struct column columns[MAX_COLUMNS];
	int count;
	/* In text, a blank where any column has a width, and else a tab. */
	char separator;
	/* Whether a cell is just its digits and the separator. */
	bool plain;

	/* The row that is being written. Bit 0 of @pending is the latest column's. */
	bool learning;
	uint64_t pending;
	struct cell value;
	json_t *object;
	char *end, buffer[8192];
};

/* Takes a struct cell, the heading or NULL, and then any other members of a struct column. */
#define COLUMN(table, value, ...) do {						\
	static const struct column column_ = { .heading = __VA_ARGS__ };	\
										\
	COLUMN_OF(table, value, &column_);					\
} while (0)

/* The same for a column whose names are not constants. */
#define COLUMN_OF(table, value, column) do {					\
	struct table_writer *table_ = (table);					\
										\
	if (table_wants(table_, column))					\
		table_put(table_, column, value);				\
} while (0)

/* Only for the functions below. */
void table_learn(struct table_writer *table, const struct column *column);
void table_put_any(struct table_writer *table, const struct column *column, struct cell cell);
extern const char table_digit_pairs[];

static inline bool table_wants(struct table_writer *table, const struct column *column)
{
	bool wanted = (table->pending >>= 1) & 1;

	if (wanted && table->learning)
		table_learn(table, column);
	return wanted && !table->learning;
}

/* Writes up to four digits, and returns their end. */
static inline __attribute__((always_inline)) char *table_put_short(char *at, uint32_t number)
{
	if (number < 10) {
		*at = '0' + number;
		return at + 1;
	}
	if (number >= 1000)
		at = mempcpy(at, table_digit_pairs + 2L * (number / 100), 2);
	else if (number >= 100)
		*at++ = '0' + number / 100;
	return mempcpy(at, table_digit_pairs + 2L * (number % 100), 2);
}

/*
 * Short numbers take a fast path, which the compiler picks from the constant kind and decimals.
 * Without it, an interval of stat would cost 7% of turbostat's and not 4%.
 */
static inline __attribute__((always_inline))
void table_put(struct table_writer *table, const struct column *column, struct cell cell)
{
	bool is_number = cell.kind == CELL_NUMBER && cell.number >= 0 && cell.number < 9999;
	char *at = table->end;

	if (table->plain && !column->decimals && cell.kind == CELL_INTEGER && cell.integer < 9999) {
		at = table_put_short(at, cell.integer);
	} else if (table->plain && !column->decimals && is_number) {
		at = table_put_short(at, cell.number + 0.5);
	} else if (table->plain && column->decimals == 2 && is_number) {
		uint32_t hundredths = cell.number * 100 + 0.5;

		at = table_put_short(at, hundredths / 100);
		*at = '.';
		at = mempcpy(at + 1, table_digit_pairs + 2L * (hundredths % 100), 2);
	} else {
		table_put_any(table, column, cell);
		return;
	}
	*at = table->separator;
	table->end = at + 1;
}

void table_init(struct table_writer *table, enum format format, columns_t list_columns);

/*
 * The bits of a list of headings or keys, as people type it. @find_other, unless NULL, is asked
 * for the bits of any other name.
 */
uint64_t table_select(const struct table_writer *table, const char *names,
		      uint64_t (*find_other)(const char *name));

/* The bits of such a list that the program itself has written. */
#define table_find(table, names) table_select(table, names, NULL)

/* The first @count headings, with blanks between, and then @more. Valid until the next call. */
const char *table_names(const struct table_writer *table, int count, const char *more);

/* JSON has none. */
void table_print_header(struct table_writer *table);
void table_print_row(struct table_writer *table, const void *row);
void table_flush(struct table_writer *table);

/* The row as a new object, of a table in FORMAT_JSON. */
json_t *table_json_row(struct table_writer *table, const void *row);

/* An array with an object for each of @count rows of @size bytes. */
json_t *table_json_rows(columns_t list_columns, const void *rows, size_t count, size_t size);

/* Each metric in turn, with a series for each such row. */
void table_print_metrics(FILE *out, columns_t list_columns, const void *rows, size_t count,
			 size_t size);

#endif
