// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "groups.h"

void groups_record(struct groups *groups, const struct monitor *monitor)
{
	groups->intervals++;
	groups->mperf_hz = monitor->timebase.mperf_hz;
	for (int i = 0; i < monitor->count; i++) {
		const struct cpu *cpu = monitor->cpus[i];
		struct rates **ring = &groups->history[cpu->number];

		if (!*ring)
			*ring = memset(resize_array(NULL, HISTORY_LENGTH, sizeof(**ring)), 0,
				       HISTORY_LENGTH * sizeof(**ring));
		(*ring)[groups->intervals % HISTORY_LENGTH] = cpu->track.rates;
	}
}

static void name_group(struct group *group, enum grouping grouping, bool with_die)
{
	const struct cpu *cpu = group->members[0];

	if (grouping == BY_CPU)
		sprintf(group->label, "%d", cpu->number);
	else if (grouping == BY_TYPE)
		strcpy(group->label, cpu->topology.core_type);
	else if (cpu->topology.package < 0)
		strcpy(group->label, "unknown");
	else if (grouping == BY_PACKAGE)
		sprintf(group->label, "%d", cpu->topology.package);
	else if (grouping == BY_NODE)
		sprintf(group->label, "%d", cpu->topology.node);
	else if (grouping == BY_DIE)
		sprintf(group->label, "%d/%d", cpu->topology.package, cpu->topology.die);
	else if (with_die)
		sprintf(group->label, "%d/%d/%d", cpu->topology.package, cpu->topology.die,
			cpu->topology.core);
	else
		sprintf(group->label, "%d/%d", cpu->topology.package, cpu->topology.core);
}

/* The members of all groups are one array, in the order of their names. */
static int compare_rows(const void *left, const void *right, void *order)
{
	const struct group *a = left, *b = right;

	return order_compare(order, &a->rates, &b->rates, a->members - b->members);
}

void groups_arrange(struct groups *groups, const struct monitor *monitor,
		    const struct cpu_list *chosen, const struct order *order)
{
	const struct cpu **cpus = resize_array(groups->cpus, monitor->count, sizeof(*cpus));
	bool with_die = has_several_dies(monitor);
	struct group *group;

	groups->cpus = cpus;
	groups->list = resize_array(groups->list, monitor->count, sizeof(*groups->list));
	groups->count = 0;
	groups->cpu_count = 0;
	for (int i = 0; i < monitor->count; i++)
		if (!chosen || chosen->has[monitor->cpus[i]->number])
			cpus[groups->cpu_count++] = monitor->cpus[i];
	grouping_sort(groups->grouping, cpus, groups->cpu_count);
	for (int i = 0; i < groups->cpu_count; i += group->count) {
		group = &groups->list[groups->count++];
		group->members = &cpus[i];
		group->count = grouping_size(groups->grouping, &cpus[i], groups->cpu_count - i);
		group->rates = group_rates(groups, group, 0);
		name_group(group, groups->grouping, with_die);
	}
	qsort_r(groups->list, groups->count, sizeof(*groups->list), compare_rows, (void *)order);
}

struct rates group_rates(const struct groups *groups, const struct group *group, unsigned int age)
{
	unsigned int slot = (groups->intervals - age) % HISTORY_LENGTH;
	struct average average = {};

	for (int i = 0; age < groups->intervals && i < group->count; i++)
		average_add(&average, &groups->history[group->members[i]->number][slot]);
	return average_result(&average);
}

const struct cpu *group_extreme(const struct group *group, int sign)
{
	const struct cpu *extreme = NULL;

	for (int i = 0; i < group->count; i++) {
		const struct cpu *cpu = group->members[i];
		double hz = cpu->track.rates.busy_hz;

		if (hz > 0 && !cpu->track.rates.old_clock &&
		    (!extreme || sign * (hz - extreme->track.rates.busy_hz) > 0))
			extreme = cpu;
	}
	return extreme;
}
