// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "common/cli.h"
#include "common/text.h"
#include "lib/module/fields.h"

#define IN_TEXT (1 << FORMAT_TEXT)
#define IN_CSV (1 << FORMAT_CSV)
#define IN_JSON (1 << FORMAT_JSON)
#define IN_ALL (IN_TEXT | IN_CSV | IN_JSON)

static const struct {
	const char *heading, *key;
	/* A number is rounded to a multiple of 1 / scale. */
	int scale;
	/* The formats that show it without --show. */
	int formats;
} columns[COLUMN_COUNT] = {
	[COLUMN_PACKAGE] = { "Package", "package", 1, 0 },
	[COLUMN_DIE] = { "Die", "die", 1, 0 },
	[COLUMN_NODE] = { "Node", "node", 1, 0 },
	[COLUMN_CORE] = { "Core", "core", 1, 0 },
	[COLUMN_TYPE] = { "Type", "type", 1, 0 },
	[COLUMN_CPU] = { "CPU", "cpu", 1, IN_ALL },
	[COLUMN_AVG_MHZ] = { "Avg_MHz", "avg_mhz", 1, IN_ALL },
	[COLUMN_BUSY] = { "Busy%", "busy_percent", 100, IN_ALL },
	[COLUMN_BZY_MHZ] = { "Bzy_MHz", "bzy_mhz", 1, IN_ALL },
	[COLUMN_TSC_MHZ] = { "TSC_MHz", "tsc_mhz", 1, IN_ALL },
	[COLUMN_STATE] = { "State", "state", 1, IN_ALL },
	[COLUMN_RESETS] = { "Resets", "resets", 1, IN_ALL },
	[COLUMN_ESTIMATED] = { "Est%", "estimated_percent", 100, IN_ALL },
	[COLUMN_NOTE] = { "Note", "note", 1, IN_ALL },
	[COLUMN_SECONDS] = { "Seconds", "seconds", 1000000, IN_CSV | IN_JSON },
	[COLUMN_TIME] = { "Time", "time", 1000, IN_CSV },
};

/* In "all" these would move the columns that scripts know by their place. */
#define ONLY_BY_NAME (1 << COLUMN_DIE | 1 << COLUMN_NODE | 1 << COLUMN_TYPE)

/* The fields of /proc/cpuclk/stat follow as they are, under their own names, but only on request. */
#define FIELD_BIT(i) (1U << (COLUMN_COUNT + (i)))
_Static_assert(COLUMN_COUNT + FIELD_COUNT <= 32, "layout.shown has a bit for each");

/* Room for the longest cell, which is all the notes together. */
#define MAX_CELL 64

/* A word, else a number, else unknown. */
struct cell {
	const char *word;
	bool known;
	double number;
};

static struct cell number_if(bool known, double number)
{
	/* No true figure is that large, and 64 bits must have room for the scale. */
	return (struct cell){ .known = known && number >= 0 && number < 1e12, .number = number };
}

static inline __attribute__((always_inline))
struct cell get_cell(enum column column, const struct row *row)
{
	const struct rates *rates = row->rates;
	const struct topology *place = row->topology;
	const struct cpu *cpu = row->cpu;

	switch (column) {
	case COLUMN_PACKAGE:
		return number_if(place, place ? place->package : 0);
	case COLUMN_DIE:
		return number_if(place, place ? place->die : 0);
	case COLUMN_NODE:
		return number_if(place, place ? place->node : 0);
	case COLUMN_CORE:
		return number_if(place, place ? place->core : 0);
	case COLUMN_TYPE:
		return (struct cell){ .word = place && *place->core_type ? place->core_type : NULL };
	case COLUMN_CPU:
		return number_if(cpu, cpu ? cpu->number : 0);
	case COLUMN_AVG_MHZ:
		return number_if(rates->known, rates->avg_hz / 1e6);
	case COLUMN_BUSY:
		return number_if(rates->known, rates->busy * 100);
	case COLUMN_BZY_MHZ:
		return number_if(rates->busy_hz > 0, rates->busy_hz / 1e6);
	case COLUMN_TSC_MHZ:
		return number_if(rates->known, rates->tsc_hz / 1e6);
	case COLUMN_STATE:
		return (struct cell){ .word = cpu ? cpu->track.sample.state : NULL };
	case COLUMN_RESETS:
		return number_if(!cpu || cpu->track.sample.flags & CPUCLK_CPU_COUNTED,
				 rates->resets);
	case COLUMN_ESTIMATED:
		return number_if(rates->known, rates->estimated * 100);
	case COLUMN_NOTE:
		return (struct cell){ .word = rates->notes ? notes_text(rates->notes) : NULL };
	case COLUMN_SECONDS:
		return number_if(rates->known, rates->window_ns / 1e9);
	default:
		return number_if(true, row->time);
	}
}

static bool has_field(const struct field *field, const struct row *row)
{
	return row->cpu && row->cpu->track.sample.flags & CPUCLK_CPU_COUNTED &&
	       (field->is_total || field_get(field, &row->cpu->track.sample));
}

unsigned int columns_default(enum format format)
{
	unsigned int shown = 0;

	for (int i = 0; i < COLUMN_COUNT; i++)
		if (columns[i].formats & 1 << format)
			shown |= 1 << i;
	return shown;
}

