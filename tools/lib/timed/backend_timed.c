// SPDX-License-Identifier: MIT
/*
 * The method "timed": cycles without a counter, as CPU time times the clock. That of another
 * process is followed while it runs. A region, or a run too short for that, has the clock at its ends.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "backend.h"
#include "census.h"
#include "follow.h"

#define FIRST_RAMP_NS	20000000
#define FIRST_BUDGET_NS	4000000
/* Short regions share a clock, which takes a millisecond to time. */
#define CLOCK_AGE_NS	20000000
/* The chains can disagree for a while, when the clock changes or a sibling thread is busy. */
#define TRIES		4
#define RETRY_NS	2000000
/* Without a first clock nothing can be counted, so that is worth a second. */
#define FIRST_TRIES	30
/* Interruptions are measured with the first run that is this long. */
#define LONG_RUN_NS	24000000
/* Linux's longest tick, five times over. */
#define MAX_STEP_NS	50000000

/* The handles of a thread share this, so that one can leave out what another has spent on timing. */
static __thread struct {
	double hz;		/* the latest clock; 0 if that try gave no figure */
	struct timed_clock good;	/* the latest that had one */
	uint64_t taken_ns;
	uint64_t timing_cpu_ns;	/* all that timing has cost the thread */
	uint64_t cpu_step_ns;
	double working_share;	/* of CPU time; 0 until it is measured */
} latest;

struct estimate {
	double start_hz;
	uint64_t start_cpu_ns;
	struct follower follower;
	struct census census;
};

/* Returns why there is no figure, or NULL. */
static const char *take_clock(uint64_t budget_ns, uint64_t ramp_ns, int tries)
{
	uint64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct timed_clock clock;

	if (ramp_ns)
		timed_ramp_up(ramp_ns);
	for (int try = 0; try < tries; try++)
		if (timed_measure(budget_ns + try * RETRY_NS, &clock) != -EAGAIN)
			break;
	latest.hz = clock.hz;
	latest.good = clock.hz ? clock : latest.good;
	latest.taken_ns = tsc_raw_clock_ns();
	latest.timing_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
	return clock.fault;
}

static double recent_hz(const struct plan *plan)
{
	if (plan_has_cycles(plan) && (!latest.hz || tsc_raw_clock_ns() - latest.taken_ns > (plan->clock_age_ns ?: CLOCK_AGE_NS)))
		take_clock(0, 0, TRIES);
	return latest.hz;
}

static uint64_t own_cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) - latest.timing_cpu_ns;
}

/* Linux gives a new CPU time at each read, for which this is 0. gVisor counts it in whole ticks. */
static uint64_t cpu_time_step_ns(void)
{
	uint64_t deadline_ns = tsc_raw_clock_ns() + MAX_STEP_NS, last = own_cpu_ns(), now;
	bool stood_still = false;

	for (int steps = 0; steps < 2 && tsc_raw_clock_ns() < deadline_ns; last = now) {
		now = own_cpu_ns();
		if (now != last && stood_still)
			return now - last;
		stood_still = now == last;
		steps += !stood_still;
	}
	return stood_still ? MAX_STEP_NS : 0;
}

static int estimate_begin(struct cpuclk *clk)
{
	struct estimate *estimate = handle_state(clk, struct estimate);

	estimate->start_hz = recent_hz(clk->plan);
	if (clk->process.is_command)
		census_begin(&estimate->census, &clk->process);
	clk->start_ns = clock_ns(CLOCK_MONOTONIC);
	estimate->start_cpu_ns = own_cpu_ns();
	if (clk->process.pid)
		follower_begin(&estimate->follower);
	clk->begun = true;
	return 0;
}

static uint64_t estimate_poll(struct cpuclk *clk)
{
	struct estimate *estimate = handle_state(clk, struct estimate);
	uint64_t next_ns = clk->process.is_command ? census_poll(&estimate->census, &clk->process) : UINT64_MAX;

	if (!latest.good.hz)
		return next_ns;
	estimate->follower.probes = !latest.working_share && !latest.cpu_step_ns;
	follower_poll(&estimate->follower, &clk->process, &latest.good);
	return MIN(next_ns, estimate->follower.next_ns);
}

