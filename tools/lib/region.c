// SPDX-License-Identifier: MIT
/* The two ends of a region, and the sources that take a system call there. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "handle.h"

_Static_assert(sizeof(struct cpuclk_result) == 128, "callers have compiled this size in");

void tripwire_reset(struct tripwire *tripwire)
{
	ioctl(tripwire->fd, PERF_EVENT_IOC_DISABLE, 0);
	tripwire->lock = tripwire->page->lock;
}

static int give_result(const struct cpuclk *clk, const uint64_t gains[CLOCK_EVENTS], uint64_t end_ns,
		       struct cpuclk_result *result)
{
	*result = clk->blank;
	result->elapsed_ns = end_ns - clk->start_ns;
	result->cycles = gains[CYCLES];
	result->ref_cycles = gains[REF_CYCLES];
	result->estimated_cycles = gains[ESTIMATED_CYCLES];
	result->estimated_ref_cycles = gains[ESTIMATED_REF_CYCLES];
	if (result->estimated_cycles || result->estimated_ref_cycles)
		result->flags |= CPUCLK_ESTIMATED;
	return 0;
}

static int file_begin(struct cpuclk *clk)
{
	int error;

	clk->start_ns = clock_ns(CLOCK_MONOTONIC);
	error = task_file_read(clk->task_file, &clk->start_counts);
	clk->begun = !error;
	return error;
}

static int file_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	struct cpuclk_task_counts now;
	uint64_t gains[CLOCK_EVENTS];
	int error = task_file_read(clk->task_file, &now);

	if (error)
		return error;
	for (int i = 0; i < CLOCK_EVENTS; i++)
		gains[i] = now.totals[i] - clk->start_counts.totals[i];
	return give_result(clk, gains, clock_ns(CLOCK_MONOTONIC), result);
}

const struct reader file_reader = { file_begin, file_end };

static int perf_begin(struct cpuclk *clk)
{
	int error;

	if (is_tripped(&clk->tripwire))
		tripwire_reset(&clk->tripwire);
	clk->start_ns = clock_ns(CLOCK_MONOTONIC);
	error = groups_begin(&clk->clocks);
	clk->begun = !error;
	return error;
}

static int perf_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	uint64_t gains[MAX_ITEMS];
	int error;

	memset(gains, 0, CLOCK_EVENTS * sizeof(*gains));
	error = groups_end(&clk->clocks, gains);
	if (error)
		return error;
	if (is_tripped(&clk->tripwire))
		return -EAGAIN;
	if (clk->source == SOURCE_MSR) {
		if (!msr_counts_are_sound(gains[CYCLES], gains[REF_CYCLES], gains[MSR_TSC]))
			return -EAGAIN;
		gains[MSR_TSC] = 0;
	}
	return give_result(clk, gains, clock_ns(CLOCK_MONOTONIC), result);
}

const struct reader perf_reader = { perf_begin, perf_end };

static int timed_begin(struct cpuclk *clk)
{
	clk->start_hz = estimate_clock(&clk->estimate, clk->clock_age_ns, 0);
	clk->start_ns = clock_ns(CLOCK_MONOTONIC);
	clk->start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	clk->begun = true;
	return 0;
}

static int timed_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - clk->start_cpu_ns;
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC), gains[CLOCK_EVENTS];

	estimate_clock(&clk->estimate, clk->clock_age_ns, 0);
	if (!estimate_counts(&clk->estimate, clk->start_hz, cpu_ns, gains))
		return -EAGAIN;
	return give_result(clk, gains, end_ns, result);
}

const struct reader timed_reader = { timed_begin, timed_end };

static long preemptions(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_nivcsw;
}

/* The details are taken outside the clocks, and the events inside, nearest to the region. */
static int extras_begin(struct cpuclk *clk)
{
	struct extras *extras = &clk->extras;
	int error;

	if (extras->details) {
		extras->start_preemptions = preemptions();
		extras->start_cpu = sched_getcpu();
	}
	if (extras->events.set && is_tripped(&clk->tripwire))
		tripwire_reset(&clk->tripwire);
	error = extras->clocks.begin(clk) ?: groups_begin(&extras->events);
	clk->begun = !error;
	return error;
}

static int extras_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	struct extras *extras = &clk->extras;
	int error = groups_end(&extras->events, extras->gains);

	if (!error && extras->events.set && is_tripped(&clk->tripwire))
		error = -EAGAIN;
	error = error ?: extras->clocks.end(clk, result);
	extras->has_gains = !error;
	if (error || !extras->details)
		return error;
	if (sched_getcpu() != extras->start_cpu)
		result->flags |= CPUCLK_MIGRATED;
	if (preemptions() != extras->start_preemptions)
		result->flags |= CPUCLK_PREEMPTED;
	return 0;
}

const struct reader extras_reader = { extras_begin, extras_end };

int cpuclk_events(const struct cpuclk *clk, uint64_t *counts, unsigned int room)
{
	if (!clk || (room && !counts))
		return -EINVAL;
	if (clk->owner != this_thread())
		return -EPERM;
	if (room && clk->extras.event_count && !clk->extras.has_gains)
		return -EINVAL;
	for (int event = 0; event < clk->extras.event_count && room--; event++)
		counts[event] = clk->extras.gains[clk->extras.event_counter[event]];
	return clk->extras.event_count;
}

int cpuclk_begin(struct cpuclk *clk)
{
	if (unlikely(!clk))
		return -EINVAL;
	if (unlikely(clk->owner != this_thread()))
		return -EPERM;
	return clk->reader.begin(clk);
}

int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	if (unlikely(!clk || !result))
		return -EINVAL;
	if (unlikely(clk->owner != this_thread()))
		return -EPERM;
	if (unlikely(!clk->begun))
		return -EINVAL;
	return clk->reader.end(clk, result);
}
