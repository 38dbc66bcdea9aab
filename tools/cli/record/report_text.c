// SPDX-License-Identifier: GPL-2.0-only
/* A recording in words: when, which CPUs, how slow, why, and whose work it hit. */
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/text.h"
#include "common/when.h"
#include "recording.h"
#include "run/quality.h"

#define MOST_EPISODES	20
#define MOST_GAPS	10
#define MOST_WORKLOADS	3
#define MOST_ROWS	400
/* A share of the busy time that is worth a sentence. */
#define NOTABLE		0.05

struct totals {
	const struct recording *recording;
	struct mean mhz, busy;
	/* In milliseconds of a CPU: all work, that without a clock, and that with a clock that nothing says is right. */
	double work, unmeasured, unrated, sampled;
	struct workloads workloads;
};

static void add_row(const struct row *row, void *context)
{
	struct totals *totals = context;
	const struct cpu_list *cpus = &totals->recording->cpus;
	struct workloads list = {};

	for (int cpu = 0; cpu < row->cpu_count; cpu++) {
		const float *values = row->values[cpu];
		double work = (row->end_ms - row->start_ms) * fmax(values[MEASURE_BUSY], 0) / 100;

		if (!cpus->all && !cpus->has[cpu])
			continue;
		mean_add(&totals->busy, values[MEASURE_BUSY], row->end_ms - row->start_ms);
		mean_add(&totals->mhz, values[MEASURE_MHZ], work);
		totals->work += work;
		totals->unmeasured += isnan(values[MEASURE_MHZ]) ? work : 0;
		totals->unrated += !isnan(values[MEASURE_MHZ]) && isnan(values[MEASURE_LOST]) && values[MEASURE_BUSY] > 50 ? work : 0;
		totals->sampled += row->method && !strcmp(row->method, "cpufreq") ? work : 0;
	}
	workloads_add_text(&list, row->workloads);
	for (struct workload *item = list.items; item < list.items + list.count; item++) {
		item->cpu_seconds *= row->share;
		item->cycles *= row->share;
		item->estimated_cycles = row->share < 1 ? item->cycles : item->estimated_cycles;
		if (recording_wants(totals->recording, item->name))
			workloads_add(&totals->workloads, item);
	}
	workloads_clear(&list);
}

static int longest_first(const void *left, const void *right)
{
	const struct workload *a = left, *b = right;

	return (a->cpu_seconds < b->cpu_seconds) - (a->cpu_seconds > b->cpu_seconds);
}

/* The few largest, and any that was asked for. */
static void print_workloads(FILE *file, const char *label, const struct workloads *list, bool hit, const struct recording *recording)
{
	struct workloads sorted = *list;
	int count = 0;

	qsort(sorted.items, sorted.count, sizeof(*sorted.items), longest_first);
	for (const struct workload *item = sorted.items; item < sorted.items + sorted.count; item++) {
		struct count cycles = { .value = item->cycles, .estimated = item->estimated_cycles, .flags = CPUCLK_ESTIMATED };
		bool is_asked = recording->cgroup && recording_wants(recording, item->name);

		if (item->hit != hit || (count >= MOST_WORKLOADS * (1 + hit) && !is_asked))
			continue;
		fprintf(file, "%-*s%s, %.2f s of CPU time", (int)strlen(label), count++ ? "" : label, text_if_printable(item->name), item->cpu_seconds);
		if (isfinite(item->cycles))
			fprintf(file, ", %.*f %s cycles%s", item->cycles < 1e9 ? 0 : 1, item->cycles / (item->cycles < 1e9 ? 1e6 : 1e9),
				item->cycles < 1e9 ? "million" : "billion", quality_text(cycles));
		fputc('\n', file);
	}
}

