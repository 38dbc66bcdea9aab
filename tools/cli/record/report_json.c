// SPDX-License-Identifier: GPL-2.0-only
/* A recording for programs: as cpuclk's own JSON, and in the Trace Event Format. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/cli.h"
#include "common/table_writer.h"
#include "common/text.h"
#include "common/when.h"
#include "recording.h"

#define COMPACT		(JSON_SAFE | JSON_COMPACT | JSON_REAL_PRECISION(15))
#define TRACE_CELLS	1000000
#define MAX_LANES	64

/* Unlike text_of_time(), with the colon in the zone that every reader of ISO 8601 takes. */
static struct cell iso_cell(int64_t time_ms)
{
	const char *basic = text_of_time(MAX(time_ms, 0) * (uint64_t)NS_PER_MS);
	int length = strlen(basic) - 2;
	static char text[56];

	snprintf(text, sizeof(text), "%.*s:%s", length, basic, basic + length);
	return cell_text(text);
}

static struct cell cpus_cell(const struct cpu_list *cpus)
{
	json_t *list = json_array();

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (cpus->has[cpu])
			json_array_append_new(list, json_integer(cpu));
	return cell_json(list);
}

#define TIME_COLUMNS(table, span) do { \
	COLUMN(table, iso_cell((span)->start_ms), NULL, "start"); \
	COLUMN(table, cell_number((span)->start_ms / 1e3), NULL, "time", .decimals = 3); \
	COLUMN(table, cell_number(((double)(span)->end_ms - (span)->start_ms) / 1e3), NULL, "seconds", .decimals = 3); \
} while (0)

static void episode_columns(struct table_writer *table, const void *row)
{
	const struct episode *episode = row;

	TIME_COLUMNS(table, episode);
	COLUMN(table, cpus_cell(&episode->cpus), NULL, "cpus");
	COLUMN(table, cell_nonzero(episode->slowness.min_mhz), NULL, "min_mhz");
	COLUMN(table, cell_number(mean_of(episode->slowness.mhz)), NULL, "mean_mhz");
	COLUMN(table, cell_number(mean_of(episode->slowness.expected_mhz)), NULL, "expected_mhz");
	COLUMN(table, cell_number(100 * mean_of(episode->slowness.lost)), NULL, "lost_percent");
	COLUMN(table, cell_number(episode->slowness.cpu_seconds), NULL, "cpu_seconds", .decimals = 3);
	COLUMN(table, cell_number(episode->parts), NULL, "parts");
	COLUMN(table, cell_json(slowness_reasons_json(&episode->slowness)), NULL, "reasons");
	COLUMN(table, cell_text(*episode->slowness.evidence ? episode->slowness.evidence : NULL), NULL, "evidence");
	COLUMN(table, cell_text(*episode->slowness.advice ? episode->slowness.advice : NULL), NULL, "advice");
	COLUMN(table, cell_json(workloads_to_json(&episode->workloads, EPISODE_WORKLOADS)), NULL, "workloads");
}

json_t *episode_json(const struct episode *episode)
{
	struct table_writer table;

	table_init(&table, FORMAT_JSON, episode_columns);
	return table_json_row(&table, episode);
}

static void gap_columns(struct table_writer *table, const void *row)
{
	const struct gap *gap = row;

	TIME_COLUMNS(table, gap);
	COLUMN(table, cell_text(gap->reason), NULL, "reason");
}

json_t *gaps_json(const struct recording *recording)
{
	return table_json_rows(gap_columns, recording->gaps, recording->gap_count, sizeof(*recording->gaps));
}

static void recording_columns(struct table_writer *table, const void *row)
{
	const struct recording *recording = row;

	COLUMN(table, iso_cell(recording->since_ms), NULL, "since");
	COLUMN(table, iso_cell(recording->until_ms), NULL, "until");
	COLUMN(table, cell_number(recording->recorded_ms / 1e3), NULL, "recorded_seconds", .decimals = 3);
	COLUMN(table, cell_text(recording->processor), NULL, "processor");
	COLUMN(table, cell_text(recording->command), NULL, "command");
	COLUMN(table, cell_json(overview_json(recording)), NULL, "overview");
	COLUMN(table, cell_number(recording->merged_parts), NULL, "merged_episodes");
	COLUMN(table, cell_number(recording->dropped_episodes), NULL, "dropped_episodes");
	COLUMN(table, recording->dropped_until_ms ? iso_cell(recording->dropped_until_ms) : UNKNOWN, NULL, "dropped_until");
	COLUMN(table, cell_json(gaps_json(recording)), NULL, "gaps");
}

/* A list that is written an item at a time, as it may be too long to hold. */
struct stream {
	FILE *file;
	bool has_items;
};

