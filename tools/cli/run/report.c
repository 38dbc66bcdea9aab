// SPDX-License-Identifier: GPL-2.0-only
/* Gathers the counts of "cpuclk run" over its repeats, and says what they lack. */
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "common/cli.h"
#include "run.h"

/* Passes whose work differs by more than this share, and by more than a program's start does. */
#define WORK_TOLERANCE	0.1
#define WORK_NOISE_NS	5e6
#define TYPICAL_GHZ	3

static void series_add(struct series *series, struct count count)
{
	/* The array doubles whenever its length is a power of two. */
	if (!(series->count & (series->count - 1)))
		series->values = resize_array(series->values, 2 * series->count, sizeof(*series->values));
	series->values[series->count++] = count.value;
	if (count_is_known(count)) {
		series->sum = count_sum(series->sum, count);
		series->known++;
	}
}

static void series_add_value(struct series *series, double value)
{
	series_add(series, (struct count){ .value = value });
}

struct summary series_summary(const struct series *series)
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
	return !plan->source->takes_counters && !plan->source->estimates;
}

void report_add(struct report *report, int pass, const struct outcome *run)
{
	const struct plan *plan = report->plan;
	const struct count *counts = run->counts;

	for_each_item(number, plan->passes[pass] & ~ALL_CLOCKS)
		series_add(&report->counts[number], counts[number]);
	series_add_value(&report->work[pass], work_is_cycles(plan) ? counts[CYCLES].value : run->result.cpu_ns);
	report->flags |= run->result.flags;
	if (pass)
		return;
	report->failure = run->failure ?: report->failure;
	for (int clock = CYCLES; clock <= REF_CYCLES; clock++) {
		series_add(&report->counts[clock], counts[clock]);
		series_add_value(&report->counts[ESTIMATED_CYCLES + clock],
				 count_is_known(counts[clock]) ? counts[clock].estimated : NAN);
	}
	series_add_value(&report->freq_khz, run->result.freq_khz && !run->failure ? (double)run->result.freq_khz : NAN);
	series_add_value(&report->elapsed_ns, run->result.elapsed_ns);
	series_add_value(&report->cpu_ns, run->result.cpu_ns);
	if (plan->ipc_instructions) {
		series_add(&report->instructions, counts[plan->ipc_instructions]);
		series_add(&report->ipc, count_ratio(counts[plan->ipc_instructions], counts[plan->ipc_cycles]));
	}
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

/* Whether one of the named events lacks a count in all runs, or else in any. */
static bool an_event_is_missing(const struct report *report, bool in_all)
{
	for (int event = 0; event < report->plan->event_count; event++) {
		const struct series *series = &report->counts[report->plan->event_counter[event]];

		if (series->known < series->count && (!in_all || !series->known))
			return true;
	}
	return false;
}

bool report_lacks_counts(const struct report *report)
{
	return !report->counts[CYCLES].known || an_event_is_missing(report, true);
}

struct count report_quality(const struct report *report)
{
	struct count quality = report->counts[CYCLES].sum;
	double ratio;

	quality.method = report->plan->choice.method;
	quality.flags |= report->flags & CPUCLK_INCOMPLETE;
	if (report->failure || an_event_is_missing(report, false) || report->cut_short || report->failed ||
	    odd_pass(report, &ratio))
		quality.flags |= CPUCLK_INCOMPLETE;
	return quality;
}

void report_warn(const struct report *report)
{
	const struct series *cycles = &report->counts[CYCLES];
	const struct plan *plan = report->plan;
	double ratio;
	int pass = odd_pass(report, &ratio);

	if (an_event_is_missing(report, false))
		warnx("some events were off the counters for a part of a run, and those counts are left out, not scaled; stop any other profiler%s",
		      plan->counters.kind_count > 1 ?
		      ", or keep the command on the kind of core that has them, with \"taskset\"" : "");
	if (!cycles->known)
		warnx("there are times but no cycles: %s", report->failure);
	else if (report->failure)
		warnx("the cycles of %zu of the %zu runs are left out: %s", cycles->count - cycles->known,
		      cycles->count, report->failure);
	quality_warn("the counts", (struct count){ .flags = report->flags });
	if (report->failed)
		warnx("the command failed in every run, so the counts may not be those of its work");
	if (pass)
		warnx("pass %d took %.2f times the %s of pass 1, so their events do not belong together; make the command do the same work each time, or name fewer events",
		      pass + 1, ratio, work_is_cycles(plan) ? "cycles" : "CPU time");
}
