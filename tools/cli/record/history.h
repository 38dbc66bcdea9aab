/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes each CPU's figures at several levels of detail, and the runs in which they were taken. */
#ifndef CPUCLK_RECORD_HISTORY_H
#define CPUCLK_RECORD_HISTORY_H

#include "episode.h"

#define LEVELS 5

/* How long a row of each level is at least, and how many of them are kept; 0 is as many as the time holds. */
extern const struct level_rule {
	int64_t step_ms, rows;
} level_rules[LEVELS];

/* The columns of "samples" that have a number for each CPU. All but the first and the last are percentages. */
enum measure { MEASURE_MHZ, MEASURE_BUSY, MEASURE_LOST, MEASURE_LOST_TIME, MEASURE_LIMITS, MEASURES };

/* The time since the last one. */
struct sample {
	int64_t end_ms;
	const char *method;
	/* By the CPU's number. NAN is unknown. */
	int cpu_count;
	float (*values)[MEASURES];
	const struct workloads *workloads;
};

/* Stays the same for one recorder. */
struct history_rules {
	int64_t interval_ms, keep_ms, max_bytes;
	const char *boot_id, *processor, *command;
};

/* Goes on from what the store holds. @rules must last. */
void history_open(const struct history_rules *rules);

/* Ends any earlier run. @began says why a new one begins. */
void history_begin_run(int64_t start_ms, const char *began);
void history_add(const struct sample *sample);
/* Writes the run, and the rows that are not full yet: all of them, or those that are due. */
void history_write(bool all);

/* How long the file has been recorded into, in all. No step of the clock changes that, so age is measured by it. */
int64_t history_recorded_ms(void);

/* In prune.c: deletes what is too old, and then what the size limit has no room for. No episode in the file may still last. */
void prune(const struct history_rules *rules);

#endif
