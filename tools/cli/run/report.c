// SPDX-License-Identifier: GPL-2.0-only
/* Gathers the counts of "cpuclk run" over its repeats, and writes them as text or JSON. */
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "common/cli.h"
#include "common/text.h"
#include "lib/statistics.h"
#include "run.h"

/* Passes whose work differs by more than this share, and by more than a program's start does. */
#define WORK_TOLERANCE	0.1
#define WORK_NOISE_NS	5e6
#define TYPICAL_GHZ	3

static void series_add(struct series *series, double value)
{
	/* The array doubles whenever its length is a power of two. */
	if (!(series->count & (series->count - 1)))
		series->values = resize_array(series->values, 2 * series->count, sizeof(value));
	series->values[series->count++] = value;
}

static struct summary series_summary(const struct series *series)
{
	double *values = resize_array(NULL, series->count, sizeof(*values));
	struct summary summary;
	size_t count = 0;

	for (size_t i = 0; i < series->count; i++)
		if (!isnan(series->values[i]))
			values[count++] = series->values[i];
	summary = summarize(values, count);
	free(values);
	return summary;
}

/* Where the cycles take a hardware counter or are estimated, the CPU time stands in. */
static bool work_is_cycles(const struct plan *plan)
{
	return plan->source != SOURCE_HARDWARE && plan->source != SOURCE_TIMED;
}

void report_add(struct report *report, int pass, const struct measurement *run)
{
	const struct plan *plan = report->plan;

	for_each_item(number, pass ? plan->passes[pass] & ~ALL_CLOCKS : plan->passes[0] | ALL_CLOCKS)
		series_add(&report->counts[number],
			   run->counted & ITEM(number) ? (double)run->counts[number] : NAN);
	series_add(&report->work[pass], !work_is_cycles(plan) ? (double)run->cpu_ns :
					run->counted & ITEM(CYCLES) ? (double)run->counts[CYCLES] : NAN);
	report->missed |= !!run->missed;
	report->reset |= run->reset;
	report->unseen_work |= run->unseen_work;
	if (pass)
		return;
	series_add(&report->freq_khz, run->hz ? run->hz / 1000 : NAN);
	series_add(&report->elapsed_ns, run->elapsed_ns);
	series_add(&report->cpu_ns, run->cpu_ns);
}

/* The first pass that did other work than pass 0, or 0; and its work as a multiple of that. */
static int odd_pass(const struct report *report, double *ratio)
{
	double noise = WORK_NOISE_NS * (work_is_cycles(report->plan) ? TYPICAL_GHZ : 1);
	double first = series_summary(&report->work[0]).median;

	for (int pass = 1; pass < report->plan->pass_count && first; pass++) {
		double work = series_summary(&report->work[pass]).median;

		*ratio = work / first;
		if (work && fabs(work - first) > fmax(WORK_TOLERANCE * fmin(work, first), noise))
			return pass;
	}
	return 0;
}

bool report_lacks_counts(const struct report *report)
{
	const struct series *cycles = &report->counts[CYCLES];

	return report->missed || report->reset || series_summary(cycles).count < cycles->count;
}

static bool is_complete(const struct report *report)
{
	double ratio;

	return !report_lacks_counts(report) && !report->unseen_work && !report->cut_short &&
	       !report->failed && !odd_pass(report, &ratio);
}

void report_warn(const struct report *report)
{
	const struct plan *plan = report->plan;
	double ratio;
	int pass = odd_pass(report, &ratio);

	if (report->missed)
		warnx("some events were off the counters for a part of a run, and those counts are left out, not scaled; stop any other profiler%s",
		      plan->counters.kind_count > 1 ?
		      ", or keep the command on the kind of core that has them, with \"taskset\"" : "");
	else if (report->reset)
		warnx("APERF or MPERF fell or leapt during a run, so its cycles are left out; the cpuclk module counts across such resets");
	else if (report_lacks_counts(report))
		warnx("there are times but no cycles: %s", plan_has_cycles(plan) ?
		      "the clock could not be timed around a run" : plan->choice.why_not[METHOD_TIMED].text);
	if (report->unseen_work)
		warnx("the counts lack a part of the command's CPU time: the kernel counts no set-user-ID or otherwise privileged program; run cpuclk with that privilege, as in \"sudo cpuclk run\"");
	if (report->failed)
		warnx("the command failed in every run, so the counts may not be those of its work");
	if (pass)
		warnx("pass %d took %.2f times the %s of pass 1, so their events do not belong together; make the command do the same work each time, or name fewer events",
		      pass + 1, ratio, work_is_cycles(plan) ? "cycles" : "CPU time");
}

