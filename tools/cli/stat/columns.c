// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>

#include "columns.h"
#include "common/cli.h"
#include "common/text.h"
#include "lib/module/fields.h"

#define IN_TEXT (1 << FORMAT_TEXT)
#define IN_JSON (1 << FORMAT_JSON)
#define BY_DEFAULT (IN_TEXT | 1 << FORMAT_CSV | IN_JSON)
/* Not even "all" shows these, since they would move columns that scripts know by their place. */
#define UNLESS_NAMED (~0U)

/* The CPU's number, which in the summary is "-" even in CSV. */
static struct cell cpu_cell(const struct cpu *cpu, enum format format)
{
	return cpu ? cell_integer(cpu->number) : cell_text(format == FORMAT_CSV ? "-" : NULL);
}

static bool is_counted(const struct cpu *cpu)
{
	return cpu && cpu->track.sample.flags & CPUCLK_CPU_COUNTED;
}

static struct cell field_cell(const struct field *field, const struct cpu *cpu)
{
	uint64_t value = is_counted(cpu) ? field_get(field, &cpu->track.sample) : 0;

	return is_counted(cpu) && (value || field->is_total) ? cell_integer(value) : UNKNOWN;
}

#define RATE(row, value) ((row)->rates->known ? cell_number((row)->rates->value) : UNKNOWN)

/* turbostat's come first, in its order. Those that "all" or a default shows are only appended. */
void stat_columns(struct table_writer *table, const void *data)
{
	const struct stat_row *row = data;

	COLUMN(table, cell_id(row->topology->package), "Package", "package", .hidden_in = BY_DEFAULT);
	COLUMN(table, cell_id(row->topology->die), "Die", "die", .hidden_in = UNLESS_NAMED);
	COLUMN(table, cell_id(row->topology->node), "Node", "node", .hidden_in = UNLESS_NAMED);
	COLUMN(table, cell_id(row->topology->core), "Core", "core", .hidden_in = BY_DEFAULT);
	COLUMN(table, cell_text(*row->topology->core_type ? row->topology->core_type : NULL),
	       "Type", "type", .hidden_in = UNLESS_NAMED);
	COLUMN(table, cpu_cell(row->cpu, table->format), "CPU", "cpu");
	COLUMN(table, RATE(row, avg_hz / 1e6), "Avg_MHz", "avg_mhz");
	COLUMN(table, RATE(row, busy * 100), "Busy%", "busy_percent", .decimals = 2);
	COLUMN(table, cell_nonzero(row->rates->busy_hz / 1e6), "Bzy_MHz", "bzy_mhz");
	COLUMN(table, RATE(row, tsc_hz / 1e6), "TSC_MHz", "tsc_mhz");
	/* A script for turbostat wants no more, and passing over the rest takes time. */
	if (table->pending <= 1)
		return;
	COLUMN(table, cell_text(row->cpu ? row->cpu->track.sample.state : NULL), "State", "state");
	COLUMN(table, !row->cpu || is_counted(row->cpu) ? cell_integer(row->rates->resets) : UNKNOWN,
	       "Resets", "resets");
	COLUMN(table, RATE(row, estimated * 100), "Est%", "estimated_percent", .decimals = 2);
	COLUMN(table, cell_text(row->rates->notes ? notes_text(row->rates->notes) : NULL),
	       "Note", "note");
	COLUMN(table, RATE(row, window_ns / 1e9), "Seconds", "seconds", .decimals = 6,
	       .hidden_in = IN_TEXT);
	COLUMN(table, cell_number(row->time), "Time", "time", .decimals = 3,
	       .hidden_in = IN_TEXT | IN_JSON);

	/* The fields of /proc/cpuclk/stat follow as they are, under their own names. */
	for (const struct field *field = fields; table->pending > 1 && field < fields + FIELD_COUNT; field++) {
		const struct column column = { field->name, field->name, .hidden_in = UNLESS_NAMED };

		COLUMN_OF(table, field_cell(field, row->cpu), &column);
	}
}

/* For looking up names, which are the same in every format. */
static const struct table_writer *any_table(void)
{
	static struct table_writer table;

	table_init(&table, FORMAT_TEXT, stat_columns);
	return &table;
}

const char *stat_column_names(void)
{
	const struct table_writer *table = any_table();

	return table_names(table, table->count - FIELD_COUNT, "all");
}

static uint64_t find_all(const char *name)
{
	const struct table_writer *table = any_table();
	uint64_t all = 0;

	if (!is_name(name, "all"))
		errx(EXIT_USAGE, "--show: no column '%s'; choose from %s, or those of /proc/cpuclk/stat",
		     printable(name), stat_column_names());
	for (int i = 0; i < table->count; i++)
		all |= (uint64_t)(table->columns[i].hidden_in != UNLESS_NAMED) << i;
	return all;
}

uint64_t stat_parse_columns(const char *names)
{
	return table_select(any_table(), names, find_all) ?: find_all(names);
}
