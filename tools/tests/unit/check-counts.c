// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic behind the library's counts: statistics, estimates, and resets under the msr PMU. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "lib/perf/msr_reset.h"
#include "lib/system/scan.h"
#include "lib/system/statistics.h"
#include "lib/timed/timed.h"
#include "run/quality.h"

static void a_summary_by_hand(void)
{
	struct summary summary = summarize((double []){ 9, 2, 4, 5, 4, 7, 4, 5 }, 8);

	CHECK(summary.count == 8 && summary.mean == 5 && summary.median == 4.5);
	CHECK(summary.min == 2 && summary.max == 9);
	CHECK(fabs(summary.stddev - sqrt(32.0 / 7)) < 1e-12);
	summary = summarize((double []){ 1e15 + 1, 1e15 + 3, 1e15 + 2 }, 3);
	CHECK(summary.stddev == 1 && summary.median == 1e15 + 2);
	summary = summarize((double []){ 7 }, 1);
	CHECK(summary.low == 7 && summary.high == 7 && !summary.stddev);
	CHECK(!summarize(NULL, 0).count);
}

/* The chance that at most @heads of @tosses are heads. */
static double at_most(int heads, int tosses)
{
	double sum = 0, term = pow(0.5, tosses);

	for (int i = 0; i <= heads; term *= (double)(tosses - i) / (i + 1), i++)
		sum += term;
	return sum;
}

/* The true median is below the interval if no more values than those outside it are below it. */
static void the_interval_holds_the_median_95_times_in_100(void)
{
	static double values[1000];

	for (int count = 6; count <= 1000; count++) {
		struct summary summary;

		for (int i = 0; i < count; i++)
			values[i] = count - 1 - i;
		summary = summarize(values, count);
		CHECK(summary.low + summary.high == count - 1);
		CHECK(2 * at_most(summary.low, count) <= 0.0501);
		CHECK(2 * at_most(summary.low + 2, count) > 0.05);
	}
}

static void an_estimate_takes_the_mean_of_the_clocks_that_it_has(void)
{
	CHECK(timed_mean_hz(4e9, 3e9) == 3.5e9);
	CHECK(timed_mean_hz(0, 3e9) == 3e9 && timed_mean_hz(4e9, 0) == 4e9);
	CHECK(!timed_mean_hz(0, 0));
}

static void sums_and_ratios_keep_the_doubts_of_their_parts(void)
{
	const struct count exact = { .value = 300, .method = CPUCLK_METHOD_MODULE }, unknown = { .value = NAN };
	const struct count partial = { .value = 600, .method = CPUCLK_METHOD_PERF, .flags = CPUCLK_INCOMPLETE };
	const struct count timed = { 100, 100, 50, CPUCLK_METHOD_TIMED, CPUCLK_ESTIMATED };
	struct count sum = count_sum(exact, timed), ratio = count_ratio(partial, sum);

	CHECK(sum.value == 400 && sum.estimated == 100 && sum.method == CPUCLK_METHOD_TIMED && count_is_complete(sum));
	CHECK(ratio.value == 1.5 && count_estimated_share(ratio) == 0.25 && !count_is_complete(ratio));
	CHECK(!count_is_known(count_sum(exact, unknown)) && !count_is_complete(count_ratio(exact, unknown)));
	CHECK(!count_is_known(count_ratio(exact, (struct count){ 0 })));
	CHECK(!strcmp(quality_text(exact), ""));
	CHECK(!strcmp(quality_text(timed), " (estimated, in steps of 50)"));
	CHECK(!strcmp(quality_text(ratio), " (25% estimated, incomplete)"));
}

static void the_msr_pmu_is_believed_only_without_a_reset(void)
{
	static const struct {
		const char *story;
		int64_t aperf, mperf, tsc;
		bool sound;
	} cases[] = {
		{ "a task that did not run", 0, 0, 0, true },
		{ "Skylake's MPERF, with halts", 3e9, 1.494e9, 1.512e9, true },
		{ "a core throttled to 50 MHz", 5e7, 4e9, 4e9, true },
		{ "a short task that met a halt", 4e4, 3e4, 6e4, true },
		{ "a reset that took 3%", 3.88e9, 1.94e9, 2e9, false },
		{ "a reset of all since the boot", -9e12, -7e12, 2e9, false },
		{ "a reset of APERF alone", -9e12, 2e9, 2e9, false },
		{ "a leap of MPERF", 3e9, 2.1e9, 2e9, false },
		{ "a stuck APERF", 0, 2e9, 2e9, false },
		{ "counters that read 0", 0, 0, 2e6, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		story = cases[i].story;
		CHECK(msr_task_met_reset(cases[i].aperf, cases[i].mperf, cases[i].tsc) != cases[i].sound);
	}
}

int main(void)
{
	a_summary_by_hand();
	the_interval_holds_the_median_95_times_in_100();
	an_estimate_takes_the_mean_of_the_clocks_that_it_has();
	sums_and_ratios_keep_the_doubts_of_their_parts();
	the_msr_pmu_is_believed_only_without_a_reset();
	return 0;
}
