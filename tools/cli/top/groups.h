/* SPDX-License-Identifier: GPL-2.0-only */
/* What top shows: the recent past of each CPU, in groups. It knows nothing of terminals. */
#ifndef CPUCLK_GROUPS_H
#define CPUCLK_GROUPS_H

#include "common/grouping.h"
#include "order.h"

#define HISTORY_LENGTH 64

struct group {
	char label[40];
	const struct cpu **members;
	int count;
	/* Of the last interval. */
	struct rates rates;
};

/* Starts as zeroes. */
struct groups {
	enum grouping grouping;
	struct group *list;
	int count;
	/* Every CPU that is shown, group by group. */
	const struct cpu **cpus;
	int cpu_count;
	/* A ring for each CPU's number. */
	struct rates *history[MAX_CPUS];
	uint64_t intervals, mperf_hz;
};

/* Adds the interval that the monitor has just ended. */
void groups_record(struct groups *groups, const struct monitor *monitor);

/* Sorts the chosen CPUs, or with NULL all, into groups, and those into @order. */
void groups_arrange(struct groups *groups, const struct monitor *monitor,
		    const struct cpu_list *chosen, const struct order *order);

/* The group's average so many intervals ago, from 0 to HISTORY_LENGTH - 1. */
struct rates group_rates(const struct groups *groups, const struct group *group, unsigned int age);

/* The member with the lowest (-1) or highest (1) clock, or NULL where none has a new one. */
const struct cpu *group_extreme(const struct group *group, int sign);

#endif
