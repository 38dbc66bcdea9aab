// SPDX-License-Identifier: GPL-2.0-only
/* Makes a handle for the source that a plan has chosen, and measures an empty region. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "handle.h"
#include "statistics.h"

#define EMPTY_REGIONS 31
/* A region fails where the thread moves to another kind of core, which is rare. */
#define TRIES 8

static int open_tripwire(struct tripwire *tripwire)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.disabled = 1,
	};

	tripwire->fd = perf_open(&attr, 0, -1);
	if (tripwire->fd < 0)
		return tripwire->fd;
	tripwire->page = perf_map(tripwire->fd);
	if (!tripwire->page) {
		close(tripwire->fd);
		return -ENOMEM;
	}
	tripwire->lock = tripwire->page->lock;
	return 0;
}

static int open_clocks(struct cpuclk *clk, const struct plan *plan)
{
	int error = open_tripwire(&clk->tripwire);

	clk->source = plan->source;
	clk->blank.flags = (plan->with_kernel ? 0 : CPUCLK_USER_ONLY) |
			   (plan->clocks & ITEM(REF_CYCLES) ? 0 : CPUCLK_REF_UNKNOWN);
	clk->begin = perf_begin;
	clk->end = perf_end;
	if (error)
		return error;
	if (plan->source != SOURCE_HARDWARE)
		return groups_open(&clk->clocks, &plan->counters, plan->clocks);
	error = rdpmc_open(clk, plan);
	if (error)
		return error == -EOPNOTSUPP && !plan->rdpmc_only ? 0 : error;
	clk->begin = rdpmc_begin;
	clk->end = rdpmc_end;
	return 0;
}

static int measure_overhead(struct cpuclk *clk)
{
	double cycles[EMPTY_REGIONS], ref_cycles[EMPTY_REGIONS], ns[EMPTY_REGIONS];
	struct cpuclk_result result;
	int count = 0, failures = 0;

	while (count < EMPTY_REGIONS) {
		cpuclk_begin(clk);
		if (cpuclk_end(clk, &result)) {
			if (++failures == TRIES)
				return -EBUSY;
			continue;
		}
		cycles[count] = result.cycles;
		ref_cycles[count] = result.ref_cycles;
		ns[count++] = result.elapsed_ns;
	}
	clk->blank.overhead_cycles = summarize(cycles, count).median;
	clk->blank.overhead_ref_cycles = summarize(ref_cycles, count).median;
	clk->blank.overhead_ns = summarize(ns, count).median;
	clk->begun = false;
	return 0;
}

int handle_open(const struct plan *plan, int pass, struct cpuclk **result)
{
	struct cpuclk *clk = mmap(NULL, sizeof(*clk), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int error;

	(void)pass;
	if (clk == MAP_FAILED)
		return -ENOMEM;
	clk->owner = this_thread();
	/* A child of fork() would read its parent's counts, and lacks perf's pages. */
	error = madvise(clk, sizeof(*clk), MADV_WIPEONFORK) ? -errno : open_clocks(clk, plan);
	error = error ?: measure_overhead(clk);
	if (error)
		cpuclk_close(clk);
	else
		*result = clk;
	return error;
}

int cpuclk_open(struct cpuclk **result, unsigned int flags)
{
	struct plan *plan;
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	if (flags & ~CPUCLK_RDPMC)
		return -EINVAL;
	plan = calloc(1, sizeof(*plan));
	if (!plan)
		return -ENOMEM;
	plan->target = TARGET_THREAD;
	plan->rdpmc_only = flags & CPUCLK_RDPMC;
	rdpmc_find_held_clocks(plan);
	error = plan_clocks(plan, flags & CPUCLK_RDPMC ? METHOD_PERF : METHOD_MODULE);
	error = error ?: handle_open(plan, 0, result);
	free(plan);
	return error == -ENOENT || error == -ENODATA ? -EOPNOTSUPP : error;
}

void cpuclk_close(struct cpuclk *clk)
{
	if (!clk)
		return;
	rdpmc_close(clk);
	groups_close(&clk->clocks);
	if (clk->tripwire.page) {
		perf_unmap(clk->tripwire.page);
		close(clk->tripwire.fd);
	}
	munmap(clk, sizeof(*clk));
}
