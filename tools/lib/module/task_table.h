/* SPDX-License-Identifier: MIT */
/* The module's totals for every process or cgroup. Not installed. */
#ifndef CPUCLK_TASK_TABLE_H
#define CPUCLK_TASK_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "system/method.h"

enum task_kind { TASKS_PROCESSES, TASKS_CGROUPS };

/* Of the row "overflow", which has what the module had no room to keep apart. */
#define TASK_NO_ID UINT64_MAX

struct task_row {
	/* A pid, where 0 is the idle tasks; or the inode of a cgroup's folder. */
	uint64_t id;
	/* False, with totals of 0, where they would lack cycles, as those run on an isolated CPU. */
	bool known;
	/* On a large machine a total passes 2^64 within months. */
	__uint128_t aperf, mperf, aperf_estimated, mperf_estimated;
	/* The bytes of a name or a path; NULL for a path that was too long. */
	char *name;
};

/* In the module's order: processes by pid, and a cgroup before those within it. */
struct task_table {
	struct task_row *rows;
	int count;
	char *text;
};

/* Returns 0, or refuse() with an empty table: -ENODATA says that the module has tasks=0. */
int task_table_read(struct task_table *table, enum task_kind kind, struct refusal *refusal);
void task_table_free(struct task_table *table);

#endif