static int pass_of(const struct plan *plan, int event)
{
	int pass = 0;

	while (!(plan->passes[pass] & ITEM(plan->event_counter[event])))
		pass++;
	return pass + 1;
}

static void print_row(FILE *file, const struct series *series, double unit, int decimals,
		      const char *label)
{
	struct summary figure = series_summary(series);

	if (!figure.count) {
		fprintf(file, "%16s  %s\n", "not counted", label);
		return;
	}
	fprintf(file, "%16.*f  %-*s", decimals, figure.mean / unit, figure.count > 1 ? 24 : 0, label);
	if (figure.count > 1)
		fprintf(file, "  +- %5.2f%%  (%.*f to %.*f)",
			figure.mean ? 100 * figure.stddev / figure.mean : 0,
			decimals, figure.min / unit, decimals, figure.max / unit);
	fputc('\n', file);
}

static void print_clock(FILE *file, const struct series *count, const struct series *estimated,
			const char *label)
{
	print_row(file, count, 1, 0, label);
	if (series_summary(estimated).max)
		print_row(file, estimated, 1, 0, "of them estimated");
}

static const struct {
	const char *key, *text;
} sources[] = {
	[SOURCE_MODULE_EVENTS] = { "module", "the cpuclk module" },
	[SOURCE_HARDWARE] = { "hardware", "the hardware's cycle events" },
	[SOURCE_MSR] = { "msr", "APERF and MPERF, through perf" },
	[SOURCE_TIMED] = { "timed" },
};

static void print_source(const struct plan *plan, FILE *file)
{
	char note[PLAN_NOTE_SIZE];

	if (plan->source != SOURCE_TIMED)
		fprintf(file, "Counted by %s, in %s.\n", sources[plan->source].text,
			plan->with_kernel ? "user and kernel mode" : "user mode only");
	else if (plan_has_cycles(plan))
		fprintf(file, "The cycles are an estimate: CPU time%s, times the clock before and after.\n",
			plan->pid ? " without the children's" : "");
	if (plan->event_count && plan->with_kernel && !plan->events_with_kernel)
		fprintf(file, "The events are of user mode only.\n");
	if (plan_note(plan, note))
		fprintf(file, "Why: %s.\n", note);
}

void report_text(const struct report *report, FILE *file)
{
	const struct series *counts = report->counts;
	const struct plan *plan = report->plan;

	if (plan->source == SOURCE_TIMED) {
		print_row(file, &counts[CYCLES], 1, 0, "cycles (estimated)");
		print_row(file, &report->freq_khz, 1e3, 1, "MHz around the run");
		print_row(file, &report->cpu_ns, 1e9, 6, "seconds of CPU time");
	} else {
		print_clock(file, &counts[CYCLES], &counts[ESTIMATED_CYCLES], "cycles");
		print_clock(file, &counts[REF_CYCLES], &counts[ESTIMATED_REF_CYCLES], "reference cycles");
		print_row(file, &report->freq_khz, 1e3, 1, "MHz while running");
	}
	print_row(file, &report->elapsed_ns, 1e9, 6, "seconds elapsed");
	for (int event = 0; event < plan->event_count; event++) {
		char *name = text_for_terminal(report->event_names[event]);

		print_row(file, &counts[plan->event_counter[event]], 1, 0, name);
		free(name);
	}
	if (report->elapsed_ns.count > 1)
		fprintf(file, "Means of %zu repeats, +- one standard deviation.\n",
			report->elapsed_ns.count);
	if (plan->pid && !*report->cpu_ns.values)
		fprintf(file, "The process did not run in this time.\n");
	print_source(plan, file);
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
					       "source", sources[plan->source].key,
					       "includes_kernel", plan->with_kernel,
					       "note", plan_note(plan, note),
					       "complete", is_complete(report),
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
