/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics in Prometheus's text format. */
#ifndef CPUCLK_SERIES_H
#define CPUCLK_SERIES_H

#include <stdio.h>

#include "common/snapshot.h"

/* Whether the module could be read. */
void series_print_up(FILE *out, bool up);

/* What any user may read of each CPU, and the machine's rates. */
void series_print_cpus(FILE *out, const struct cpuclk_machine *machine,
		       const struct snapshot *snapshot);

/* The causes of throttling. Returns 0, or refuse(). */
int series_print_limits(FILE *out, const struct snapshot *snapshot, struct refusal *refusal);

/* The cgroups down to this depth, where the root has 0. Returns 0, or refuse(). */
int series_print_cgroups(FILE *out, unsigned int depth, struct refusal *refusal);

#endif
