// SPDX-License-Identifier: GPL-2.0-only
/* Writes the report of "cpuclk run" as one line of JSON. */
#include <math.h>

#include "common/cli.h"
#include "common/text.h"
#include "run.h"

static const char *const source_keys[] = {
	[SOURCE_MODULE_EVENTS] = "module",
	[SOURCE_HARDWARE] = "hardware",
	[SOURCE_MSR] = "msr",
	[SOURCE_TIMED] = "timed",
};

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
	return json_pack("{sIsIso}", "min", llround(figure.min), "max", llround(figure.max),
			 "stddev", figure.count > 1 ? json_real(figure.stddev) : json_null());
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

void report_json(const struct report *report, FILE *file)
{
	const struct series *counts = report->counts;
	const struct plan *plan = report->plan;
	const struct {
		const char *key;
		const struct series *series;
	} figures[] = {
		{ "cycles", &counts[CYCLES] },
		{ "estimated_cycles", &counts[ESTIMATED_CYCLES] },
		{ "ref_cycles", &counts[REF_CYCLES] },
		{ "estimated_ref_cycles", &counts[ESTIMATED_REF_CYCLES] },
		{ "freq_khz", &report->freq_khz },
		{ "elapsed_ns", &report->elapsed_ns },
		{ "cpu_ns", &report->cpu_ns },
	};
	char note[PLAN_NOTE_SIZE];
	json_t *root = json_object(), *spreads = json_object();
	json_t *command = report->command ? json_array() : json_null();

	for (char **word = report->command; word && *word; word++)
		json_array_append_new(command, text_for_json(*word));
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		json_object_set_new(root, figures[i].key, json_mean(figures[i].series));
		json_object_set_new(spreads, figures[i].key, json_spread(figures[i].series));
	}
	json_object_update_new(root, json_pack("{sssssbss?sbsososIsisoso}",
					       "method", method_names[plan->choice.method],
					       "source", source_keys[plan->source],
					       "includes_kernel", plan->with_kernel,
					       "note", plan_note(plan, note),
					       "complete", report_is_complete(report),
					       "command", command,
					       "pid", plan->pid ? json_integer(plan->pid) : json_null(),
					       "repeats", (json_int_t)report->elapsed_ns.count,
					       "passes", plan->pass_count,
					       "events", json_events(report),
					       "spread", spreads));
	json_dumpf(root, file, JSON_SAFE | JSON_REAL_PRECISION(15));
	fputc('\n', file);
	json_decref(root);
}
