// SPDX-License-Identifier: GPL-2.0-only
/* The two ends of a region, and the sources that take a system call there. */
#include <errno.h>
#include <sys/ioctl.h>

#include "handle.h"

_Static_assert(sizeof(struct cpuclk_result) == 128, "callers have compiled this size in");

void tripwire_reset(struct tripwire *tripwire)
{
	ioctl(tripwire->fd, PERF_EVENT_IOC_DISABLE, 0);
	tripwire->lock = tripwire->page->lock;
}

static int give_result(const struct cpuclk *clk, const uint64_t gains[CLOCK_EVENTS],
		       struct cpuclk_result *result)
{
	*result = clk->blank;
	result->elapsed_ns = monotonic_ns() - clk->start_ns;
	result->cycles = gains[CYCLES];
	result->ref_cycles = gains[REF_CYCLES];
	result->estimated_cycles = gains[ESTIMATED_CYCLES];
	result->estimated_ref_cycles = gains[ESTIMATED_REF_CYCLES];
	if (result->estimated_cycles || result->estimated_ref_cycles)
		result->flags |= CPUCLK_ESTIMATED;
	return 0;
}

int perf_begin(struct cpuclk *clk)
{
	int error;

	if (is_tripped(&clk->tripwire))
		tripwire_reset(&clk->tripwire);
	clk->start_ns = monotonic_ns();
	error = groups_begin(&clk->clocks);
	clk->begun = !error;
	return error;
}

int perf_end(struct cpuclk *clk, struct cpuclk_result *result)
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
	return give_result(clk, gains, result);
}

int cpuclk_begin(struct cpuclk *clk)
{
	if (unlikely(!clk))
		return -EINVAL;
	if (unlikely(clk->owner != this_thread()))
		return -EPERM;
	return clk->begin(clk);
}

int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	if (unlikely(!clk || !result))
		return -EINVAL;
	if (unlikely(clk->owner != this_thread()))
		return -EPERM;
	if (unlikely(!clk->begun))
		return -EINVAL;
	return clk->end(clk, result);
}
