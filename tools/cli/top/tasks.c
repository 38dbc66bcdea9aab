// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "lib/system/clock.h"
#include "lib/system/scan.h"
#include "tasks.h"

static int compare_ids(const void *left, const void *right)
{
	const struct task_row *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static struct rates rates_of(const struct task_row *new, const struct task_table *last,
			     double seconds, uint64_t mperf_hz)
{
	static const struct task_row nothing;
	const struct task_row *old = bsearch(new, last->rows, last->count, sizeof(*new), compare_ids);
	double aperf, running;

	if (!new->known || (old && !old->known))
		return (struct rates){ .known = false };
	/* Totals fall where a pid was reused, or counting began anew. They then count from 0. */
	if (!old || new->aperf < old->aperf || new->mperf < old->mperf)
		old = &nothing;
	aperf = new->aperf - old->aperf;
	running = (double)(new->mperf - old->mperf) / mperf_hz;
	return (struct rates){
		.known = true,
		.notes = new->aperf_estimated != old->aperf_estimated ||
			 new->mperf_estimated != old->mperf_estimated ? NOTE_ESTIMATED : 0,
		.avg_hz = aperf / seconds,
		.busy = running / seconds,
		.busy_hz = running * NS_PER_S >= MIN_RUNNING_NS ? aperf / running : 0,
	};
}

void tasks_update(struct tasks *tasks, uint64_t mperf_hz)
{
	struct task_table last = tasks->table, *table = &tasks->table;
	uint64_t last_ns = tasks->read_ns;
	struct refusal refusal;

	tasks->read_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	if (task_table_read(table, tasks->kind, &refusal))
		die("%s", refusal.text);
	qsort(table->rows, table->count, sizeof(*table->rows), compare_ids);
	tasks->list = resize_array(tasks->list, table->count, sizeof(*tasks->list));
	for (int i = 0; i < table->count; i++) {
		tasks->list[i] = (struct task){ .row = &table->rows[i] };
		if (last_ns && mperf_hz && tasks->read_ns > last_ns)
			tasks->list[i].rates = rates_of(&table->rows[i], &last,
							(tasks->read_ns - last_ns) / 1e9, mperf_hz);
	}
	task_table_free(&last);
}

static int compare_tasks(const void *left, const void *right, void *order)
{
	const struct task *a = left, *b = right;

	return order_compare(order, &a->rates, &b->rates,
			     strcmp(a->row->name ?: "", b->row->name ?: "") ?:
			     compare_ids(a->row, b->row));
}

void tasks_sort(struct tasks *tasks, const struct order *order)
{
	qsort_r(tasks->list, tasks->table.count, sizeof(*tasks->list), compare_tasks, (void *)order);
}
