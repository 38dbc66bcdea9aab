// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cli.h"
#include "recording.h"

#define IN_TIME "end_ms > ?1 AND start_ms < ?2"

static char *copy_of(const char *text)
{
	return text ? format_text("%s", text) : NULL;
}

static void add_gap(struct recording *recording, int64_t start_ms, int64_t end_ms, const char *reason)
{
	start_ms = MAX(start_ms, recording->since_ms);
	end_ms = MIN(end_ms, recording->until_ms);
	if (start_ms >= end_ms)
		return;
	recording->gaps = resize_array(recording->gaps, recording->gap_count + 1, sizeof(*recording->gaps));
	recording->gaps[recording->gap_count++] = (struct gap){ start_ms, end_ms, copy_of(reason ?: "") };
	recording->recorded_ms -= end_ms - start_ms;
}

/* After the clock has stepped back, two runs have the same times. */
static void read_runs(struct recording *recording)
{
	int64_t covered_ms = INT64_MIN;
	char *boot_id = NULL;

	recording->recorded_ms = recording->until_ms - recording->since_ms;
	for_each_result(run, "SELECT start_ms, end_ms, began, boot_id, processor, command FROM runs ORDER BY start_ms", "") {
		int64_t start_ms = sqlite3_column_int64(run, 0), end_ms = sqlite3_column_int64(run, 1);
		const char *began = column_text(run, 2) ?: "";

		if (!strcmp(began, "start"))
			began = strcmp(boot_id ?: "", column_text(run, 3) ?: "") ? "reboot" : "stopped";
		add_gap(recording, covered_ms, start_ms, covered_ms == INT64_MIN ? "before" : began);
		covered_ms = MAX(covered_ms, end_ms);
		free(boot_id);
		boot_id = copy_of(column_text(run, 3));
		if (end_ms > recording->since_ms && start_ms < recording->until_ms) {
			free(recording->processor);
			free(recording->command);
			recording->processor = copy_of(column_text(run, 4));
			recording->command = copy_of(column_text(run, 5));
		}
	}
	free(boot_id);
	add_gap(recording, covered_ms, INT64_MAX, "after");
}

bool recording_wants(const struct recording *recording, const char *name)
{
	size_t length = strlen(recording->cgroup ?: "");

	return !recording->cgroup || (!strncmp(name, recording->cgroup, length) && (!name[length] || name[length] == '/'));
}

static bool is_wanted(const struct recording *recording, const struct episode *episode)
{
	bool has_cpu = recording->cpus.all, has_cgroup = !recording->cgroup;

	for (int cpu = 0; cpu < MAX_CPUS && !has_cpu; cpu++)
		has_cpu = episode->cpus.has[cpu] && recording->cpus.has[cpu];
	for (int i = 0; i < episode->workloads.count; i++)
		has_cgroup |= recording_wants(recording, episode->workloads.items[i].name);
	return has_cpu && has_cgroup;
}

/* The CPU time that was lost. */
static double score_of(const struct episode *episode)
{
	return episode->slowness.cpu_seconds * fmax(mean_of(episode->slowness.lost), SLOW_LOSS);
}

void recording_episodes(const struct recording *recording, int most, void (*take)(const struct episode *episode, void *context),
			void *context)
{
	double least = most < recording->episode_count ? recording->scores[most - 1] : -INFINITY;
	static struct episode episode;
	int ties = most;

	for (int i = 0; i < MIN(most, recording->episode_count); i++)
		ties -= recording->scores[i] > least;
	for_each_result(row, "SELECT * FROM episodes WHERE id IN (SELECT id FROM episodes WHERE " IN_TIME ") ORDER BY start_ms, id", "ii",
			recording->since_ms, recording->until_ms) {
		episode_read(&episode, row);
		if (is_wanted(recording, &episode) && (score_of(&episode) > least || (score_of(&episode) == least && ties-- > 0)))
			take(&episode, context);
	}
}

static void count_episode(const struct episode *episode, void *context)
{
	struct recording *recording = context;

	recording->scores = resize_array(recording->scores, recording->episode_count + 1, sizeof(*recording->scores));
	recording->scores[recording->episode_count++] = score_of(episode);
	recording->merged_episodes += episode->parts > 1;
	recording->merged_parts += episode->parts > 1 ? episode->parts : 0;
}

static int worst_first(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a < b) - (a > b);
}