/* That no episode was found says only as much as was measured. */
static void print_doubts(const struct totals *totals, FILE *file)
{
	const struct recording *recording = totals->recording;

	if (isnan(mean_of(totals->mhz)))
		fputs("The clock was not measured, so only lost time could be seen. That takes the module or the right to use perf, and counters that most guests lack.\n", file);
	else if (totals->unmeasured > NOTABLE * totals->work)
		fprintf(file, "The clock was not measured for %.0f%% of the work.\n", 100 * totals->unmeasured / totals->work);
	if (totals->unrated > NOTABLE * totals->work)
		fprintf(file, "For %.0f%% of the work, nothing said what clock to expect.\n", 100 * totals->unrated / totals->work);
	if (totals->sampled > NOTABLE * totals->work)
		fputs("The clocks are estimates from cpufreq's samples, which can miss a fault.\n", file);
	if (recording->merged_episodes)
		fprintf(file, "To stay within its size limit, the recorder has merged %ld episodes into %ld.\n",
			recording->merged_parts, recording->merged_episodes);
	if (recording->dropped_until_ms)
		fprintf(file, "To stay within its size limit, the recorder has dropped the oldest history, with %ld episodes, up to %s.\n",
			recording->dropped_episodes, text_of_when(recording->dropped_until_ms));
}

static void summarize_into(struct totals *totals, FILE *file)
{
	const struct recording *recording = totals->recording;
	int count = recording->episode_count;

	if (!recording->recorded_ms && !count) {
		int64_t first_ms = store_do("SELECT min(start_ms) FROM runs", ""), last_ms = store_do("SELECT max(end_ms) FROM runs", "");

		fprintf(file, first_ms ? "Nothing was recorded in that time. The recording goes from %s to %s.\n" : "Nothing has been recorded yet.\n",
			text_of_when(first_ms), text_of_when(last_ms));
		return;
	}
	recording_rows(recording, MOST_ROWS, add_row, totals);
	fprintf(file, count ? "%d slow episode%s" : "No slow episode was seen", count, count > 1 ? "s" : "");
	if (!recording->cpus.all)
		fprintf(file, " on %s", name_of_cpus(&recording->cpus));
	if (recording->cgroup)
		fprintf(file, " while %s was among the largest workloads", *recording->cgroup ? text_if_printable(recording->cgroup) : "/");
	fprintf(file, " from %s to %s", text_of_when(recording->since_ms), text_of_when(recording->until_ms));
	fprintf(file, recording->gap_count ? ", of which %s were recorded.\n" : ".\n", text_of_span(recording->recorded_ms));
	if (totals->busy.weight)
		fprintf(file, totals->mhz.weight ? "The CPUs were %.0f%% busy, at %.0f MHz on average.\n" : "The CPUs were %.0f%% busy.\n",
			mean_of(totals->busy), mean_of(totals->mhz));
	print_doubts(totals, file);
}

static json_t *json_whole(double number)
{
	return fabs(number) < 1e15 ? json_count(number) : json_null();
}

json_t *overview_json(const struct recording *recording)
{
	struct totals totals = { .recording = recording };
	struct memory_file file;
	json_t *overview;
	char *words;

	summarize_into(&totals, memory_open(&file));
	words = memory_close(&file);
	overview = json_pack("{sosososososo}", "summary", text_for_json(words), "busy_percent", json_whole(mean_of(totals.busy)),
			     "mean_mhz", json_whole(mean_of(totals.mhz)),
			     "unmeasured_percent", json_whole(totals.mhz.weight ? 100 * totals.unmeasured / totals.work : 100),
			     "estimated", json_boolean(totals.sampled), "workloads", workloads_to_json(&totals.workloads, EPISODE_WORKLOADS));
	free(words);
	workloads_clear(&totals.workloads);
	return overview;
}

