/* SPDX-License-Identifier: GPL-2.0-only */
/* The outputs of a comparison that has been judged, and in which every command has a ratio. */
#ifndef CPUCLK_COMPARE_REPORT_H
#define CPUCLK_COMPARE_REPORT_H

#include <stdio.h>

#include "common/table_writer.h"
#include "compare.h"

enum time_unit { UNIT_AUTO, UNIT_MICROSECOND, UNIT_MILLISECOND, UNIT_SECOND };

struct presentation {
	const struct contest *contest;
	enum time_unit unit;
	bool by_mean_time;
};

/* The row of a table of commands. */
struct contest_row {
	const struct contest *contest;
	const struct contender *c;
};

/* One of the figures of a command's ratio, unless there is no verdict. */
#define ratio_cell(c, figure) ((c)->has_verdict ? cell_number((c)->ratio.figure) : UNKNOWN)

void contest_print(const struct presentation *presentation);
void contest_print_json(const struct contest *contest);
/* A command's object in that. */
json_t *contender_json(const struct contest *contest, const struct contender *c);

/* hyperfine's exports, with the cycles appended. For output_replace(), with a struct presentation. */
void export_json(const void *presentation, FILE *file);
void export_csv(const void *presentation, FILE *file);
void export_markdown(const void *presentation, FILE *file);

#endif
