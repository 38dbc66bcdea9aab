/* SPDX-License-Identifier: GPL-2.0-only */
/* Which CPUs belong together, for --group. */
#ifndef CPUCLK_GROUPING_H
#define CPUCLK_GROUPING_H

#include "monitor.h"

enum grouping { BY_CPU, BY_CORE, BY_PACKAGE, BY_TYPE, BY_DIE, BY_NODE, GROUPINGS };

#define GROUPING_NAMES "cpu", "core", "package", "type", "die", "node"
extern const char *const grouping_names[GROUPINGS];

/* Puts the members of each group side by side. */
void grouping_sort(enum grouping grouping, const struct cpu **cpus, int count);

/* Of sorted CPUs, at least one: how many are in the group of the first. */
int grouping_size(enum grouping grouping, const struct cpu *const *cpus, int count);

/* Whether any package has. Each die may number its cores from 0, and must then be named too. */
bool has_several_dies(const struct monitor *monitor);

#endif