char *episode_headline(const struct episode *episode)
{
	const struct slowness *slow = &episode->slowness;
	bool has_cpus = memchr(episode->cpus.has, true, MAX_CPUS);
	char lost[32] = "speed", clock[96] = "", *end = clock;

	if (slow->lost.weight)
		sprintf(lost, "%.0f%% of the speed", fmin(fmax(100 * mean_of(slow->lost), 0), 100));
	if (slow->mhz.weight && mean_of(slow->mhz) < 1e6 && !(mean_of(slow->expected_mhz) >= 1e6)) {
		end += sprintf(end, ", at %.0f MHz", mean_of(slow->mhz));
		if (slow->min_mhz && slow->min_mhz < 0.95 * mean_of(slow->mhz))
			end += sprintf(end, " (down to %.0f)", slow->min_mhz);
		if (mean_of(slow->expected_mhz) > 1.03 * mean_of(slow->mhz))
			sprintf(end, " in place of %.0f", mean_of(slow->expected_mhz));
	}
	return format_text("%s lost %s%s", has_cpus ? name_of_cpus(&episode->cpus) : "a cgroup", lost, clock);
}

struct listing {
	const struct recording *recording;
	FILE *file;
};

static void print_episode(const struct episode *episode, void *context)
{
	const struct listing *listing = context;
	const struct slowness *slow = &episode->slowness;
	char *headline = episode_headline(episode);
	enum reason reasons[REASONS];
	FILE *file = listing->file;

	fprintf(file, "\n%s, ", text_of_when(episode->start_ms));
	if (episode->parts > 1)
		fprintf(file, "%ld times within", episode->parts);
	fprintf(file, "%s %s: %s.\n  Why:           ", episode->parts > 1 ? "" : "for", text_of_span(episode->end_ms - episode->start_ms), headline);
	for (int i = 0, count = slowness_reasons(slow, reasons); i < count; i++)
		fprintf(file, "%s%s", i ? ", " : "", reason_name(reasons[i]));
	fprintf(file, *slow->evidence ? ": %s\n" : "\n", text_if_printable(slow->evidence));
	print_workloads(file, "  Hit:           ", &episode->workloads, true, listing->recording);
	print_workloads(file, "  Ran meanwhile: ", &episode->workloads, false, listing->recording);
	if (*slow->advice)
		fprintf(file, "  Next:          %s\n", text_if_printable(slow->advice));
	free(headline);
}

static const char *words_for_gap(const char *reason)
{
	static const char *const words[][2] = {
		{ "before", "before the recording" }, { "after", "after the recording" }, { "stopped", "the recorder was not running" },
		{ "reboot", "a reboot" }, { "suspend", "a suspend" }, { "clock_step", "the time of day was set" },
		{ "hotplug", "CPUs came or went" }, { "module", "the module was loaded or unloaded" },
		{ "stall", "the recorder was held up" }, { "write_error", "the file could not be written" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcmp(reason, words[i][0]))
			return words[i][1];
	return printable(reason);
}

void report_as_text(const struct recording *recording, FILE *file)
{
	struct totals totals = { .recording = recording };

	summarize_into(&totals, file);
	if (recording->episode_count > MOST_EPISODES)
		fprintf(file, "These are the worst %d. For the others, narrow the time, or use --json or --html.\n", MOST_EPISODES);
	recording_episodes(recording, MOST_EPISODES, print_episode, &(struct listing){ recording, file });
	if (totals.workloads.count)
		fputs("\nThe largest workloads of the whole time, on any CPU:\n", file);
	print_workloads(file, "  ", &totals.workloads, false, &(struct recording){});
	workloads_clear(&totals.workloads);
	if (!recording->recorded_ms || !recording->gap_count)
		return;
	fputs("\nNot recorded:\n", file);
	for (const struct gap *gap = recording->gaps; gap < recording->gaps + recording->gap_count; gap++) {
		if (gap - recording->gaps == MOST_GAPS) {
			fprintf(file, "  and %d more gaps\n", recording->gap_count - MOST_GAPS);
			break;
		}
		fprintf(file, "  %s, for %s: %s\n", text_of_when(gap->start_ms), text_of_span(gap->end_ms - gap->start_ms), words_for_gap(gap->reason));
	}
}
