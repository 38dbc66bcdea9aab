// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "table_writer.h"
#include "text.h"

/* A sign, the 39 digits of 128 bits, a point and a NUL. */
#define MAX_NUMBER 48

static const double powers_of_ten[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };

/* The line that is being made, of any table. */
static struct {
	char *text;
	size_t length, room;
} line;

static char *reserve(size_t bytes)
{
	if (line.length + bytes > line.room) {
		line.room = 2 * (line.length + bytes);
		line.text = resize_array(line.text, line.room, 1);
	}
	return line.text + line.length;
}

static void put_char(char byte)
{
	*reserve(1) = byte;
	line.length++;
}

static void put_string(const char *text)
{
	size_t length = strlen(text);

	memcpy(reserve(length), text, length);
	line.length += length;
}

/* In double quotes, with @escape before each byte of @special. */
static void put_quoted(const char *prefix, const char *text, char escape, const char *special)
{
	put_char('"');
	put_string(prefix);
	for (; *text; text++) {
		if (strchr(special, *text))
			put_char(escape);
		put_char(*text);
	}
	put_char('"');
}

/* Turns what cannot be printed as a number into an unknown. */
static struct cell checked(struct cell cell, int decimals)
{
	if (cell.kind == CELL_NUMBER)
		return fabs(cell.number * powers_of_ten[decimals]) < 0x1p63 ? cell : UNKNOWN;
	return cell.kind == CELL_TEXT && !cell.text ? UNKNOWN : cell;
}

/* printf() has no format for 128 bits, and its "%f" would cost more than the rest of stat. */
static void put_number(struct cell cell, int decimals)
{
	char text[MAX_NUMBER], *start = text + sizeof(text);
	__uint128_t digits = cell.kind == CELL_WIDE ? *cell.wide :
			     cell.kind == CELL_INTEGER ? cell.integer :
			     (uint64_t)llround(fabs(cell.number) * powers_of_ten[decimals]);

	if (cell.kind == CELL_NUMBER && cell.number < 0 && digits)
		put_char('-');
	*--start = '\0';
	do {
		*--start = '0' + digits % 10;
		digits /= 10;
		if (!--decimals)
			*--start = '.';
	} while (digits || decimals >= 0);
	put_string(start);
}

static void put_text(const struct table_writer *table, const char *bytes)
{
	char *text = text_for_terminal(bytes);

	if (table->format == FORMAT_CSV && strpbrk(text, ",\""))
		put_quoted("", text, '"', "\"");
	else
		put_string(text);
	free(text);
}

/* Pads the cell that begins at @start. */
static void align(const struct column *column, size_t start)
{
	int length = line.length - start;
	int padding = abs(column->width) > length ? abs(column->width) - length : 0;
	int before = column->gap + (column->width > 0 ? padding : 0);

	memset(reserve(column->gap + padding), ' ', column->gap + padding);
	memmove(line.text + start + before, line.text + start, length);
	memset(line.text + start, ' ', before);
	line.length += column->gap + padding;
}

static void put_in_line(struct table_writer *table, const struct column *column, struct cell cell)
{
	size_t start = line.length;

	if (cell.kind == CELL_TEXT)
		put_text(table, cell.text);
	else if (cell.kind != CELL_UNKNOWN)
		put_number(cell, column->decimals);
	else if (table->format == FORMAT_TEXT)
		put_char('-');
	if (table->aligned)
		align(column, start);
	put_char(table->aligned ? ' ' : table->format == FORMAT_CSV ? ',' : '\t');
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

/* UTF-8, which Prometheus demands, with no control character of either range. */
static bool is_valid_label(const char *text)
{
	bool ascii = true;
	json_t *string;

	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
		if (*byte < ' ' || *byte == 0x7f || (*byte == 0xc2 && byte[1] < 0xa0))
			return false;
		ascii &= *byte < 0x80;
	}
	string = ascii ? json_true() : json_string(text);
	json_decref(string);
	return string;
}

