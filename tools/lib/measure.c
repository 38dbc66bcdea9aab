// SPDX-License-Identifier: MIT
#include <math.h>

#include "measure.h"
#include "meter.h"
#include "system/statistics.h"

/* The counters are read for each slice, so that a reset spoils only one. */
#define SLICES		11
#define MIN_MEASURED	0.1
#define DIFFERENCE	0.03

static int start_counters(struct plan *plan, enum method method, struct refusal *refusal)
{
	int error;

	*plan = (struct plan){ .target = TARGET_THREAD };
	error = plan_clocks(plan, method);
	*refusal = plan->choice.why_not[method];
	return error;
}

static int start_module(void *plan, struct refusal *refusal)
{
	return start_counters(plan, METHOD_MODULE, refusal);
}

static int start_perf(void *plan, struct refusal *refusal)
{
	return start_counters(plan, METHOD_PERF, refusal);
}

/* Timing needs no preparation, and says for each CPU why it has no figure. */
static int start_timed(void *plan, struct refusal *refusal)
{
	(void)plan;
	(void)refusal;
	return 0;
}

int measure_choose(struct plan *plan, enum method wanted)
{
	static const method_start_t starts[METHODS] = {
		[METHOD_MODULE] = start_module,
		[METHOD_PERF] = start_perf,
		[METHOD_TIMED] = start_timed,
	};
	struct method_choice choice;
	int error = method_choose(starts, wanted, plan, &choice);

	plan->choice = choice;
	return error;
}

/* The part of a count that the module did not have to estimate, or 0 if that is too small to use. */
static double measured_share(const struct measurement *slice, int count, int estimated)
{
	double share = slice->counts[estimated] ?
		       1 - (double)slice->counts[estimated] / slice->counts[count] : 1;

	return share >= MIN_MEASURED ? share : 0;
}

/* Runs the loop until @end_ns, and returns its clock by the counters, or 0. */
static double count_slice(struct plan *plan, struct timed_loop *loop, uint64_t end_ns)
{
	struct measurement slice;
	struct refusal ignored;
	struct meter meter;
	bool counting = plan->choice.method != METHOD_TIMED &&
			!meter_init(&meter, plan, 0, &ignored) && !meter_attach(&meter, 0, &ignored);

	if (counting)
		meter_start(&meter);
	timed_run(loop, end_ns);
	if (!counting || meter_stop(&meter, 0, &slice, &ignored))
		return 0;
	return slice.hz * measured_share(&slice, CYCLES, ESTIMATED_CYCLES) /
	       (measured_share(&slice, REF_CYCLES, ESTIMATED_REF_CYCLES) ?: INFINITY);
}

static const char *remark(const struct plan *plan, const struct busy_clock *clock)
{
	double counted_hz = clock->counted_hz, timed_hz = clock->timed.hz;

	if (!counted_hz && plan->choice.method != METHOD_TIMED)
		return timed_hz ? "timed only: the counters were reset or did not count" :
		       "the counters were reset or did not count and timing failed too";
	if (!timed_hz || !counted_hz)
		return clock->timed.fault;
	if (timed_hz < counted_hz * (1 - DIFFERENCE) || timed_hz > counted_hz * (1 + DIFFERENCE))
		return "the counters and the timing differ";
	return NULL;
}

void measure_clock(struct plan *plan, uint64_t time_ns, struct busy_clock *clock)
{
	uint64_t end_ns = tsc_raw_clock_ns() + time_ns, left_ns;
	struct timed_loop loop;
	double hz[SLICES];
	int count = 0;

	*clock = (struct busy_clock){};
	timed_ramp_up(time_ns / 3 * 2);
	timed_begin(&loop);
	left_ns = end_ns > loop.first.ns ? end_ns - loop.first.ns : 0;
	for (int i = 1; i <= SLICES; i++) {
		hz[count] = count_slice(plan, &loop, loop.first.ns + left_ns * i / SLICES);
		count += hz[count] > 0;
	}
	timed_end(&loop, &clock->timed);

	clock->hz = clock->timed.hz;
	clock->spread = clock->timed.spread;
	/* With fewer, one slice that a reset has bent could be the median. */
	if (count >= 3) {
		clock->hz = clock->counted_hz = summarize(hz, count).median;
		clock->spread = (hz[count - 1 - count / 10] - hz[count / 10]) / clock->hz;
	}
	clock->note = remark(plan, clock);
}
