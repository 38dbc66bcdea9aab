/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: the series of a reading's totals, in Prometheus's text format. */
#ifndef CPUCLK_SERIES_H
#define CPUCLK_SERIES_H

#include "common/table_writer.h"
#include "reading.h"

#define LABEL(table, value, name) COLUMN(table, value, NULL, .label = name)
#define METRIC(table, value, name, ...) COLUMN(table, value, NULL, .metric = name, .help = __VA_ARGS__)

/* For --by package: whether two CPUs share their series. */
static inline bool is_same_group(const struct topology *a, const struct topology *b)
{
	return a->package == b->package && !strcmp(a->core_type, b->core_type);
}

/* The labels of such a group, or none for NULL. */
#define GROUP_LABELS(table, place) do {							\
	LABEL(table, cell_id((place) ? (place)->package : -1), "package");		\
	LABEL(table, cell_text((place) ? (place)->core_type : NULL), "core_type");	\
} while (0)

/* What any user may read. */
void series_print(FILE *out, const struct reading *reading, bool by_package);

/* The causes of throttling. */
void series_print_limits(FILE *out, const struct reading *reading, bool by_package);

#endif
