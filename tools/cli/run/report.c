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

static void series_add(struct series *series, double value)
{
	/* The array doubles whenever its length is a power of two. */
	if (!(series->count & (series->count - 1)))
		series->values = resize_array(series->values, 2 * series->count, sizeof(value));
	series->values[series->count++] = value;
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
	return plan->source != SOURCE_HARDWARE && plan->source != SOURCE_TIMED;
}

static double count_of(const struct measurement *run, int number)
{
	return run->counted & ITEM(number) ? (double)run->counts[number] : NAN;
}

void report_add(struct report *report, int pass, const struct measurement *run)
{
	const struct plan *plan = report->plan;

	for_each_item(number, pass ? plan->passes[pass] & ~ALL_CLOCKS : plan->passes[0] | ALL_CLOCKS)
		series_add(&report->counts[number], count_of(run, number));
	series_add(&report->work[pass], work_is_cycles(plan) ? count_of(run, CYCLES) : (double)run->cpu_ns);
	report->missed |= !!(run->missed & ~plan->optional);
	report->reset |= run->reset;
	report->unseen_work |= run->unseen_work;
	report->unread_work |= run->unread_work;
	if (pass)
		return;
	series_add(&report->freq_khz, run->hz ? run->hz / 1000 : NAN);
	series_add(&report->elapsed_ns, run->elapsed_ns);
	series_add(&report->cpu_ns, run->cpu_ns);
	if (plan->ipc_instructions) {
		double instructions = count_of(run, plan->ipc_instructions);

		series_add(&report->instructions, instructions);
		series_add(&report->ipc, instructions / (count_of(run, plan->ipc_cycles) ?: NAN));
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

bool report_lacks_counts(const struct report *report)
{
	const struct series *cycles = &report->counts[CYCLES];

	return report->missed || report->reset || series_summary(cycles).count < cycles->count;
}

bool report_is_complete(const struct report *report)
{
	double ratio;

	return !report_lacks_counts(report) && !report->unseen_work && !report->unread_work &&
	       !report->cut_short && !report->failed && !odd_pass(report, &ratio);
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
	if (report->unread_work)
		warnx("the counts lack a task that is still running on an isolated CPU, which cpuclk does not interrupt; have the command wait for it");
	if (report->failed)
		warnx("the command failed in every run, so the counts may not be those of its work");
	if (pass)
		warnx("pass %d took %.2f times the %s of pass 1, so their events do not belong together; make the command do the same work each time, or name fewer events",
		      pass + 1, ratio, work_is_cycles(plan) ? "cycles" : "CPU time");
}
