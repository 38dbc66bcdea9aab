// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "grouping.h"

const char *const grouping_names[GROUPINGS] = { GROUPING_NAMES };

static int compare_groups(const void *left, const void *right, void *grouping)
{
	const struct cpu *a = *(struct cpu *const *)left, *b = *(struct cpu *const *)right;

	switch (*(enum grouping *)grouping) {
	case BY_CPU:
		return a->number - b->number;
	case BY_CORE:
		return compare_cores(a, b);
	case BY_DIE:
		return compare_packages(a, b) ?: a->topology.die - b->topology.die;
	case BY_PACKAGE:
		return compare_packages(a, b);
	case BY_NODE:
		return a->topology.node - b->topology.node;
	default:
		return strcmp(a->topology.core_type, b->topology.core_type);
	}
}

void grouping_sort(enum grouping grouping, const struct cpu **cpus, int count)
{
	qsort_r(cpus, count, sizeof(*cpus), compare_groups, &grouping);
}

int grouping_size(enum grouping grouping, const struct cpu *const *cpus, int count)
{
	int size = 1;

	while (size < count && !compare_groups(cpus, &cpus[size], &grouping))
		size++;
	return size;
}

bool has_several_dies(const struct monitor *monitor)
{
	for (int i = 1; i < monitor->count; i++)
		if (!compare_packages(monitor->cpus[i - 1], monitor->cpus[i]) &&
		    monitor->cpus[i - 1]->topology.die != monitor->cpus[i]->topology.die)
			return true;
	return false;
}
