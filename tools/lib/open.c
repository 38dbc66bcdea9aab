// SPDX-License-Identifier: GPL-2.0-only
/* Opens the events for a thread, makes sure that they count, and measures an empty region. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "handle.h"

#define EMPTY_REGIONS 31
/* A region fails where the thread moves to another kind of core, which is rare. */
#define TRIES 8

static int add_event(struct cpuclk *clk, struct group *group, uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.exclude_kernel = !!(clk->blank.flags & CPUCLK_USER_ONLY),
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, group->events ? group->fd[0] : -1,
			 PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == EPERM ? -EACCES : -errno;
	group->fd[group->events++] = fd;
	return 0;
}

static int add_counter(struct cpuclk *clk, struct group *group, uint64_t config)
{
	int event = group->events, error = add_event(clk, group, PERF_TYPE_HARDWARE, config);
	struct perf_event_mmap_page *page;

	if (error)
		return error == -ENOENT || error == -ENODEV || error == -EINVAL ? -EOPNOTSUPP : error;
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, group->fd[event], 0);
	if (page == MAP_FAILED)
		return -ENOMEM;
	if (event == CYCLES)
		group->pages.cycles = page;
	group->pages.ref = page;
	clk->pmc_mask = UINT64_MAX >> (-page->pmc_width & 63);
	return page->cap_user_rdpmc ? 0 : -EOPNOTSUPP;
}

static void close_events(struct cpuclk *clk)
{
	for (struct group *group = clk->groups; group->events; group++) {
		if (group->pages.ref != group->pages.cycles)
			munmap(group->pages.ref, getpagesize());
		if (group->pages.cycles)
			munmap(group->pages.cycles, getpagesize());
		while (group->events)
			close(group->fd[--group->events]);
	}
	memset(clk->groups, 0, sizeof(clk->groups));
}

static int measure(struct cpuclk *clk, int rounds, struct cpuclk_result *result)
{
	for (int try = 0; try < TRIES; try++) {
		int error = cpuclk_begin(clk);

		for (int i = 0; i < rounds; i++)
			__asm__ __volatile__("");
		error = error ?: cpuclk_end(clk, result);
		if (error != -EAGAIN)
			return error;
	}
	return -EBUSY;
}

/*
 * The kernel accepts a group that it can never schedule, and a hypervisor or the Pentium 4's
 * driver an event that never counts. The spin outlasts a step of the reference counter.
 */
static int check_counting(struct cpuclk *clk)
{
	struct cpuclk_result result;
	int error = measure(clk, 10000, &result);

	if (error)
		return error;
	return result.cycles && (result.ref_cycles || result.flags & CPUCLK_REF_UNKNOWN) ?
	       0 : -EOPNOTSUPP;
}

static int try_counters(struct cpuclk *clk)
{
	struct core_kind kinds[MAX_CORE_KINDS];
	int count = pmu_find_core_kinds(kinds), error = 0;

	close_events(clk);
	for (int i = 0; i < count && !error; i++) {
		error = add_counter(clk, &clk->groups[i],
				    pmu_generic_config(&kinds[i], PERF_COUNT_HW_CPU_CYCLES));
		if (!error && !(clk->blank.flags & CPUCLK_REF_UNKNOWN))
			error = add_counter(clk, &clk->groups[i],
					    pmu_generic_config(&kinds[i], PERF_COUNT_HW_REF_CPU_CYCLES));
	}
	return error ?: check_counting(clk);
}

static int open_counters(struct cpuclk *clk)
{
	int error = try_counters(clk);

	if (error == -EACCES) {
		clk->blank.flags |= CPUCLK_USER_ONLY;
		error = try_counters(clk);
	}
	if (error == -EOPNOTSUPP || error == -EBUSY) {
		clk->blank.flags |= CPUCLK_REF_UNKNOWN;
		error = try_counters(clk);
	}
	return error;
}

static int open_module(struct cpuclk *clk)
{
	struct module_pmu pmu;
	int error = 0;

	errno = 0;
	if (!pmu_find_module(&pmu))
		return errno == EMFILE || errno == ENFILE ? -errno : -ENODEV;
	for (int i = 0; i < CLOCK_EVENTS && !error; i++)
		error = add_event(clk, clk->groups, pmu.type, pmu.config[i]);
	return error == -ENOENT ? -ENODEV : error;
}

static int compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static uint64_t median(uint64_t values[EMPTY_REGIONS])
{
	qsort(values, EMPTY_REGIONS, sizeof(*values), compare);
	return values[EMPTY_REGIONS / 2];
}

static int measure_overhead(struct cpuclk *clk)
{
	uint64_t cycles[EMPTY_REGIONS], ref_cycles[EMPTY_REGIONS], ns[EMPTY_REGIONS];
	struct cpuclk_result result;
	int count = 0, failures = 0;

	/* As a caller does it: measure()'s loop would be a part of the region. */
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
	clk->blank.overhead_cycles = median(cycles);
	clk->blank.overhead_ref_cycles = median(ref_cycles);
	clk->blank.overhead_ns = median(ns);
	return 0;
}

int cpuclk_open(struct cpuclk **result, unsigned int flags)
{
	int error, idle = flags & CPUCLK_RDPMC ? RDPMC_IDLE : MODULE_IDLE;
	struct cpuclk *clk;

	if (!result)
		return -EINVAL;
	*result = NULL;
	if (flags & ~CPUCLK_RDPMC)
		return -EINVAL;
	clk = mmap(NULL, sizeof(*clk), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (clk == MAP_FAILED)
		return -ENOMEM;
	clk->owner = this_thread();
	clk->state = idle;
	/* A child of fork() would read its parent's counts, and lacks perf's pages. */
	if (madvise(clk, sizeof(*clk), MADV_WIPEONFORK))
		error = -errno;
	else
		error = idle == RDPMC_IDLE ? open_counters(clk) : open_module(clk);
	error = error ?: measure_overhead(clk);
	clk->state = idle;
	if (error)
		cpuclk_close(clk);
	else
		*result = clk;
	return error;
}

void cpuclk_close(struct cpuclk *clk)
{
	if (!clk)
		return;
	close_events(clk);
	munmap(clk, sizeof(*clk));
}