static void put_item(struct stream *stream, json_t *item)
{
	fputs(stream->has_items ? ",\n" : "\n", stream->file);
	stream->has_items = true;
	if (item)
		json_dumpf(item, stream->file, COMPACT);
	json_decref(item);
}

static void put_episode(const struct episode *episode, void *stream)
{
	put_item(stream, episode_json(episode));
}

void report_as_json(const struct recording *recording, FILE *file)
{
	json_t *rows = table_json_rows(recording_columns, recording, 1, 0);

	fputc('{', file);
	json_dumpf(json_array_get(rows, 0), file, COMPACT | JSON_EMBED);
	json_decref(rows);
	fputs(",\"episodes\":[", file);
	recording_episodes(recording, INT32_MAX, put_episode, &(struct stream){ .file = file });
	fputs("]}\n", file);
}

struct trace {
	struct stream stream;
	const struct recording *recording;
	/* The slices of one thread must not overlap, so each goes into the first lane that is free. Lane 0 has the gaps. */
	int64_t lane_ends_ms[MAX_LANES];
	int lanes;
	float last[MAX_CPUS][2];
};

static void name_track(struct trace *trace, const char *what, int pid, int tid, const char *name)
{
	put_item(&trace->stream, json_pack("{sssssisis{ss}}", "ph", "M", "name", what, "pid", pid, "tid", tid, "args", "name", name));
}

static void put_slice(struct trace *trace, int lane, int64_t start_ms, int64_t end_ms, json_t *name, json_t *arguments)
{
	put_item(&trace->stream, json_pack("{sssssosisisIsIso}", "ph", "X", "cat", lane ? "episode" : "gap", "name", name, "pid", 1, "tid", lane + 1,
					   "ts", (json_int_t)(start_ms * 1000ULL), "dur", (json_int_t)((end_ms * 1ULL - start_ms) * 1000), "args", arguments));
}

static void trace_episode(const struct episode *episode, void *context)
{
	char *headline = episode_headline(episode);
	struct trace *trace = context;
	enum reason reasons[REASONS];
	int lane = 1;

	while (lane < MIN(trace->lanes, MAX_LANES - 1) && trace->lane_ends_ms[lane] > episode->start_ms)
		lane++;
	if (lane == trace->lanes)
		name_track(trace, "thread_name", 1, ++trace->lanes, "episodes");
	trace->lane_ends_ms[lane] = episode->end_ms;
	slowness_reasons(&episode->slowness, reasons);
	put_slice(trace, lane, episode->start_ms, episode->end_ms, json_sprintf("%s: %s", reason_name(*reasons), headline), episode_json(episode));
	free(headline);
}

/* A counter keeps its value until the next event, and has no way to say that it is unknown. */
static void trace_row(const struct row *row, void *context)
{
	static const char *const forms[] = {
		[MEASURE_MHZ] = "\"CPU %d\",\"args\":{\"MHz\":%.0f}}", [MEASURE_BUSY] = "\"CPU %d busy\",\"args\":{\"percent\":%.0f}}",
	};
	struct trace *trace = context;

	for (int cpu = 0; cpu < row->cpu_count; cpu++) {
		for (enum measure measure = MEASURE_MHZ; measure <= MEASURE_BUSY; measure++) {
			float value = row->values[cpu][measure];

			if (!isfinite(value) || value + 1 == trace->last[cpu][measure] ||
			    !(trace->recording->cpus.all || trace->recording->cpus.has[cpu]))
				continue;
			trace->last[cpu][measure] = value + 1;
			put_item(&trace->stream, NULL);
			fprintf(trace->stream.file, "{\"ph\":\"C\",\"pid\":2,\"tid\":0,\"ts\":%ld000,\"name\":", row->start_ms);
			fprintf(trace->stream.file, forms[measure], cpu, value);
		}
	}
}

void report_as_trace(const struct recording *recording, FILE *file)
{
	static struct trace trace;

	trace = (struct trace){ .stream.file = file, .recording = recording, .lanes = 1 };
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", file);
	name_track(&trace, "process_name", 1, 0, "Slow episodes");
	name_track(&trace, "process_name", 2, 0, "Clocks");
	name_track(&trace, "thread_name", 1, 1, "gaps");
	for (const struct gap *gap = recording->gaps; gap < recording->gaps + recording->gap_count; gap++)
		put_slice(&trace, 0, gap->start_ms, gap->end_ms, json_string("not recorded"), json_pack("{so}", "reason", text_for_json(gap->reason)));
	recording_episodes(recording, INT32_MAX, trace_episode, &trace);
	recording_rows(recording, TRACE_CELLS / recording_cpu_count(recording), trace_row, &trace);
	fputs("]}\n", file);
}
