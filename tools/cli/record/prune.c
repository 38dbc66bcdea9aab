// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "history.h"

/* Pruning begins at this share of the limit, and goes on to the second. The rest is for the log. */
#define FULL_SHARE	0.95
#define PRUNED_SHARE	0.92
/* Episodes give way while they have more than this share of the file, and else the finest figures do. */
#define EPISODES_SHARE	0.3
/* Episodes that begin within this time are neighbours. */
#define MERGE_MS	600000
/* Each step takes this share of the rows. */
#define STEP_DIVISOR	32

static void prune_by_age(const struct history_rules *rules)
{
	int64_t now_ms = history_recorded_ms(), oldest_ms = now_ms - rules->keep_ms;

	for (int64_t level = 0; level < LEVELS; level++) {
		int64_t span_ms = level_rules[level].rows * MAX(level_rules[level].step_ms, rules->interval_ms);

		store_do("DELETE FROM samples WHERE level = ? AND recorded_ms <= ?", "ii", level,
			 span_ms ? MAX(now_ms - span_ms, oldest_ms) : oldest_ms);
	}
	store_do("DELETE FROM episodes WHERE recorded_ms <= ?", "i", oldest_ms);
	/* The runs are in the order of their age, so only the first few are looked at. */
	store_do("DELETE FROM runs WHERE id < (SELECT id FROM runs WHERE recorded_ms > ? ORDER BY id LIMIT 1)", "i", oldest_ms);
	store_do("UPDATE runs SET start_ms = max(start_ms, end_ms - recorded_ms + ?) WHERE id = (SELECT min(id) FROM runs)", "i", oldest_ms);
}

static double used_bytes(void)
{
	return (double)(store_do("PRAGMA page_count", "") - store_do("PRAGMA freelist_count", "")) * store_do("PRAGMA page_size", "");
}

/* Merges about so many of the oldest that have not had their turn. False where there are none. */
static bool merge_episodes(int64_t count)
{
	int64_t first_id = store_do("SELECT merged_id FROM pruning", ""), id = first_id;
	static struct episode group, next;

	for (group.id = 0;; id = next.id) {
		next.id = 0;
		for_each_result(row, "SELECT * FROM episodes WHERE id > ? ORDER BY id LIMIT 1", "i", id)
			episode_read(&next, row);
		if (group.id && next.id && llabs(next.start_ms - group.start_ms) < MERGE_MS) {
			episode_merge(&group, &next);
			store_do("DELETE FROM episodes WHERE id = ?", "i", next.id);
			count--;
			continue;
		}
		if (group.id)
			episode_write(&group);
		if (!next.id || --count < 0)
			break;
		workloads_clear(&group.workloads);
		group = next;
		next.workloads.count = 0;
	}
	store_do("UPDATE pruning SET merged_id = ?", "i", id);
	return id > first_id;
}

#define OLDEST_EPISODES "(SELECT * FROM episodes ORDER BY id LIMIT ?1)"

static bool drop_episodes(int64_t count)
{
	int64_t until_ms = store_do("SELECT max(end_ms) FROM " OLDEST_EPISODES, "i", count);

	if (!until_ms)
		return false;
	store_do("UPDATE pruning SET dropped_episodes = dropped_episodes + (SELECT sum(parts) FROM " OLDEST_EPISODES
		 "), dropped_until_ms = max(ifnull(dropped_until_ms, 0), ?2)", "ii", count, until_ms);
	store_do("DELETE FROM episodes WHERE id IN (SELECT id FROM " OLDEST_EPISODES ")", "i", count);
	return true;
}

/* Of the level that has the most rows. A coarser one still covers their time, unless it is the last. */
static bool drop_samples(void)
{
	int64_t level = 0, most = 0, age_ms;

	for_each_result(row, "SELECT level, count(*) FROM samples GROUP BY level ORDER BY 2 DESC, 1 LIMIT 1", "") {
		level = sqlite3_column_int64(row, 0);
		most = sqlite3_column_int64(row, 1);
	}
	if (most < 2)
		return false;
	age_ms = store_do("SELECT recorded_ms FROM samples WHERE level = ? ORDER BY 1 LIMIT 1 OFFSET ?", "ii", level, most / STEP_DIVISOR);
	if (level == LEVELS - 1)
		store_do("UPDATE pruning SET dropped_until_ms = max(ifnull(dropped_until_ms, 0), (SELECT max(end_ms) FROM samples WHERE level = ? AND recorded_ms <= ?))",
			 "ii", level, age_ms);
	store_do("DELETE FROM samples WHERE level = ? AND recorded_ms <= ?", "ii", level, age_ms);
	return true;
}

/* Only a recorder that is started again and again has so many. */
static bool drop_runs(void)
{
	int64_t count = store_do("SELECT count(*) FROM runs", "");

	store_do("DELETE FROM runs WHERE id IN (SELECT id FROM runs ORDER BY id LIMIT ?)", "i", count / 2);
	return count > 1;
}

static bool make_room(int64_t max_bytes)
{
	int64_t count = store_do("SELECT count(*) FROM episodes", "");
	/* With their indexes, and what is lost at the end of each page. */
	int64_t bytes = store_do("SELECT 1.3 * total(300 + length(cpus) + length(workloads)) FROM episodes", "");

	count = count / STEP_DIVISOR + 1;
	if (bytes < EPISODES_SHARE * max_bytes && drop_samples())
		return true;
	return merge_episodes(count) || drop_episodes(count) || drop_samples() || drop_runs();
}

void prune(const struct history_rules *rules)
{
	prune_by_age(rules);
	if (used_bytes() > FULL_SHARE * rules->max_bytes)
		while (used_bytes() > PRUNED_SHARE * rules->max_bytes && make_room(rules->max_bytes))
			continue;
	if (store_do("PRAGMA page_count", "") * store_do("PRAGMA page_size", "") > FULL_SHARE * rules->max_bytes)
		store_do("PRAGMA incremental_vacuum", "");
}
