// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"
#include "episode.h"

enum { ID, START, END, RECORDED, CPUS, CPU_SECONDS, PARTS, MIN_MHZ, MEAN_MHZ, EXPECTED, LOST, REASON_LIST, EVIDENCE, ADVICE, WORKLOADS };

static void add_mean(struct mean *mean, struct mean more)
{
	mean_add(mean, mean_of(more), more.weight);
}

void slowness_add(struct slowness *sum, const struct slowness *more)
{
	sum->cpu_seconds += more->cpu_seconds;
	add_mean(&sum->mhz, more->mhz);
	add_mean(&sum->expected_mhz, more->expected_mhz);
	add_mean(&sum->lost, more->lost);
	add_mean(&sum->busy, more->busy);
	sum->min_mhz = MIN(sum->min_mhz ?: more->min_mhz, more->min_mhz ?: sum->min_mhz);
	for (int i = 0; i < REASONS; i++)
		sum->reasons[i] += more->reasons[i];
	if (more->evidence_share > sum->evidence_share) {
		strcpy(sum->evidence, more->evidence);
		strcpy(sum->advice, more->advice);
		sum->evidence_share = more->evidence_share;
	}
}

/* Not every cause is looked for at every moment, so "unknown" stands only where none was ever found. */
int slowness_reasons(const struct slowness *slowness, enum reason reasons[REASONS])
{
	int count = 0;

	for (enum reason reason = 0; reason < REASON_UNKNOWN; reason++) {
		int at = count;

		if (!slowness->reasons[reason])
			continue;
		for (count++; at && slowness->reasons[reasons[at - 1]] < slowness->reasons[reason]; at--)
			reasons[at] = reasons[at - 1];
		reasons[at] = reason;
	}
	if (!count)
		reasons[count++] = REASON_UNKNOWN;
	return count;
}

json_t *slowness_reasons_json(const struct slowness *slowness)
{
	enum reason reasons[REASONS];
	json_t *names = json_array();

	for (int i = 0, count = slowness_reasons(slowness, reasons); i < count; i++)
		json_array_append_new(names, json_string(reason_name(reasons[i])));
	return names;
}

void episode_merge(struct episode *episode, const struct episode *more)
{
	episode->start_ms = MIN(episode->start_ms, more->start_ms);
	episode->end_ms = MAX(episode->end_ms, more->end_ms);
	episode->recorded_ms = MAX(episode->recorded_ms, more->recorded_ms);
	episode->parts += more->parts;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		episode->cpus.has[cpu] |= more->cpus.has[cpu];
	slowness_add(&episode->slowness, &more->slowness);
	workloads_add_all(&episode->workloads, &more->workloads);
}

void episode_write(const struct episode *episode)
{
	const struct slowness *slow = &episode->slowness;
	json_t *reasons = slowness_reasons_json(slow);

	store_do("INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?, ?, round(?, 3), ?, round(?), round(?), round(?), round(?, 1), ?, ?, ?, ?)",
		 "iiiitdiddddTttT", episode->id, episode->start_ms, episode->end_ms, episode->recorded_ms,
		 text_of_cpus(&episode->cpus), slow->cpu_seconds, episode->parts, slow->min_mhz ?: NAN, mean_of(slow->mhz),
		 mean_of(slow->expected_mhz), 100 * mean_of(slow->lost), json_dumps(reasons, JSON_COMPACT),
		 *slow->evidence ? slow->evidence : NULL, *slow->advice ? slow->advice : NULL,
		 workloads_to_text(&episode->workloads, EPISODE_WORKLOADS));
	json_decref(reasons);
}

void episode_read(struct episode *episode, sqlite3_stmt *row)
{
	const char *reasons = column_text(row, REASON_LIST) ?: "";
	double weight = fmax(column_number(row, CPU_SECONDS), 1e-3);
	struct slowness *slow = &episode->slowness;

	workloads_clear(&episode->workloads);
	episode->id = sqlite3_column_int64(row, ID);
	episode->start_ms = sqlite3_column_int64(row, START);
	episode->end_ms = sqlite3_column_int64(row, END);
	episode->recorded_ms = sqlite3_column_int64(row, RECORDED);
	episode->parts = sqlite3_column_int64(row, PARTS);
	if (scan_cpus(column_text(row, CPUS) ?: "", &episode->cpus))
		episode->cpus = (struct cpu_list){};
	*slow = (struct slowness){ .cpu_seconds = weight, .min_mhz = fmax(column_number(row, MIN_MHZ), 0) };
	mean_add(&slow->mhz, column_number(row, MEAN_MHZ), weight);
	mean_add(&slow->expected_mhz, column_number(row, EXPECTED), weight);
	mean_add(&slow->lost, column_number(row, LOST) / 100, weight);
	/* Only their order is kept. */
	for (enum reason reason = 0; reason < REASONS; reason++) {
		const char *at = strstr(reasons, reason_name(reason));

		slow->reasons[reason] = at ? weight / (1 + at - reasons) : 0;
	}
	snprintf(slow->evidence, sizeof(slow->evidence), "%s", column_text(row, EVIDENCE) ?: "");
	snprintf(slow->advice, sizeof(slow->advice), "%s", column_text(row, ADVICE) ?: "");
	slow->evidence_share = fmax(slow->lost.sum, 1e-9);
	workloads_add_text(&episode->workloads, column_text(row, WORKLOADS));
}