void recording_read(struct recording *recording)
{
	if (recording->since_ms == INT64_MIN)
		recording->since_ms = MIN(store_do("SELECT min(start_ms) FROM (SELECT start_ms FROM runs UNION ALL SELECT min(end_ms) - 1 FROM episodes)", ""),
					  recording->until_ms);
	if (recording->until_ms == INT64_MAX)
		recording->until_ms = MAX(store_do("SELECT max(end_ms) FROM runs", ""), recording->since_ms);
	read_runs(recording);
	for_each_result(row, "SELECT dropped_episodes, dropped_until_ms FROM pruning WHERE dropped_until_ms > ?", "i", recording->since_ms) {
		recording->dropped_episodes = sqlite3_column_int64(row, 0);
		recording->dropped_until_ms = sqlite3_column_int64(row, 1);
	}
	recording_episodes(recording, INT32_MAX, count_episode, recording);
	if (recording->episode_count)
		qsort(recording->scores, recording->episode_count, sizeof(*recording->scores), worst_first);
}

int recording_cpu_count(const struct recording *recording)
{
	int64_t count = store_do("SELECT max(cpu_count) FROM samples WHERE level = ?3 AND " IN_TIME, "iii",
				 recording->since_ms, recording->until_ms, (int64_t)LEVELS - 1) ?:
			store_do("SELECT cpu_count FROM samples ORDER BY id DESC LIMIT 1", "");

	return MIN(MAX(count, 1), MAX_CPUS);
}

/* The lists are as history.c writes them, and there are millions of numbers in them. */
static void read_list(const char *text, struct row *row, enum measure measure)
{
	for (int cpu = 0; cpu < row->cpu_count; cpu++) {
		float number = text && *text && text[1] >= '0' && text[1] <= '9' ? 0 : NAN;

		if (text && *text)
			for (text++; *text && *text != ','; text++)
				number = *text >= '0' && *text <= '9' ? 10 * number + (*text - '0') : number;
		row->values[cpu][measure] = number;
	}
}

/* Those that begin before @before_ms of the recorded time, where a finer level takes over. */
static void take_level(const struct recording *recording, int64_t level, int64_t before_ms,
		       void (*take)(const struct row *row, void *context), void *context)
{
	static float values[MAX_CPUS][MEASURES];

	for_each_result(result, "SELECT start_ms, end_ms, recorded_ms, cpu_count, method, workloads, mhz, busy, lost, lost_time, limits FROM samples INDEXED BY samples_by_time WHERE level = ?3 AND "
			IN_TIME " ORDER BY end_ms", "iii", recording->since_ms, recording->until_ms, level) {
		int64_t excess_ms = MAX(sqlite3_column_int64(result, 2) - before_ms, 0);
		struct row row = {
			.start_ms = MAX(sqlite3_column_int64(result, 0), recording->since_ms),
			.end_ms = MIN(sqlite3_column_int64(result, 1) - excess_ms, recording->until_ms),
			.cpu_count = MIN(MAX(sqlite3_column_int64(result, 3), 0), MAX_CPUS),
			.values = values,
		};

		if (row.start_ms >= row.end_ms)
			continue;
		row.share = (double)(row.end_ms - row.start_ms) / (sqlite3_column_int64(result, 1) - sqlite3_column_int64(result, 0));
		row.method = column_text(result, 4);
		row.workloads = column_text(result, 5);
		for (enum measure measure = 0; measure < MEASURES; measure++)
			read_list(column_text(result, 6 + measure), &row, measure);
		take(&row, context);
	}
}

void recording_rows(const struct recording *recording, int most, void (*take)(const struct row *row, void *context), void *context)
{
	int64_t before_ms[LEVELS + 1] = { INT64_MAX }, first = 0;

	for (int64_t level = 0; level < LEVELS - 1; level++)
		if (store_do("SELECT count(*) FROM samples WHERE level = ?3 AND " IN_TIME, "iii", recording->since_ms, recording->until_ms, level) > most)
			first = level + 1;
	for (int64_t level = 0; level < LEVELS; level++) {
		before_ms[level + 1] = before_ms[level];
		for_each_result(row, "SELECT recorded_ms - (end_ms - start_ms) FROM samples WHERE level = ?1 AND ?1 >= ?2 ORDER BY recorded_ms LIMIT 1",
				"ii", level, first)
			before_ms[level + 1] = MIN(before_ms[level], sqlite3_column_int64(row, 0));
	}
	for (int64_t level = LEVELS - 1; level >= first; level--)
		take_level(recording, level, before_ms[level], take, context);
}
