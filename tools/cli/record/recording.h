/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the part of a recording that a report is about. */
#ifndef CPUCLK_RECORDING_H
#define CPUCLK_RECORDING_H

#include <stdio.h>

#include "history.h"

struct gap {
	int64_t start_ms, end_ms;
	const char *reason;
};

struct recording {
	/* The caller sets these. A time that is not given is the least or the most there is; then it becomes the recording's. */
	int64_t since_ms, until_ms;
	struct cpu_list cpus;
	const char *cgroup;

	int64_t recorded_ms;	/* within that time */
	struct gap *gaps;
	int gap_count;
	char *processor, *command;
	/* What the size limit has done within that time. */
	int64_t dropped_episodes, dropped_until_ms, merged_episodes, merged_parts;
	int episode_count;
	/* The score of each, from the worst down. */
	double *scores;
};

void recording_read(struct recording *recording);

/* In the order of time: the worst @most of the episodes that are asked for. */
void recording_episodes(const struct recording *recording, int most, void (*take)(const struct episode *episode, void *context),
			void *context);

/* A row of "samples". Its values are by the CPU's number. */
struct row {
	int64_t start_ms, end_ms;
	const char *method, *workloads;
	double share;	/* of the row that lies within these times */
	int cpu_count;
	float (*values)[MEASURES];
};

/* From the oldest on, in as much detail as gives about @most rows of each level. */
void recording_rows(const struct recording *recording, int most, void (*take)(const struct row *row, void *context), void *context);
/* The most CPUs that a row has. */
int recording_cpu_count(const struct recording *recording);

/* Whether it is the cgroup that is asked for, or lies below that. */
bool recording_wants(const struct recording *recording, const char *name);

void report_as_text(const struct recording *recording, FILE *file);
void report_as_json(const struct recording *recording, FILE *file);
void report_as_html(const struct recording *recording, FILE *file);
void report_as_trace(const struct recording *recording, FILE *file);

/* In report_text.c, for the others too: the whole time, in words and figures; and a new string for an episode. */
json_t *overview_json(const struct recording *recording);
char *episode_headline(const struct episode *episode);
/* In report_json.c. */
json_t *episode_json(const struct episode *episode);
json_t *gaps_json(const struct recording *recording);

#endif
