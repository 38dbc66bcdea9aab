/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: gives series to the busiest cgroups, and one more to the sum of the rest. */
#ifndef CPUCLK_CGROUP_SERIES_H
#define CPUCLK_CGROUP_SERIES_H

#include "cgroup_list.h"
#include "reading.h"

/* Starts as zeroes, but for the first two. */
struct cgroup_series {
	int most;
	/* No write follows, so nothing can be added up from one to the next. */
	bool is_single;

	/* As of the last write. The list is by rising ID. */
	struct cgroup_list last;
	struct cgroup_row other;
	double aperf, mperf, clock_ratio;
};

/* Takes over the @list. Cycles that the module has not counted are estimated from the clock in @reading. */
void cgroup_series_print(FILE *out, struct cgroup_series *series, struct cgroup_list *list, const struct reading *reading);

#endif