/* The prefix keeps an escaped name apart from one that really has "\x", as systemd's do. */
static void put_label(const struct column *column, struct cell cell)
{
	put_char(line.text[line.length - 1] == '"' ? ',' : '{');
	put_string(column->label);
	put_char('=');
	if (cell.kind == CELL_TEXT) {
		char *escaped = is_valid_label(cell.text) ? NULL : text_for_terminal(cell.text);

		put_quoted(escaped ? "escaped:" : "", escaped ?: cell.text, '\\', "\"\\");
		free(escaped);
	} else {
		put_char('"');
		put_number(cell, column->decimals);
		put_char('"');
	}
}

/* Only a known value ends the line, and has it written. */
static void put_in_series(struct table_writer *table, const struct column *column, struct cell cell)
{
	if (cell.kind == CELL_UNKNOWN)
		return;
	if (column->label) {
		put_label(column, cell);
		return;
	}
	put_string(line.text[line.length - 1] == '"' ? "} " : " ");
	put_number(cell, column->decimals);
	put_char('\n');
	fwrite_unlocked(line.text, 1, line.length, table->out);
}

void table_put(struct table_writer *table, const struct column *column, struct cell cell)
{
	cell = checked(cell, column->decimals);
	if (table->format == FORMAT_JSON)
		json_object_set_new(table->object, column->key, cell_to_json(cell, column->decimals));
	else if (table->format == FORMAT_METRICS)
		put_in_series(table, column, cell);
	else
		put_in_line(table, column, cell);
}

void table_learn(struct table_writer *table, const struct column *column)
{
	const char *name = table->format == FORMAT_JSON ? column->key :
			   table->format == FORMAT_METRICS ? column->label : column->heading;

	if (table->count == MAX_COLUMNS - 1)
		die("a table has too many columns");
	if (name && !(column->hidden_in & 1 << table->format))
		table->shown |= 1ULL << table->count;
	table->aligned |= column->width && table->format == FORMAT_TEXT;
	table->columns[table->count++] = *column;
}

static void put_columns(struct table_writer *table, uint64_t columns, const void *row)
{
	table->pending = columns;
	table->list_columns(table, row);
}

void table_init(struct table_writer *table, enum format format, columns_t list_columns)
{
	*table = (struct table_writer){
		.format = format, .list_columns = list_columns, .learning = true,
	};
	put_columns(table, UINT64_MAX, NULL);
	table->learning = false;
}

uint64_t table_find(const struct table_writer *table, const char *name)
{
	for (int i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];

		if ((column->heading && is_name(name, column->heading)) ||
		    (column->key && is_name(name, column->key)))
			return 1ULL << i;
	}
	return 0;
}

/* The newline replaces the last cell's separator. */
static void end_line(struct table_writer *table)
{
	if (line.length) {
		line.text[line.length - 1] = '\n';
		fwrite_unlocked(line.text, 1, line.length, table->out ?: stdout);
	}
	line.length = 0;
}

void table_print_header(struct table_writer *table)
{
	for (int i = 0; i < table->count && table->format != FORMAT_JSON; i++)
		if (table->shown & 1ULL << i)
			put_in_line(table, &table->columns[i], cell_text(table->columns[i].heading));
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

void table_print_metrics(FILE *out, columns_t list_columns, const void *rows, size_t count,
			 size_t size)
{
	struct table_writer table;

	table_init(&table, FORMAT_METRICS, list_columns);
	table.out = out;
	for (int i = 0; i < table.count; i++) {
		const char *name = table.columns[i].metric;

		if (!name)
			continue;
		fprintf(out, "# HELP cpuclk_%s %s\n# TYPE cpuclk_%s %s\n", name, table.columns[i].help,
			name, strcmp(strrchr(name, '_') ?: "", "_total") ? "gauge" : "counter");
		for (size_t row = 0; row < count; row++) {
			put_string("cpuclk_");
			put_string(name);
			put_columns(&table, table.shown | 1ULL << i, (const char *)rows + row * size);
			line.length = 0;
		}
	}
}