/* In a guest, the ticks of two kernels can take 3% of a process's CPU time. One figure serves all runs, and so moves no ratio. */
static double working_share(struct follower *follower, uint64_t cpu_ns)
{
	if (!latest.working_share && cpu_ns >= LONG_RUN_NS && !latest.cpu_step_ns) {
		uint64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		latest.working_share = follower_working_share(follower, &latest.good);
		latest.timing_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
	}
	return latest.working_share ?: 1;
}

static int estimate_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	struct estimate *estimate = handle_state(clk, struct estimate);
	uint64_t cpu_ns = clk->process.pid ? clk->process.cpu_ns : own_cpu_ns() - estimate->start_cpu_ns;
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC), gains[CLOCK_EVENTS];
	double hz = follower_hz(&estimate->follower) ?: timed_mean_hz(estimate->start_hz, recent_hz(clk->plan));

	if (!hz)
		return handle_fail(clk, -EAGAIN, plan_has_cycles(clk->plan) ? "the clock could not be timed" :
				   clk->plan->choice.why_not[METHOD_TIMED].text);
	hz *= clk->process.pid ? working_share(&estimate->follower, cpu_ns) : 1;
	gains[CYCLES] = gains[ESTIMATED_CYCLES] = hz * cpu_ns / NS_PER_S;
	gains[REF_CYCLES] = gains[ESTIMATED_REF_CYCLES] = latest.good.tsc_hz * cpu_ns / NS_PER_S;
	handle_result(clk, gains, end_ns, result);
	result->resolution_cycles = hz * latest.cpu_step_ns / NS_PER_S;
	if (clk->process.has_new_child || (clk->process.is_command && census_finds_loss(&estimate->census, &clk->process, latest.cpu_step_ns)))
		result->flags |= CPUCLK_INCOMPLETE;
	return 0;
}

static void estimate_close(struct cpuclk *clk)
{
	free(handle_state(clk, struct estimate)->census.living);
}

static const struct source estimate_source = {
	.key = "timed",
	.description = "CPU time, times a timed clock",
	.estimates = true,
	.poll = estimate_poll,
	.close = estimate_close,
	.ends = { estimate_begin, estimate_end },
};

/* Takes the first clock: in 15 to 25 ms for a thread, whose own CPU must speed up, and else in one. */
static int count_tasks(void *job, struct refusal *refusal)
{
	struct plan *plan = job;
	const char *fault;

	plan->source = &estimate_source;
	plan->clocks = 0;
	plan->ref_hz = 0;
	plan->with_kernel = true;
	if (plan->skip_estimate)
		return 0;
	latest.cpu_step_ns = cpu_time_step_ns();
	fault = plan->target == TARGET_THREAD ? take_clock(FIRST_BUDGET_NS, FIRST_RAMP_NS, FIRST_TRIES) : take_clock(0, 0, FIRST_TRIES);
	return fault ? refuse(refusal, -ETIME, "the clock cannot be timed, as %s", fault) : 0;
}

static int refuse_watching(void *job __attribute__((unused)), struct refusal *refusal)
{
	refuse(refusal, 0, "timing loads a CPU, and so cannot watch one; 'cpuclk measure' gives the clock that each reaches when busy");
	/* Any other method's refusal says more. */
	refusal->no_counters = true;
	return -EOPNOTSUPP;
}

static int time_tsc(void *job, struct refusal *refusal)
{
	uint64_t *hz = job;

	*hz = tsc_measure_hz();
	return *hz ? 0 : refuse(refusal, -EOPNOTSUPP,
				"the kernel's clock source is too coarse to time the TSC against");
}

const struct backend timed_backend = {
	.caveat = "by timing, with no cycle counter",
	.start = {
		[JOB_COUNT_TASKS] = count_tasks,
		[JOB_WATCH_CPUS] = refuse_watching,
		[JOB_TSC_HZ] = time_tsc,
	},
};
