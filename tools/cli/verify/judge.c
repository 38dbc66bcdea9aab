// SPDX-License-Identifier: GPL-2.0-only
/* Judges the module by what the load recorded. cpuclk-verify(1) gives the reason for each limit. */
#include <stdlib.h>
#include <string.h>

#include "verify.h"

#define UNCOMPARED	NAN
#define MAX_KHZ		10e6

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
	double clocks = clocks_per_count();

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
	return t->raw_fell ? UNCOMPARED : against(file_value_at(SYS "mperf_hz"), t->mperf_hz);
}

static double tsc_hz_error(const struct trial *t)
{
	return file_value_at(SYS "tsc_stable") ? against(file_value_at(SYS "tsc_hz"), t->tsc_hz) :
		UNCOMPARED;
}

/* Across a reset the module may be off by as much as it declares. */
static double cycles_error(const struct trial *t)
{
	double declared = t->last.aperf_estimated - t->first.aperf_estimated;
	struct range cycles = t->events[HARDWARE_CYCLES];

	return cycles.low > 0 && cycles.high > 0 ? outside(gain(t, APERF), cycles.low - declared, cycles.high + declared) : UNCOMPARED;
}

static double event_error(const struct trial *t)
{
	return outside(gain(t, APERF), t->events[OWN_APERF].low, t->events[OWN_APERF].high);
}

/* The worse of the two counters. */
static double kernel_error(const struct trial *t)
{
	double worst = 0;

	for (int i = 0; i < COUNTERS; i++) {
		struct range counted = t->events[KERNEL_MPERF + i];
		double error = outside(gain(t, i), clocks_per_count() * counted.low, clocks_per_count() * counted.high);

		if (t->raw_fell || isnan(counted.low))
			return UNCOMPARED;
		worst = fabs(error) > fabs(worst) ? error : worst;
	}
	return worst;
}

static double clock_error(const struct trial *t)
{
	return t->raw_fell ? UNCOMPARED : outside(t->raw_khz.high, 0, MAX_KHZ);
}

/* A guest's host may take the CPU away, which the module allows for. */
static double halts_error(const struct trial *t)
{
	return t->raw_fell || processor.identity.guest ? UNCOMPARED : t->halted;
}

/* With idle=poll the idle loop really runs, and a guest's host may poll for it. */
static bool can_sleep(void)
{
	char *arguments = file_text("/proc/cmdline");
	bool polls = arguments && strstr(arguments, "idle=poll");

	free(arguments);
	return !polls && !processor.identity.guest;
}

static double sleep_error(const struct trial *t)
{
	return t->awake;
}

static double turbostat_error(const struct trial *t)
{
	double mhz = gain(t, APERF) / gain(t, MPERF) * file_value_at(SYS "mperf_hz") / 1e6;

	return t->raw_fell_nearby ? UNCOMPARED : against(mhz, t->turbostat_mhz);
}

/* turbostat mostly gives up on all CPUs when the counters of one fall. */
static const char *why_no_turbostat(const struct trials *trials)
{
	if (!trials->has_turbostat)
		return "turbostat is not installed (Debian: linux-cpupower)";
	for (const struct trial *t = trials->each; t < trials->each + trials->count; t++)
		if (t->raw_fell_nearby)
			return KEEPS_RESETTING;
	return "turbostat gave no Bzy_MHz; run it alone to see why";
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
		       "%+.4f%% against %s (limit %.3g%%; cpu%d, the worst of %d)", 100 * worst,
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

bool judge_trials(const struct trials *trials)
{
	const char *reset = KEEPS_RESETTING;
	const struct check checks[] = {
		{ "aperf", "MSR 0xE8", aperf_error, 1e-4, reset },
		{ "mperf", "MSR 0xE7", mperf_error, 1e-4, reset },
		{ "freq_khz", "the raw clock's range", freq_error, 2e-3, reset },
		{ "mperf_hz", "MSR 0xE7's rate", mperf_hz_error, 1e-3, reset },
		{ "tsc_hz", "RDTSC's rate", tsc_hz_error, 1e-3, "the TSC has no stable rate" },
		{ "msr PMU", "the kernel's msr/aperf/ and msr/mperf/", kernel_error, 1e-4,
		  trials->each->raw_fell ? reset : "this kernel has no such events" },
		{ "perf event", "cpuclk/aperf/", event_error, 1e-2, NULL },
		{ "cycles", "perf's cycles", cycles_error, 1e-2,
		  "perf has no free cycle counter here" },
		{ "turbostat", "Bzy_MHz", turbostat_error, 1e-2, why_no_turbostat(trials) },
		{ "timed", "chains of known length", timed_error, 2e-2, trials->not_timed },
		{ "clock", "the most that the module allows, 10 GHz", clock_error, 0, reset },
		{ "halts", "a busy CPU that never halts", halts_error, 1.0 / 32, processor.identity.guest ? "this is a guest" : reset },
	}, sleep = { "sleep", "counters that stand still in a sleep", sleep_error, 0.5, "no CPU was idle with counters that ran on" };
	int restarted = 0;
	bool compared = judge(checks, trials);

	for (size_t i = 1; i < ARRAY_SIZE(checks); i++)
		judge(&checks[i], trials);
	if (can_sleep())
		judge(&sleep, trials);
	else
		report(SKIP, "sleep", "an idle CPU may poll here");
	for (const struct trial *t = trials->each; t < trials->each + trials->count; t++)
		restarted += t->fell_asleep;
	if (restarted)
		report(FOUND, "sleep", "each sleep resets the counters on %d CPUs, so their totals are partly estimated", restarted);
	judge_resets(trials);
	return compared;
}
