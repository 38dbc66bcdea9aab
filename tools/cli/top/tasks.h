/* SPDX-License-Identifier: GPL-2.0-only */
/* What each process or cgroup did in the last interval. It knows nothing of terminals. */
#ifndef CPUCLK_TASKS_H
#define CPUCLK_TASKS_H

#include "lib/module/task_table.h"
#include "order.h"

struct task {
	const struct task_row *row;
	/* The busy share is of one CPU, so it can be over 1. */
	struct rates rates;
};

/* Starts as zeroes, but for the kind. */
struct tasks {
	enum task_kind kind;
	/* The latest totals, by id. */
	struct task_table table;
	uint64_t read_ns;
	/* One for each row of the table. */
	struct task *list;
};

/* Reads the totals, and dies where it cannot. The first reading gives no rates. */
void tasks_update(struct tasks *tasks, uint64_t mperf_hz);

void tasks_sort(struct tasks *tasks, const struct order *order);

#endif
