// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "table_writer.h"
#include "text.h"

/* A sign, the 39 digits of 128 bits, a point and a NUL. */
#define MAX_NUMBER 48
/* The buffer always has this much room, so that short numbers and headings need not check for it. */
#define SPARE_BYTES (MAX_COLUMNS * 32)

static const double powers_of_ten[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };

#define TENS(t) t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"
const char table_digit_pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
				 TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");

static bool is_full(const struct table_writer *table)
{
	return table->end > table->buffer + sizeof(table->buffer) - SPARE_BYTES;
}

void table_flush(struct table_writer *table)
{
	fwrite_unlocked(table->buffer, 1, table->end - table->buffer, table->out ?: stdout);
	table->end = table->buffer;
}

static void put_char(struct table_writer *table, char byte)
{
	if (is_full(table))
		table_flush(table);
	*table->end++ = byte;
}

static void put_string(struct table_writer *table, const char *text)
{
	while (*text)
		put_char(table, *text++);
}

/* With @escape before each double quote, and before itself. */
static void put_escaped(struct table_writer *table, const char *text, char escape)
{
	for (; *text; text++) {
		if (*text == '"' || *text == escape)
			put_char(table, escape);
		put_char(table, *text);
	}
}

/* Turns what cannot be printed as a number into an unknown. */
static struct cell checked(struct cell cell, int decimals)
{
	if (cell.kind == CELL_NUMBER)
		return fabs(cell.number * powers_of_ten[decimals]) < 0x1p63 ? cell : UNKNOWN;
	return cell.kind == CELL_TEXT && !cell.text ? UNKNOWN : cell;
}

/* printf() has no format for 128 bits, and is slow. Valid until the next call. */
static const char *format_number(struct cell cell, int decimals)
{
	static char text[MAX_NUMBER];
	char *start = text + sizeof(text) - 1;
	__uint128_t digits = cell.kind == CELL_WIDE ? *cell.wide :
			     cell.kind == CELL_INTEGER ? cell.integer :
			     (uint64_t)llround(fabs(cell.number) * powers_of_ten[decimals]);
	bool negative = cell.kind == CELL_NUMBER && cell.number < 0 && digits;

	do {
		__uint128_t rest = digits >> 64 ? digits / 10 : (uint64_t)digits / 10;

		*--start = '0' + (digits - rest * 10);
		digits = rest;
		if (!--decimals)
			*--start = '.';
	} while (digits || decimals >= 0);
	if (negative)
		*--start = '-';
	return start;
}

static void put_blanks(struct table_writer *table, int count)
{
	while (count-- > 0)
		put_char(table, ' ');
}

static void put_in_line(struct table_writer *table, const struct column *column, struct cell cell)
{
	bool escapes = cell.kind == CELL_TEXT && !(table->keeps_utf8 && text_is_printable(cell.text));
	char *escaped = escapes ? text_for_terminal(cell.text) : NULL;
	const char *text = escaped ?: cell.kind == CELL_TEXT ? cell.text :
			   cell.kind != CELL_UNKNOWN ? format_number(cell, column->decimals) :
			   table->format == FORMAT_TEXT ? "-" : "";
	int length = strlen(text);

	if (table->format == FORMAT_TEXT) {
		put_blanks(table, column->gap);
		put_blanks(table, column->width - length);
		put_string(table, text);
		put_blanks(table, -column->width - length);
	} else if (strpbrk(text, ",\"")) {
		put_char(table, '"');
		put_escaped(table, text, '"');
		put_char(table, '"');
	} else {
		put_string(table, text);
	}
	put_char(table, table->separator);
	free(escaped);
}

static json_t *cell_to_json(struct cell cell, int decimals)
{
	double scale = powers_of_ten[decimals];

	switch (cell.kind) {
	case CELL_NUMBER:
		return decimals ? json_real(llround(cell.number * scale) / scale) :
				  json_integer(llround(cell.number));
	case CELL_INTEGER:
		return decimals ? json_real(cell.integer / scale) : json_integer(cell.integer);
	case CELL_TEXT:
		return text_for_json(cell.text);
	case CELL_JSON:
		return cell.json ?: json_null();
	default:
		return json_null();
	}
}

/* The prefix keeps an escaped name apart from one that really has "\x", as systemd's do. */
static void put_label(struct table_writer *table, const struct column *column, struct cell cell)
{
	char *escaped = cell.kind != CELL_TEXT || text_is_printable(cell.text) ? NULL :
			text_for_terminal(cell.text);

	put_char(table, table->separator);
	table->separator = ',';
	put_string(table, column->label);
	put_string(table, escaped ? "=\"escaped:" : "=\"");
	put_escaped(table, escaped ?: cell.kind == CELL_TEXT ? cell.text :
		    format_number(cell, column->decimals), '\\');
	put_char(table, '"');
	free(escaped);
}

void table_put_any(struct table_writer *table, const struct column *column, struct cell cell)
{
	cell = checked(cell, column->decimals);
	if (table->format == FORMAT_JSON)
		json_object_set_new(table->object, column->key, cell_to_json(cell, column->decimals));
	else if (table->format != FORMAT_METRICS)
		put_in_line(table, column, cell);
	else if (column->metric)
		table->value = cell;
	else if (cell.kind != CELL_UNKNOWN)
		put_label(table, column, cell);
}

