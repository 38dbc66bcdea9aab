/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of stat, described once, and written as text, CSV or JSON. */
#ifndef CPUCLK_COLUMNS_H
#define CPUCLK_COLUMNS_H

#include <jansson.h>

#include "common/monitor.h"

enum format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON };

/* turbostat's come first, in its order. Those that "all" or a default shows are only appended. */
enum column {
	COLUMN_PACKAGE, COLUMN_DIE, COLUMN_NODE, COLUMN_CORE, COLUMN_TYPE, COLUMN_CPU,
	COLUMN_AVG_MHZ, COLUMN_BUSY, COLUMN_BZY_MHZ, COLUMN_TSC_MHZ,
	COLUMN_STATE, COLUMN_RESETS, COLUMN_ESTIMATED, COLUMN_NOTE, COLUMN_SECONDS, COLUMN_TIME,
	COLUMN_COUNT
};

struct layout {
	enum format format;
	/* A bit for each column, and after those for each of the module's own fields. */
	unsigned int shown;
};

struct row {
	/* NULL in the summary, and in the row of a group. */
	const struct cpu *cpu;
	/* What the row's CPUs have in common: -1 or "" where they differ. NULL in the summary. */
	const struct topology *topology;
	const struct rates *rates;
	/* From epoch_seconds(). */
	double time;
};

unsigned int columns_default(enum format format);

/* The bits of "CPU,Busy%". Ends the program with status 2 where a name is unknown. */
unsigned int columns_parse(const char *names);

/* A line of text or CSV: the row, or with NULL the header. */
void columns_print(const struct layout *layout, const struct row *row);
/* Hands those lines to stdout. */
void columns_flush(void);
json_t *columns_json_row(const struct layout *layout, const struct row *row);

#endif
