// SPDX-License-Identifier: MIT
/* What the sources share whose clocks are perf events. */
#include <errno.h>

#include "backend.h"

/*
 * The kernel takes the events away from a program that gains privileges, and does not say so. A
 * poll may find that program. Otherwise it shows as CPU time which the events have not seen.
 * They never see the switch to a task that wakes, nor the last part of an exit, which may free the
 * memory. On an EPYC guest those took 7 us for each sleep and 0.4 us for each page fault.
 */
#define UNSEEN_SHARE		0.005
#define UNSEEN_NS		500000
#define UNSEEN_NS_PER_SLEEP	30000
#define UNSEEN_NS_PER_FAULT	3000

static bool has_unseen_work(const struct process *process, uint64_t seen_ns)
{
	return (process->traits & TRAIT_PRIVILEGED && !process->began_privileged) ||
	       (process->is_command &&
		process->cpu_ns > seen_ns * (1 + UNSEEN_SHARE) + UNSEEN_NS + process->sleeps * UNSEEN_NS_PER_SLEEP +
				  process->faults * UNSEEN_NS_PER_FAULT);
}

int clock_events_begin(struct cpuclk *clk)
{
	clk->start_ns = clock_ns(CLOCK_MONOTONIC);
	clk->begun = true;
	return 0;
}

int clock_events_judge(struct cpuclk *clk, const struct gains *gains, struct cpuclk_result *result)
{
	if (gains->missed & ALL_CLOCKS)
		return handle_fail(clk, -EAGAIN, "the cycle counter was taken away for a part of the time");
	handle_result(clk, gains->counts, clock_ns(CLOCK_MONOTONIC), result);
	if (has_unseen_work(&clk->process, gains->cpu_ns))
		result->flags |= CPUCLK_INCOMPLETE | CPUCLK_PRIVILEGED;
	/* The time includes the kernel's. */
	if (result->flags & CPUCLK_REF_UNKNOWN && !(result->flags & CPUCLK_USER_ONLY) && gains->cpu_ns)
		result->freq_khz = 1e6 * result->cycles / gains->cpu_ns + 0.5;
	return 0;
}

int clock_events_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	return clock_events_judge(clk, &clk->gains, result);
}
