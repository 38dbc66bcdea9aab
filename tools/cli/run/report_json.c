// SPDX-License-Identifier: GPL-2.0-only
/* Writes the report of "cpuclk run" as one line of JSON. */
#include <math.h>

#include "common/text.h"
#include "run.h"

static int pass_of(const struct plan *plan, int event)
{
	int pass = 0;

	while (!(plan->passes[pass] & ITEM(plan->event_counter[event])))
		pass++;
	return pass + 1;
}

static json_t *json_mean(const struct series *series)
{
	struct summary figure = series_summary(series);

	return figure.count ? json_integer(llround(figure.mean)) : json_null();
}

static json_t *json_spread(const struct series *series)
{
	struct summary figure = series_summary(series);

	if (!figure.count)
		return json_null();
	return json_pack("{sIsIsosI}", "min", llround(figure.min), "max", llround(figure.max),
			 "stddev", figure.count > 1 ? json_real(figure.stddev) : json_null(),
			 "median", llround(figure.median));
}

static json_t *json_events(const struct report *report)
{
	const struct plan *plan = report->plan;
	json_t *events = json_array();

	for (int event = 0; event < plan->event_count; event++) {
		const struct series *count = &report->counts[plan->event_counter[event]];

		json_array_append_new(events, json_pack("{sososiso}",
							"name", text_for_json(report->event_names[event]),
							"count", json_mean(count),
							"pass", pass_of(plan, event),
							"spread", json_spread(count)));
	}
	return events;
}

struct figure {
	const char *key;
	const struct series *series;
};

static json_t *json_ratio(double value)
{
	return isnan(value) ? json_null() : json_real(round(value * 1e4) / 1e4);
}

/* A series is short where the reruns ended between two passes. */
static double value_in(const struct series *series, size_t repeat)
{
	return repeat < series->count ? series->values[repeat] : NAN;
}

static json_t *json_run(const struct report *report, const struct figure *figures, size_t repeat)
{
	const struct plan *plan = report->plan;
	json_t *run = json_object(), *events = json_array();

	for (const struct figure *figure = figures; figure->key; figure++)
		json_object_set_new(run, figure->key, json_count(value_in(figure->series, repeat)));
	for (int event = 0; event < plan->event_count; event++)
		json_array_append_new(events, json_count(value_in(&report->counts[plan->event_counter[event]],
								  repeat)));
	json_object_set_new(run, "instructions_per_cycle", json_ratio(value_in(&report->ipc, repeat)));
	json_object_set_new(run, "events", events);
	return run;
}

static void dump(json_t *value, FILE *file, size_t flags)
{
	json_dumpf(value, file, JSON_SAFE | JSON_REAL_PRECISION(15) | flags);
	json_decref(value);
}

static json_t *json_summary(const struct report *report, const struct figure *figures)
{
	struct summary cycles = series_summary(&report->counts[CYCLES]), ipc = series_summary(&report->ipc);
	json_t *root = json_object(), *spreads = json_object();
	json_t *command = report->command ? json_array() : json_null();
	const struct plan *plan = report->plan;
	char note[PLAN_NOTE_SIZE];

	for (char **word = report->command; word && *word; word++)
		json_array_append_new(command, text_for_json(*word));
	for (const struct figure *figure = figures; figure->key; figure++) {
		json_object_set_new(root, figure->key, json_mean(figure->series));
		json_object_set_new(spreads, figure->key, json_spread(figure->series));
	}
	json_object_update_new(root, json_pack("{sososssbss?}",
					       "median_cycles", json_count(cycles.count ? cycles.median : NAN),
					       "instructions_per_cycle", json_ratio(ipc.count ? ipc.mean : NAN),
					       "source", plan->source->key,
					       "includes_kernel", plan->with_kernel,
					       "note", plan_note(plan, note)));
	quality_json(root, report_quality(report));
	json_object_update_new(root, json_pack("{sososIsisisosbso}",
					       "command", command,
					       "pid", plan->pid ? json_integer(plan->pid) : json_null(),
					       "repeats", (json_int_t)report->elapsed_ns.count,
					       "warmups", report->warmups,
					       "passes", plan->pass_count,
					       "events", json_events(report),
					       "events_include_kernel", plan->events_with_kernel,
					       "spread", spreads));
	return root;
}

void report_json(const void *data, FILE *file)
{
	const struct report *report = data;
	const struct figure figures[] = {
		{ "cycles", &report->counts[CYCLES] },
		{ "estimated_cycles", &report->counts[ESTIMATED_CYCLES] },
		{ "ref_cycles", &report->counts[REF_CYCLES] },
		{ "estimated_ref_cycles", &report->counts[ESTIMATED_REF_CYCLES] },
		{ "freq_khz", &report->freq_khz },
		{ "elapsed_ns", &report->elapsed_ns },
		{ "cpu_ns", &report->cpu_ns },
		{ "instructions", &report->instructions },
		{ NULL },
	};

	/* The runs are written one at a time: as objects, a million would take a gigabyte. */
	fputc('{', file);
	dump(json_summary(report, figures), file, JSON_EMBED);
	fputs(", \"runs\": [", file);
	for (size_t repeat = 0; repeat < report->elapsed_ns.count; repeat++) {
		fputs(repeat ? ", " : "", file);
		dump(json_run(report, figures, repeat), file, 0);
	}
	fputs("]}\n", file);
}