static unsigned int find_column(const char *name)
{
	char known[COLUMN_COUNT * 16], *end = known;

	if (is_name(name, "all"))
		return ((1 << COLUMN_COUNT) - 1) & ~ONLY_BY_NAME;
	for (int i = 0; i < COLUMN_COUNT; i++) {
		if (is_name(name, columns[i].heading) || is_name(name, columns[i].key))
			return 1 << i;
		end += sprintf(end, "%s,", columns[i].heading);
	}
	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (is_name(name, fields[i].name))
			return FIELD_BIT(i);
	errx(EXIT_USAGE, "--show: no column '%s'; choose from %sall, or those of /proc/cpuclk/stat",
	     text_for_terminal(name), known);
}

unsigned int columns_parse(const char *names)
{
	unsigned int shown = 0;

	for (char *rest = strdupa(names); rest;) {
		const char *name = strsep(&rest, "," BLANKS);

		shown |= *name ? find_column(name) : 0;
	}
	return shown ?: find_column(names);
}

/* Lines are made backwards, from their end, which is how digits come. */
static char *put_word(char *start, const char *word)
{
	size_t length = strlen(word);

	return memcpy(start - length, word, length);
}

#define TENS(t) t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"

static inline char *put_pair(char *start, unsigned int pair)
{
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
				    TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");

	return memcpy(start - 2, pairs + 2 * pair, 2);
}

/* printf("%f") would cost more than all the rest of an interval. */
static inline __attribute__((always_inline)) char *put_number(char *start, double number, int scale)
{
	uint64_t digits = (int64_t)(number * scale + 0.5);

	if (scale > 1) {
		for (unsigned int left = scale; left > 1; left /= 10, digits /= 10)
			*--start = '0' + digits % 10;
		*--start = '.';
	}
	for (; digits >= 100; digits /= 100)
		start = put_pair(start, digits % 100);
	return put_pair(start, digits) + (digits < 10);
}

static char *put_fields(char *start, const struct layout *layout, const struct row *row,
			char separator)
{
	for (int i = FIELD_COUNT - 1; i >= 0; i--) {
		const char *unknown = layout->format == FORMAT_TEXT ? "-" : "";
		char digits[24];

		if (!(layout->shown & FIELD_BIT(i)))
			continue;
		*--start = separator;
		if (row && has_field(&fields[i], row)) {
			sprintf(digits, "%" PRIu64, field_get(&fields[i], &row->cpu->track.sample));
			start = put_word(start, digits);
		} else {
			start = put_word(start, row ? unknown : fields[i].name);
		}
	}
	return start;
}

static char *put_headings(char *start, const struct layout *layout, char separator)
{
	for (int i = COLUMN_COUNT - 1; i >= 0; i--) {
		if (layout->shown & 1 << i) {
			*--start = separator;
			start = put_word(start, columns[i].heading);
		}
	}
	return start;
}

/* Unrolled, each column gets code of its own, with no look-up and no division by its scale. */
static char *put_cells(char *start, const struct layout *layout, const struct row *row,
		       char separator)
{
	const unsigned int shown = layout->shown;

#pragma GCC unroll 32
	for (int i = COLUMN_COUNT - 1; i >= 0; i--) {
		struct cell cell;

		if (!(shown & 1 << i))
			continue;
		cell = get_cell(i, row);
		*--start = separator;
		if (cell.word)
			start = put_word(start, cell.word);
		else if (cell.known)
			start = put_number(start, cell.number, columns[i].scale);
		else if (layout->format == FORMAT_TEXT || i == COLUMN_CPU)
			*--start = '-';
	}
	return start;
}

/* Lines gather here, since a call of fwrite() for each costs a third as much as making it. */
static struct {
	char text[8192];
	size_t length;
} pending;

void columns_flush(void)
{
	fwrite_unlocked(pending.text, 1, pending.length, stdout);
	pending.length = 0;
}

void columns_print(const struct layout *layout, const struct row *row)
{
	char line[(COLUMN_COUNT + FIELD_COUNT) * MAX_CELL], *end = line + sizeof(line), *start = end;
	char separator = layout->format == FORMAT_CSV ? ',' : '\t';

	if (layout->shown >= FIELD_BIT(0))
		start = put_fields(start, layout, row, separator);
	start = row ? put_cells(start, layout, row, separator) :
		      put_headings(start, layout, separator);
	end[-1] = '\n';
	if (pending.length > sizeof(pending.text) - sizeof(line))
		columns_flush();
	pending.length += end - start;
	memcpy(pending.text + pending.length - (end - start), start, end - start);
}

static json_t *cell_to_json(struct cell cell, int scale)
{
	if (cell.word)
		return json_string(cell.word);
	if (!cell.known)
		return json_null();
	if (scale == 1)
		return json_integer(llround(cell.number));
	return json_real(round(cell.number * scale) / scale);
}

json_t *columns_json_row(const struct layout *layout, const struct row *row)
{
	json_t *object = json_object();

	for (int i = 0; i < COLUMN_COUNT; i++)
		if (layout->shown & 1 << i)
			json_object_set_new(object, columns[i].key,
					    cell_to_json(get_cell(i, row), columns[i].scale));
	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (layout->shown & FIELD_BIT(i))
			json_object_set_new(object, fields[i].name, has_field(&fields[i], row) ?
					    json_integer(field_get(&fields[i], &row->cpu->track.sample)) :
					    json_null());
	return object;
}
