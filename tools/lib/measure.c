// SPDX-License-Identifier: MIT
/* The clock that the calling CPU reaches when busy: timed, and counted too where that works. */
#include <errno.h>
#include <stdlib.h>

#include "error.h"
#include "handle.h"
#include "measure.h"
#include "system/statistics.h"
#include "timed/timed.h"

/* The counters are read for each slice, so that a reset spoils only one. */
#define SLICES		11
/* With fewer, one slice that a reset has bent could be the median. */
#define MIN_SLICES	3
#define MIN_MEASURED	0.1
#define DIFFERENCE	0.03

_Static_assert(sizeof(struct cpuclk_clock) == 96, "callers have compiled this size in");

int measure_choose(struct plan *plan, enum method wanted)
{
	plan->target = TARGET_THREAD;
	plan->rdpmc = RDPMC_NEVER;
	plan->skip_estimate = true;
	return plan_clocks(plan, wanted);
}

void measure_spin(void)
{
	timed_ramp_up(0);
}

/* Runs the loop until @end_ns. Returns its clock from the part that was really counted, or 0. */
static double count_slice(struct cpuclk *clk, struct timed_loop *loop, uint64_t end_ns)
{
	bool counting = clk && !cpuclk_begin(clk);
	struct cpuclk_result slice;
	double cycles, ref_cycles;

	timed_run(loop, end_ns);
	if (!counting || cpuclk_end(clk, &slice))
		return 0;
	cycles = 1 - count_estimated_share(handle_count(clk, CYCLES));
	ref_cycles = 1 - count_estimated_share(handle_count(clk, REF_CYCLES));
	return cycles < MIN_MEASURED || ref_cycles < MIN_MEASURED ? 0 : 1e3 * slice.freq_khz * cycles / ref_cycles;
}

static const char *remark(const struct plan *plan, double counted_hz, const struct timed_clock *timed)
{
	if (!counted_hz && !plan->source->estimates)
		return timed->hz ? "timed only: the counters were reset or did not count" :
		       "the counters were reset or did not count and timing failed too";
	if (!timed->hz || !counted_hz)
		return timed->fault;
	if (timed->hz < counted_hz * (1 - DIFFERENCE) || timed->hz > counted_hz * (1 + DIFFERENCE))
		return "the counters and the timing differ";
	return NULL;
}

struct cpuclk *measure_open(const struct plan *plan)
{
	struct cpuclk *clk = NULL;

	if (!plan->source->estimates)
		handle_open(&clk, plan, 0, true, &(struct refusal){ 0 });
	return clk;
}

void measure_clock(const struct plan *plan, struct cpuclk *clk, uint64_t time_ns, struct cpuclk_clock *clock)
{
	uint64_t end_ns = tsc_raw_clock_ns() + time_ns, left_ns;
	struct timed_loop *loop = malloc(sizeof(*loop));
	struct timed_clock timed;
	double hz[SLICES];
	int count = 0;

	*clock = (struct cpuclk_clock){ .method = plan->choice.method, .note = "out of memory" };
	if (!loop)
		return;
	timed_ramp_up(time_ns / 3 * 2);
	timed_begin(loop);
	left_ns = end_ns > loop->first.ns ? end_ns - loop->first.ns : 0;
	for (int i = 1; i <= SLICES; i++) {
		hz[count] = count_slice(clk, loop, loop->first.ns + left_ns * i / SLICES);
		count += hz[count] > 0;
	}
	timed_end(loop, &timed);
	free(loop);

	clock->hz = clock->timed_hz = timed.hz;
	clock->spread = timed.spread;
	if (count >= MIN_SLICES) {
		clock->hz = clock->counted_hz = summarize(hz, count).median;
		clock->spread = (hz[count - 1 - count / 10] - hz[count / 10]) / clock->hz;
	}
	clock->note = remark(plan, clock->counted_hz, &timed);
}

int cpuclk_measure(uint64_t method, uint64_t time_ns, struct cpuclk_clock *clock)
{
	struct plan *plan;
	int error;

	if (!clock || method >= METHODS)
		return -EINVAL;
	plan = calloc(1, sizeof(*plan));
	if (!plan)
		return -ENOMEM;
	error = measure_choose(plan, method);
	if (!error) {
		struct cpuclk *clk = measure_open(plan);

		measure_clock(plan, clk, time_ns ?: MEASURE_DEFAULT_NS, clock);
		cpuclk_close(clk);
	}
	error_remember(error, plan->choice.why_not[method].text);
	plan_close(plan);
	free(plan);
	return error;
}
