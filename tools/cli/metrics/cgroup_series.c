// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "cgroup_series.h"
#include "common/cli.h"
#include "series.h"

/* A cgroup is ranked by the work of its last few writes, and keeps its series until another does twice as much. */
#define FADING		0.75
#define LISTED_FACTOR	2

static struct cell if_named(const char *text)
{
	return cell_text(*text ? text : NULL);
}

#define CYCLES(row, member) ((row)->counts.known ? cell_wide(&(row)->counts.member) : UNKNOWN)

static void cgroup_columns(struct table_writer *table, const void *data)
{
	const struct cgroup_row *row = data;

	LABEL(table, cell_text(row->counts.name), "cgroup");
	LABEL(table, if_named(row->owner.pod_uid), "pod_uid");
	LABEL(table, if_named(row->owner.container_id), "container_id");
	LABEL(table, if_named(row->owner.slurm_job), "slurm_job");
	LABEL(table, if_named(row->members), "members");
	METRIC(table, CYCLES(row, aperf), "cgroup_aperf_cycles_total", "Core clock cycles of the cgroup and its descendants.");
	METRIC(table, CYCLES(row, mperf), "cgroup_mperf_cycles_total", "Reference cycles over the same running time.");
	METRIC(table, CYCLES(row, aperf_estimated), "cgroup_aperf_estimated_cycles_total",
	       "Those of the core clock cycles that were estimated: across resets, or all where the module does not count them.");
	METRIC(table, CYCLES(row, mperf_estimated), "cgroup_mperf_estimated_cycles_total", "Those of the reference cycles that were estimated.");
	METRIC(table, cell_number(row->usage.used), "cgroup_cpu_seconds_total",
	       "CPU time of the cgroup and its descendants, by the kernel's accounts.", .decimals = 6);
	METRIC(table, cell_nonzero(row->usage.throttled), "cgroup_throttled_seconds_total",
	       "Time that its quota has taken from it, once there is any.", .decimals = 6);
}

static int by_id(const void *left, const void *right)
{
	const struct cgroup_row *a = left, *b = right;

	return (a->counts.id > b->counts.id) - (a->counts.id < b->counts.id);
}

static int by_rank(const void *left, const void *right)
{
	const struct cgroup_row *a = *(struct cgroup_row *const *)left, *b = *(struct cgroup_row *const *)right;

	return ((a->rank < b->rank) - (a->rank > b->rank)) ?: (b->is_listed - a->is_listed) ?: (a->depth - b->depth) ?: by_id(a, b);
}

/* A cgroup that is new has run nothing before, and neither has one whose module was loaded again. */
static struct cgroup_row row_before(const struct cgroup_series *series, const struct cgroup_row *row)
{
	const struct cgroup_row *old = series->last.count ? bsearch(row, series->last.rows, series->last.count, sizeof(*row), by_id) : NULL;
	struct cgroup_row before = old ? *old : (struct cgroup_row){};

	if (series->last.is_by_module && row->counts.aperf < before.counts.aperf)
		before.counts = (struct task_row){};
	return before;
}

/* The machine's mean clock since the last write. Where that is not known, as after a reset, the one before serves. */
static void learn_clock(struct cgroup_series *series, const struct reading *reading)
{
	double aperf = 0, mperf = 0;

	for_each_reading(cpu, reading) {
		aperf += cpu->sample.aperf;
		mperf += cpu->sample.mperf;
	}
	if (!reading->method)
		series->clock_ratio = 0;
	else if (aperf > series->aperf && mperf > series->mperf)
		series->clock_ratio = (aperf - series->aperf) / (mperf - series->mperf);
	series->aperf = aperf;
	series->mperf = mperf;
}

static void estimate_cycles(const struct cgroup_series *series, struct cgroup_row *row, const struct cgroup_row *before, double mperf_hz)
{
	double mperf = series->last.count ? fmax(row->usage.used - before->usage.used, 0) * mperf_hz : 0;
	struct task_row *counts = &row->counts;

	counts->known = series->clock_ratio && !series->is_single;
	counts->aperf_estimated = counts->aperf = before->counts.aperf + (__uint128_t)(mperf * series->clock_ratio);
	counts->mperf_estimated = counts->mperf = before->counts.mperf + (__uint128_t)(counts->known ? mperf : 0);
}

