/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of cpuclk stat. */
#ifndef CPUCLK_COLUMNS_H
#define CPUCLK_COLUMNS_H

#include "common/monitor.h"
#include "common/table_writer.h"

struct stat_row {
	/* NULL in the summary, and in the row of a group. */
	const struct cpu *cpu;
	/* What the row's CPUs have in common: -1 or "" where they differ, as in the summary. */
	const struct topology *topology;
	const struct rates *rates;
	/* From epoch_seconds(). */
	double time;
};

void stat_columns(struct table_writer *table, const void *row);

/* What --show takes, apart from the fields of /proc/cpuclk/stat. */
const char *stat_column_names(void);

/* The bits of "CPU,Busy%". Ends the program with status 2 where a name is unknown. */
uint64_t stat_parse_columns(const char *names);

#endif