void table_learn(struct table_writer *table, const struct column *column)
{
	const char *name = table->format == FORMAT_JSON ? column->key :
			   table->format == FORMAT_METRICS ? column->label : column->heading;

	if (table->count == MAX_COLUMNS - 2)
		die("a table has too many columns");
	if (name && !(column->hidden_in & 1 << table->format))
		table->shown |= 1ULL << table->count;
	if (column->width && table->format == FORMAT_TEXT)
		table->separator = ' ';
	table->columns[table->count++] = *column;
}

static void put_columns(struct table_writer *table, uint64_t columns, const void *row)
{
	table->pending = columns << 1;
	table->list_columns(table, row);
}

void table_init(struct table_writer *table, enum format format, columns_t list_columns)
{
	*table = (struct table_writer){
		.format = format, .list_columns = list_columns, .learning = true,
		.separator = format == FORMAT_CSV ? ',' : '\t', .end = table->buffer,
	};
	put_columns(table, UINT64_MAX, NULL);
	table->learning = false;
	table->plain = format == FORMAT_CSV || (format == FORMAT_TEXT && table->separator == '\t');
}

static uint64_t find_column(const struct table_writer *table, const char *name)
{
	for (int i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];

		if ((column->heading && is_name(name, column->heading)) ||
		    (column->key && is_name(name, column->key)))
			return 1ULL << i;
	}
	return 0;
}

uint64_t table_select(const struct table_writer *table, const char *names,
		      uint64_t (*find_other)(const char *name))
{
	uint64_t found = 0;

	for (char *rest = strdupa(names); rest;) {
		const char *name = strsep(&rest, "," BLANKS);

		if (*name)
			found |= find_column(table, name) ?: find_other ? find_other(name) : 0;
	}
	return found;
}

const char *table_names(const struct table_writer *table, int count, const char *more)
{
	static char names[MAX_COLUMNS * 32];
	char *end = names;

	for (int i = 0; i < count; i++)
		end += sprintf(end, "%.24s ", table->columns[i].heading);
	strcpy(end, more);
	return names;
}

/* The newline replaces the last cell's separator. */
static inline void end_line(struct table_writer *table)
{
	if (table->end > table->buffer)
		table->end[-1] = '\n';
	if (!table->batches || is_full(table))
		table_flush(table);
}

/* The headings of a plain table are the program's own words, and need no escaping. */
void table_print_header(struct table_writer *table)
{
	for (uint64_t left = table->format == FORMAT_JSON ? 0 : table->shown; left; left &= left - 1) {
		const struct column *column = &table->columns[__builtin_ctzll(left)];

		if (table->plain) {
			table->end = stpcpy(table->end, column->heading);
			*table->end++ = table->separator;
		} else {
			put_in_line(table, column, cell_text(column->heading));
		}
	}
	end_line(table);
}

json_t *table_json_row(struct table_writer *table, const void *row)
{
	table->object = json_object();
	put_columns(table, table->shown, row);
	return table->object;
}

void table_print_row(struct table_writer *table, const void *row)
{
	if (table->format != FORMAT_JSON) {
		put_columns(table, table->shown, row);
		end_line(table);
	} else if (table->array) {
		json_array_append_new(table->array, table_json_row(table, row));
	} else {
		print_json_line(table_json_row(table, row));
	}
}

json_t *table_json_rows(columns_t list_columns, const void *rows, size_t count, size_t size)
{
	struct table_writer table;

	table_init(&table, FORMAT_JSON, list_columns);
	table.array = json_array();
	for (size_t row = 0; row < count; row++)
		table_print_row(&table, (const char *)rows + row * size);
	return table.array;
}

/* The value is worked out first, since an unknown one has no line. The first line gets the heading. */
static void put_series(struct table_writer *table, int metric, const void *row, bool *has_heading)
{
	const char *name = table->columns[metric].metric;

	put_columns(table, 1ULL << metric, row);
	if (table->value.kind == CELL_UNKNOWN)
		return;
	if (!*has_heading)
		fprintf(table->out, "# HELP cpuclk_%s %s\n# TYPE cpuclk_%s %s\n", name, table->columns[metric].help,
			name, strcmp(strrchr(name, '_') ?: "", "_total") ? "gauge" : "counter");
	*has_heading = true;
	put_string(table, "cpuclk_");
	put_string(table, name);
	table->separator = '{';
	put_columns(table, table->shown, row);
	put_string(table, table->separator == '{' ? " " : "} ");
	put_string(table, format_number(table->value, table->columns[metric].decimals));
	put_char(table, '\n');
}

void table_print_metrics(FILE *out, columns_t list_columns, const void *rows, size_t count,
			 size_t size)
{
	struct table_writer table;

	table_init(&table, FORMAT_METRICS, list_columns);
	table.out = out;
	for (int i = 0; i < table.count; i++) {
		bool has_heading = false;

		for (size_t row = 0; table.columns[i].metric && row < count; row++)
			put_series(&table, i, (const char *)rows + row * size, &has_heading);
		table_flush(&table);
	}
}
