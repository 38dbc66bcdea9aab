// SPDX-License-Identifier: GPL-2.0-only
/* Judges the module by what the load recorded. docs/verify.md gives the reason for each limit. */
#include <math.h>
#include <string.h>

#include "verify.h"

#define UNCOMPARED NAN

/* How far @value lies outside @low to @high, as a signed share. No value is the worst value. */
static double outside(double value, double low, double high)
{
	if (isnan(value) || isnan(low) || isnan(high))
		return INFINITY;
	return value < low ? value / low - 1 : value > high ? value / high - 1 : 0;
}

static double against(double value, double witness)
{
	return isnan(witness) ? UNCOMPARED : outside(value, witness, witness);
}

static double gain(const struct trial *t, int counter)
{
	return (int64_t)(t->last.total[counter] - t->first.total[counter]);
}

/* Each sample lies between two raw reads, which bound the gain with no tolerance at all. */
double totals_error(const struct reading *first, const struct reading *last, int counter)
{
	double clocks = identify().clocks_per_count;

	return outside((int64_t)(last->total[counter] - first->total[counter]),
		       clocks * (last->before[counter] - first->after[counter]),
		       clocks * (last->after[counter] - first->before[counter]));
}

static double aperf_error(const struct trial *t)
{
	return t->raw_fell ? UNCOMPARED : totals_error(&t->first, &t->last, APERF);
}

static double mperf_error(const struct trial *t)
{
	return t->raw_fell ? UNCOMPARED : totals_error(&t->first, &t->last, MPERF);
}

static double freq_error(const struct trial *t)
{
	return t->raw_fell ? UNCOMPARED : outside(t->freq_khz, t->raw_khz.low, t->raw_khz.high);
}

static double mperf_hz_error(const struct trial *t)
{
	return t->raw_fell ? UNCOMPARED : against(number_of(SYS "mperf_hz"), t->mperf_hz);
}

static double tsc_hz_error(const struct trial *t)
{
	return number_of(SYS "tsc_stable") ? against(number_of(SYS "tsc_hz"), t->tsc_hz) :
		UNCOMPARED;
}

/* Across a reset the module may be off by as much as it declares. */
static double cycles_error(const struct trial *t)
{
	double declared = t->last.aperf_estimated - t->first.aperf_estimated;

	return t->cycles.low > 0 && t->cycles.high > 0 ?
		outside(gain(t, APERF), t->cycles.low - declared, t->cycles.high + declared) :
		UNCOMPARED;
}

static double event_error(const struct trial *t)
{
	return outside(gain(t, APERF), t->event.low, t->event.high);
}

static double turbostat_error(const struct trial *t)
{
	double mhz = gain(t, APERF) / gain(t, MPERF) * number_of(SYS "mperf_hz") / 1e6;

	return t->raw_fell ? UNCOMPARED : against(mhz, t->turbostat_mhz);
}

static double timed_error(const struct trial *t)
{
	return t->timed_hz.high ? outside(t->loop_hz, t->timed_hz.low, t->timed_hz.high) : UNCOMPARED;
}

struct check {
	const char *subject, *witness;
	double (*error)(const struct trial *t);
	double limit;
	const char *why_not;
};

/* Reports the worst CPU, and returns whether any was compared. */
static bool judge(const struct check *check, const struct trials *trials)
{
	int compared = 0, worst_cpu = 0;
	double worst = 0;

	for (const struct trial *t = trials->each; t < trials->each + trials->count; t++) {
		double error = check->error(t);

		if (!isnan(error) && (!compared++ || fabs(error) > fabs(worst))) {
			worst = error;
			worst_cpu = t->cpu;
		}
	}
	if (isinf(worst))
		report(FAIL, check->subject, "no figure to hold against %s on cpu%d", check->witness,
		       worst_cpu);
	else if (compared)
		report(fabs(worst) <= check->limit ? PASS : FAIL, check->subject,
		       "%+.4f%% against %s (limit %g%%; cpu%d, the worst of %d)", 100 * worst,
		       check->witness, 100 * check->limit, worst_cpu, compared);
	else
		report(SKIP, check->subject, "%s", check->why_not);
	return compared;
}

/* A reset that the raw counters showed must be counted, and none may be made up. */
static void judge_resets(const struct trials *trials)
{
	int fell = 0, counted = 0, wrong = 0;

	for (const struct trial *t = trials->each; t < trials->each + trials->count; t++) {
		bool rose = t->last.resets != t->first.resets;

		fell += t->raw_fell;
		counted += rose;
		wrong += rose != t->raw_fell;
	}
	report(wrong ? FAIL : PASS, "resets",
	       "the raw counters fell on %d CPUs, and the module counted resets on %d", fell,
	       counted);
}

bool compare(const struct trials *trials)
{
	const char *reset = KEEPS_RESETTING;
	const struct check checks[] = {
		{ "aperf", "MSR 0xE8", aperf_error, 1e-4, reset },
		{ "mperf", "MSR 0xE7", mperf_error, 1e-4, reset },
		{ "freq_khz", "the raw clock's range", freq_error, 2e-3, reset },
		{ "mperf_hz", "MSR 0xE7's rate", mperf_hz_error, 1e-3, reset },
		{ "tsc_hz", "RDTSC's rate", tsc_hz_error, 1e-3, "the TSC has no stable rate" },
		{ "perf event", "cpuclk/aperf/", event_error, 1e-2, NULL },
		{ "cycles", "perf's cycles", cycles_error, 1e-2,
		  "perf has no free cycle counter here" },
		{ "turbostat", "Bzy_MHz", turbostat_error, 1e-2,
		  trials->each->raw_fell ? reset : trials->no_turbostat },
		{ "timed", "timed instructions", timed_error, 2e-2, trials->not_timed },
	};
	bool compared = judge(checks, trials);

	for (size_t i = 1; i < sizeof(checks) / sizeof(*checks); i++)
		judge(&checks[i], trials);
	judge_resets(trials);
	return compared;
}
