// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cli.h"
#include "history.h"

#define SAMPLE_WORKLOADS 8
/* A row that is not full is written anew after this share of its length, so a crash costs little of it. */
#define REWRITE_DIVISOR	10

const struct level_rule level_rules[LEVELS] = {
	{ 0, 7200 }, { 10000, 8640 }, { 60000, 4320 }, { 600000, 0 }, { 3600000, 0 },
};

/* The row that a level is filling. */
static struct level {
	int64_t id, start_ms, written_ms;
	const char *method;
	int cpu_count;
	struct mean (*means)[MEASURES];
	struct workloads workloads;
} levels[LEVELS];

static const struct history_rules *rules;
static struct {
	int64_t id, start_ms, end_ms;
	const char *began;
} run;
static int64_t recorded_ms, last_row_id;

void history_open(const struct history_rules *new_rules)
{
	rules = new_rules;
	run = (typeof(run)){ .id = store_do("SELECT max(id) FROM runs", "") };
	recorded_ms = store_do("SELECT max(recorded_ms) FROM runs", "");
	last_row_id = store_do("SELECT max(id) FROM samples", "");
}

int64_t history_recorded_ms(void)
{
	return recorded_ms;
}

/* A new JSON list, or NULL where nothing is known. printf() would take most of the recorder's time. */
static char *list_of(const struct level *level, enum measure measure)
{
	char *text = resize_array(NULL, level->cpu_count + 1, sizeof("99999")), *end = text;
	bool known = false;

	for (int cpu = 0; cpu < level->cpu_count; cpu++) {
		struct mean mean = level->means[cpu][measure];
		int number = !mean.weight ? 0 : fmin(fmax(measure == MEASURE_LIMITS ? mean.sum : mean_of(mean), 0) + 0.5, 99999);

		known |= mean.weight > 0;
		*end++ = cpu ? ',' : '[';
		end = mean.weight ? end : stpcpy(end, "null");
		for (int unit = 10000; mean.weight && unit; unit /= 10)
			if (number >= unit || unit == 1)
				*end++ = '0' + number / unit % 10;
	}
	strcpy(end, "]");
	if (known)
		return text;
	free(text);
	return NULL;
}

static void write_row(struct level *level)
{
	if (!level->id || level->written_ms == run.end_ms)
		return;
	level->written_ms = run.end_ms;
	store_do("INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "iiiiiitTTTTTT", level->id,
		 (int64_t)(level - levels), level->start_ms, run.end_ms, recorded_ms, (int64_t)level->cpu_count, level->method,
		 list_of(level, MEASURE_MHZ), list_of(level, MEASURE_BUSY), list_of(level, MEASURE_LOST),
		 list_of(level, MEASURE_LOST_TIME), list_of(level, MEASURE_LIMITS),
		 workloads_to_text(&level->workloads, SAMPLE_WORKLOADS));
}

static int64_t step_of(const struct level *level)
{
	return MAX(level_rules[level - levels].step_ms, rules->interval_ms);
}

void history_write(bool all)
{
	if (run.end_ms == run.start_ms)
		return;
	for (struct level *level = levels; level < levels + LEVELS; level++)
		if (all || level == levels || run.end_ms - level->written_ms >= step_of(level) / REWRITE_DIVISOR)
			write_row(level);
	store_do("INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE SET end_ms = ?3, recorded_ms = ?4",
		 "iiiitttt", run.id, run.start_ms, run.end_ms, recorded_ms, run.began, rules->boot_id, rules->processor, rules->command);
}

void history_begin_run(int64_t start_ms, const char *began)
{
	for (struct level *level = levels; level < levels + LEVELS; level++)
		level->id = 0;
	run = (typeof(run)){ run.id + 1, start_ms, start_ms, began };
}

static void begin_row(struct level *level, int64_t start_ms, int cpu_count)
{
	workloads_clear(&level->workloads);
	*level = (struct level){
		.id = ++last_row_id, .start_ms = start_ms, .written_ms = start_ms, .cpu_count = cpu_count,
		.means = resize_array(level->means, cpu_count, sizeof(*level->means)),
	};
	memset(level->means, 0, cpu_count * sizeof(*level->means));
}

/* A clock counts for as long as the CPU ran at it. The limits are all that were seen. */
static void add_cpu(struct mean *means, const float *values, double length_ms)
{
	struct mean *limits = &means[MEASURE_LIMITS];

	mean_add(&means[MEASURE_MHZ], values[MEASURE_MHZ], length_ms * (values[MEASURE_BUSY] > 0 ? values[MEASURE_BUSY] : 1e-3));
	for (enum measure measure = MEASURE_BUSY; measure < MEASURE_LIMITS; measure++)
		mean_add(&means[measure], values[measure], length_ms);
	if (!isnan(values[MEASURE_LIMITS]))
		*limits = (struct mean){ (int)limits->sum | (int)values[MEASURE_LIMITS], 1 };
}

void history_add(const struct sample *sample)
{
	int64_t start_ms = run.end_ms, length_ms = sample->end_ms - start_ms;

	if (length_ms <= 0)
		return;
	run.end_ms = sample->end_ms;
	recorded_ms += length_ms;
	for (struct level *level = levels; level < levels + LEVELS; level++) {
		if (!level->id)
			begin_row(level, start_ms, sample->cpu_count);
		level->method = sample->method ?: level->method;
		for (int cpu = 0; cpu < MIN(level->cpu_count, sample->cpu_count); cpu++)
			add_cpu(level->means[cpu], sample->values[cpu], length_ms);
		workloads_add_all(&level->workloads, sample->workloads);
		if (run.end_ms - level->start_ms + length_ms / 2 >= step_of(level)) {
			write_row(level);
			level->id = 0;
		}
	}
}