/* No cgroup ranks above its parent, so those above a listed one are listed too. */
static void choose(const struct cgroup_series *series, struct cgroup_list *list, double mperf_hz)
{
	struct cgroup_row **sorted = resize_array(NULL, list->count + 1, sizeof(*sorted));
	int parents = 0;

	for (struct cgroup_row *row = list->rows; row < list->rows + list->count; row++) {
		struct cgroup_row before = row_before(series, row);
		double work = row->usage.used - before.usage.used;

		if (!list->is_by_module)
			estimate_cycles(series, row, &before, mperf_hz);
		if (isnan(work) && row->counts.known)
			work = ((double)row->counts.mperf - before.counts.mperf) / (mperf_hz ?: 1);
		/* What a cgroup has run before the first write only orders that one. */
		row->recent_work = FADING * before.recent_work + fmax(work, 0) * (series->last.count ? 1 : 1e-12);
		row->is_listed = before.is_listed;
		row->has_owner = before.has_owner;
		row->owner = before.owner;
		row->rank = row->depth ? row->recent_work * (row->is_listed ? LISTED_FACTOR : 1) : INFINITY;
		while (parents && sorted[parents - 1]->depth >= row->depth)
			parents--;
		row->rank = fmin(row->rank, parents ? sorted[parents - 1]->rank : INFINITY);
		sorted[parents++] = row;
	}
	for (int i = 0; i < list->count; i++)
		sorted[i] = &list->rows[i];
	qsort(sorted, list->count, sizeof(*sorted), by_rank);
	for (int i = 0; i < list->count; i++)
		sorted[i]->is_listed = i < series->most;
	free(sorted);
}

#define GAIN(member) (row->counts.member - (before.counts.member <= row->counts.member ? before.counts.member : row->counts.member))

/* It only ever gains, whichever cgroups come and go. A single write has just their sum, and labels it by their IDs. */
static void add_to_other(struct cgroup_series *series, const struct cgroup_row *row, uint64_t *hash)
{
	struct cgroup_row before = series->last.count || series->is_single ? row_before(series, row) : *row, *other = &series->other;

	other->counts.name = "other";
	other->counts.known |= row->counts.known;
	other->counts.aperf += GAIN(aperf);
	other->counts.mperf += GAIN(mperf);
	other->counts.aperf_estimated += GAIN(aperf_estimated);
	other->counts.mperf_estimated += GAIN(mperf_estimated);
	if (!isnan(row->usage.used - before.usage.used))
		other->usage.used = fmax(other->usage.used, 0) + fmax(row->usage.used - before.usage.used, 0);
	*hash = (*hash ^ (2 * row->counts.id + row->counts.known)) * 0x100000001b3;
}

void cgroup_series_print(FILE *out, struct cgroup_series *series, struct cgroup_list *list, const struct reading *reading)
{
	struct cgroup_row *shown = resize_array(NULL, list->count + 1, sizeof(*shown)), *end = shown;
	const struct cgroup_row *summed = NULL;
	uint64_t hash = 0;

	/* Counts and estimates do not go on from each other. */
	if (!series->last.count || list->is_by_module != series->last.is_by_module) {
		cgroup_list_free(&series->last);
		series->other = (struct cgroup_row){ .usage = { NAN, NAN } };
	}
	learn_clock(series, reading);
	choose(series, list, reading->mperf_hz);
	for (struct cgroup_row *row = list->rows; row < list->rows + list->count; row++) {
		if (summed && row->depth > summed->depth)
			continue;
		summed = row->is_listed ? NULL : row;
		if (summed) {
			add_to_other(series, row, &hash);
			continue;
		}
		row->owner = row->has_owner ? row->owner : owner_of(row->counts.name);
		row->has_owner = true;
		*end++ = *row;
	}
	if (series->is_single)
		snprintf(series->other.members, sizeof(series->other.members), "%016llx", (unsigned long long)hash);
	if (series->other.counts.name)
		*end++ = series->other;
	table_print_metrics(out, cgroup_columns, shown, end - shown, sizeof(*shown));
	free(shown);
	cgroup_list_free(&series->last);
	series->last = *list;
	if (list->count)
		qsort(list->rows, list->count, sizeof(*list->rows), by_id);
}
