// SPDX-License-Identifier: GPL-2.0-only
/* Writes the report of "cpuclk run" for people. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/text.h"
#include "run.h"

#define SPREAD_COLUMN 42

static void print_row(FILE *file, const struct series *series, double unit, int decimals,
		      const char *label)
{
	struct summary figure = series_summary(series);
	int width;

	if (!figure.count) {
		fprintf(file, "%16s  %s\n", "not counted", label);
		return;
	}
	width = fprintf(file, "%16.*f  %s%s", decimals, figure.mean / unit, label, quality_text(series->sum));
	if (figure.count > 1)
		fprintf(file, "%*s  +- %5.2f%%  (%.*f to %.*f)  median %.*f", MAX(SPREAD_COLUMN - width, 0), "",
			figure.mean ? 100 * figure.stddev / figure.mean : 0,
			decimals, figure.min / unit, decimals, figure.max / unit,
			decimals, figure.median / unit);
	fputc('\n', file);
}

static void print_clock(FILE *file, const struct series *count, const struct series *estimated,
			const char *label)
{
	print_row(file, count, 1, 0, label);
	if (series_summary(estimated).max)
		print_row(file, estimated, 1, 0, "of them estimated");
}

static void print_source(const struct plan *plan, FILE *file)
{
	char note[PLAN_NOTE_SIZE];

	if (!plan->source->estimates)
		fprintf(file, "Counted by %s, in %s.\n", plan->source->description,
			plan->with_kernel ? "user and kernel mode" : "user mode only");
	else if (plan_has_cycles(plan))
		fprintf(file, "The cycles are an estimate: %s.\n", plan->source->description);
	if (plan->event_count && plan->with_kernel && !plan->events_with_kernel)
		fprintf(file, "The events are of user mode only.\n");
	if (plan_note(plan, note))
		fprintf(file, "Why: %s.\n", note);
}

void report_text(const void *data, FILE *file)
{
	const struct report *report = data;
	const struct series *counts = report->counts;
	const struct plan *plan = report->plan;

	if (plan->source->estimates) {
		print_row(file, &counts[CYCLES], 1, 0, "cycles");
		print_row(file, &report->freq_khz, 1e3, 1, "MHz, less interruptions");
		print_row(file, &report->cpu_ns, 1e9, 6, "seconds of CPU time");
	} else {
		print_clock(file, &counts[CYCLES], &counts[ESTIMATED_CYCLES], "cycles");
		print_clock(file, &counts[REF_CYCLES], &counts[ESTIMATED_REF_CYCLES], "reference cycles");
		print_row(file, &report->freq_khz, 1e3, 1, "MHz while running");
	}
	print_row(file, &report->elapsed_ns, 1e9, 6, "seconds elapsed");
	if (report->ipc.count)
		print_row(file, &report->ipc, 1, 2, "instructions per cycle");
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
