// SPDX-License-Identifier: GPL-2.0-only
/* Gathers the counts of "cpuclk run" over its repeats, and writes them as text or JSON. */
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "run.h"
#include "text.h"

/* Welford's method: a sum of squares would lose a small spread beside a large mean. */
static void spread_add(struct spread *spread, long double value)
{
	long double step = value - spread->mean;

	spread->min = spread->count ? fminl(spread->min, value) : value;
	spread->max = fmaxl(spread->max, value);
	spread->mean += step / ++spread->count;
	spread->squares += step * (value - spread->mean);
}

static long double spread_stddev(const struct spread *spread)
{
	return spread->count > 1 ? sqrtl(spread->squares / (spread->count - 1)) : 0;
}

/*
 * The kernel takes the events away from a set-user-ID program, and does not say so. Some time
 * is always unseen, before the exec and after the exit: hence the wide margins.
 */
static bool is_mostly_unseen(uint64_t seen_ns, uint64_t cpu_ns)
{
	return cpu_ns > 25 * seen_ns || cpu_ns > 2 * seen_ns + 5000000;
}

static void add_clock(struct report *report, const struct outcome *outcome)
{
	const struct tally *cycles = &outcome->tallies[CYCLES], *ref = &outcome->tallies[REF_CYCLES];
	const struct plan *plan = report->plan;

	spread_add(&report->elapsed_ns, outcome->elapsed_ns);
	report->unseen_work |= is_mostly_unseen(cycles->running_ns + cycles->missed_ns, outcome->cpu_ns);
	if (cycles->missed_ns || ref->missed_ns)
		return;
	if (ref->count && plan->ref_hz)
		spread_add(&report->freq_khz, plan->ref_hz / 1000 * cycles->count / ref->count);
	else if (plan->with_kernel && cycles->running_ns)	/* that time includes the kernel's */
		spread_add(&report->freq_khz, 1e6 * cycles->count / cycles->running_ns);
}

void report_add(struct report *report, int pass, const struct outcome *outcome)
{
	for_each_item(number, report->plan->passes[pass]) {
		if (outcome->tallies[number].missed_ns)
			report->missed |= ITEM(number);
		else
			spread_add(&report->counts[number], outcome->tallies[number].count);
	}
	if (pass == 0)
		add_clock(report, outcome);
}

void report_warn(const struct report *report)
{
	if (report->missed)
		warnx("some events were off the counters for a part of a run, and those counts are left out, not scaled; stop any other profiler%s",
		      report->plan->counters.kind_count > 1 ?
		      ", or keep the command on the kind of core that has them, with \"taskset\"" : "");
	if (report->unseen_work)
		warnx("the counts lack most of the command's CPU time: the kernel counts no set-user-ID or otherwise privileged program; run cpuclk with that privilege, as in \"sudo cpuclk run\"");
}

static int pass_of(const struct plan *plan, int event)
{
	int pass = 0;

	while (!(plan->passes[pass] & ITEM(plan->event_counter[event])))
		pass++;
	return pass + 1;
}

static void print_row(FILE *file, const struct spread *spread, long double unit, int decimals,
		      const char *label)
{
	if (!spread->count) {
		fprintf(file, "%16s  %s\n", "not counted", label);
		return;
	}
	fprintf(file, "%16.*Lf  %-*s", decimals, spread->mean / unit, spread->count > 1 ? 24 : 0, label);
	if (spread->count > 1)
		fprintf(file, "  +- %5.2Lf%%  (%.*Lf to %.*Lf)",
			spread->mean ? 100 * spread_stddev(spread) / spread->mean : 0,
			decimals, spread->min / unit, decimals, spread->max / unit);
	fputc('\n', file);
}

void report_text(const struct report *report, FILE *file)
{
	const struct spread *counts = report->counts;
	const struct plan *plan = report->plan;

	print_row(file, &counts[CYCLES], 1, 0, "cycles");
	if (counts[ESTIMATED_CYCLES].max)
		print_row(file, &counts[ESTIMATED_CYCLES], 1, 0, "of them estimated");
	print_row(file, &counts[REF_CYCLES], 1, 0, "reference cycles");
	if (counts[ESTIMATED_REF_CYCLES].max)
		print_row(file, &counts[ESTIMATED_REF_CYCLES], 1, 0, "of them estimated");
	print_row(file, &report->freq_khz, 1e3, 1, "MHz while running");
	print_row(file, &report->elapsed_ns, 1e9, 6, "seconds elapsed");
	for (int event = 0; event < plan->event_count; event++) {
		char *name = text_for_terminal(plan->event_names[event]);

		print_row(file, &counts[plan->event_counter[event]], 1, 0, name);
		free(name);
	}
	if (report->elapsed_ns.count > 1)
		fprintf(file, "Means of %" PRIu64 " repeats, +- one standard deviation.\n",
			report->elapsed_ns.count);
	if (counts[CYCLES].count && !counts[CYCLES].max && report->pid)
		fprintf(file, "The process did not run in this time.\n");
	fprintf(file, "Counted by %s, in %s.\n",
		plan->module ? "the cpuclk module" : "the hardware's cycle events",
		plan->with_kernel ? "user and kernel mode" : "user mode only");
	if (*plan->note)
		fprintf(file, "Why: %s.\n", plan->note);
}

static json_t *json_mean(const struct spread *spread)
{
	return spread->count ? json_integer(llroundl(spread->mean)) : json_null();
}

static json_t *json_spread(const struct spread *spread)
{
	if (!spread->count)
		return json_null();
	return json_pack("{sIsIso}", "min", llroundl(spread->min), "max", llroundl(spread->max),
			 "stddev", spread->count > 1 ? json_real(spread_stddev(spread)) : json_null());
}

static json_t *json_events(const struct report *report)
{
	const struct plan *plan = report->plan;
	json_t *events = json_array();

	for (int event = 0; event < plan->event_count; event++) {
		const struct spread *count = &report->counts[plan->event_counter[event]];

		json_array_append_new(events, json_pack("{sososiso}",
							"name", text_for_json(plan->event_names[event]),
							"count", json_mean(count),
							"pass", pass_of(plan, event),
							"spread", json_spread(count)));
	}
	return events;
}

void report_json(const struct report *report, FILE *file)
{
	static const struct spread nothing = { .count = 1 };
	const struct spread *counts = report->counts;
	const struct plan *plan = report->plan;
	const struct {
		const char *key;
		const struct spread *spread;
	} figures[] = {
		{ "cycles", &counts[CYCLES] },
		{ "estimated_cycles", plan->module ? &counts[ESTIMATED_CYCLES] : &nothing },
		{ "ref_cycles", &counts[REF_CYCLES] },
		{ "estimated_ref_cycles", plan->module ? &counts[ESTIMATED_REF_CYCLES] : &nothing },
		{ "freq_khz", &report->freq_khz },
		{ "elapsed_ns", &report->elapsed_ns },
	};
	json_t *root = json_object(), *spreads = json_object();
	json_t *command = report->command ? json_array() : json_null();

	for (char **word = report->command; word && *word; word++)
		json_array_append_new(command, text_for_json(*word));
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		json_object_set_new(root, figures[i].key, json_mean(figures[i].spread));
		json_object_set_new(spreads, figures[i].key, json_spread(figures[i].spread));
	}
	json_object_update_new(root, json_pack("{sssbss?sbsososIsisoso}",
					       "source", plan->module ? "module" : "hardware",
					       "includes_kernel", plan->with_kernel,
					       "note", *plan->note ? plan->note : NULL,
					       "complete", !report->missed && !report->unseen_work &&
							   !report->cut_short,
					       "command", command,
					       "pid", report->pid ? json_integer(report->pid) : json_null(),
					       "repeats", (json_int_t)report->elapsed_ns.count,
					       "passes", plan->pass_count,
					       "events", json_events(report),
					       "spread", spreads));
	json_dumpf(root, file, JSON_SAFE | JSON_REAL_PRECISION(15));
	fputc('\n', file);
	json_decref(root);
}
