// SPDX-License-Identifier: GPL-2.0-only
/* Reads the counts at the two ends of a region. Each instruction here is part of its cost. */
#include <errno.h>
#include <stddef.h>
#include <time.h>
#include <unistd.h>

#include "handle.h"

#define NOINLINE __attribute__((noinline))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

_Static_assert(sizeof(struct cpuclk_result) == 128, "callers have compiled this size in");

static uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/*
 * RDPMC is not ordered with other instructions. LFENCE waits for all before it and holds back
 * all after it (SDM vol. 2, "LFENCE"); Linux sets AMD's processors up to do the same.
 */
static __always_inline void fence(void)
{
	__asm__ __volatile__("lfence" ::: "memory");
}

static __always_inline uint32_t locks(struct pages pages)
{
	return pages.cycles->lock + pages.ref->lock;
}

/* False while the event is on no counter. */
static __always_inline bool read_pmc(const struct perf_event_mmap_page *page, uint64_t *pmc)
{
	uint32_t index = __atomic_load_n(&page->index, __ATOMIC_RELAXED);
	uint64_t low, high;

	if (unlikely(!index))
		return false;
	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
	*pmc = high << 32 | low;
	return true;
}

static __always_inline bool read_hardware(struct pages pages, uint64_t pmc[COUNTERS], uint64_t *tsc)
{
	fence();
	if (!read_pmc(pages.cycles, &pmc[CYCLES]) ||
	    (!unlikely(pages.ref == pages.cycles) && !read_pmc(pages.ref, &pmc[REF_CYCLES])))
		return false;
	*tsc = __builtin_ia32_rdtsc();
	fence();
	return true;
}

/* From "lock" up to the field @end, in a few wide moves. */
#define COPY_PAGE(to, from, end) \
	memcpy((char *)(to) + FIELD(lock), (char *)(from) + FIELD(lock), FIELD(end) - FIELD(lock))
#define FIELD(name) offsetof(struct perf_event_mmap_page, name)

/*
 * The protocol is that of struct perf_event_mmap_page: the kernel raises "lock" whenever it
 * changes a page, as at a context switch, and what was read meanwhile is void.
 */
static __always_inline bool read_counters(struct pages pages, struct counter_reading *now)
{
	do {
		now->locks = locks(pages);
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		COPY_PAGE(&now->page[CYCLES], pages.cycles, size);
		COPY_PAGE(&now->page[REF_CYCLES], pages.ref, time_enabled);
		if (!read_hardware(pages, now->pmc, &now->tsc))
			return false;
	} while (unlikely(now->locks != locks(pages)));
	return true;
}

static uint64_t count(const struct counter_reading *reading, int event)
{
	unsigned int unused_bits = 64 - reading->page[CYCLES].pmc_width;

	return reading->page[event].offset +
	       ((int64_t)(reading->pmc[event] << unused_bits) >> unused_bits);
}

/* How long the thread has run while its group was on no counter. */
static uint64_t missed_ns(const struct perf_event_mmap_page *page)
{
	return page->time_enabled - page->time_running;
}

static __always_inline uint64_t tsc_to_ns(const struct perf_event_mmap_page *page, uint64_t tsc)
{
	return (__uint128_t)tsc * page->time_mult >> (page->time_shift & 63);
}

/* The scheduler's clock, which unlike the bare TSC carries on over a suspend. */
static uint64_t scheduler_ns(const struct counter_reading *reading)
{
	return reading->page->time_zero + tsc_to_ns(reading->page, reading->tsc);
}

/* For the module, and where the pages cannot tell the time, as in most guests. */
static NOINLINE int take_time(uint64_t *time_ns, uint64_t since_ns)
{
	*time_ns = monotonic_ns() - since_ns;
	return 0;
}

static __always_inline int begun(struct cpuclk *clk)
{
	clk->state = RDPMC_BEGUN;
	if (unlikely(!clk->start.counters.page->cap_user_time_zero))
		return take_time(&clk->start_ns, 0);
	return 0;
}

/* Only the group for the present kind of core is on the counters. */
static NOINLINE int begin_on_any_core(struct cpuclk *clk)
{
	for (struct group *group = clk->groups; group->events; group++) {
		struct group first = clk->groups[0];

		clk->groups[0] = *group;
		*group = first;
		if (read_counters(clk->groups->pages, &clk->start.counters))
			return begun(clk);
	}
	clk->state = RDPMC_IDLE;
	return -EAGAIN;
}

/* The kernel has stopped the counters since the start, and may have moved or reloaded them. */
static NOINLINE int end_after_switch(const struct cpuclk *clk, struct cpuclk_result *result)
{
	const struct counter_reading *start = &clk->start.counters;
	struct counter_reading now;

	if (!read_counters(clk->groups->pages, &now) ||
	    missed_ns(now.page) != missed_ns(start->page) ||
	    now.page->capabilities != start->page->capabilities)
		return -EAGAIN;
	*result = clk->blank;
	result->cycles = count(&now, CYCLES) - count(start, CYCLES);
	if (clk->groups->events > REF_CYCLES)
		result->ref_cycles = count(&now, REF_CYCLES) - count(start, REF_CYCLES);
	if (!now.page->cap_user_time_zero)
		return take_time(&result->elapsed_ns, clk->start_ns);
	result->elapsed_ns = scheduler_ns(&now) - scheduler_ns(start);
	return 0;
}

static __always_inline int end_counters(const struct cpuclk *clk, struct cpuclk_result *result)
{
	const struct counter_reading *start = &clk->start.counters;
	uint64_t pmc[COUNTERS] = { [REF_CYCLES] = start->pmc[REF_CYCLES] }, tsc;
	struct pages pages = clk->groups->pages;

	if (unlikely(!read_hardware(pages, pmc, &tsc) || locks(pages) != start->locks))
		return end_after_switch(clk, result);
	*result = clk->blank;
	result->cycles = (pmc[CYCLES] - start->pmc[CYCLES]) & clk->pmc_mask;
	result->ref_cycles = (pmc[REF_CYCLES] - start->pmc[REF_CYCLES]) & clk->pmc_mask;
	if (unlikely(!start->page->cap_user_time_zero))
		return take_time(&result->elapsed_ns, clk->start_ns);
	result->elapsed_ns = tsc_to_ns(start->page, tsc - start->tsc);
	return 0;
}

static int read_module(const struct cpuclk *clk, struct module_reading *now)
{
	ssize_t size = read(clk->groups->fd[CYCLES], now, sizeof(*now));

	return size == sizeof(*now) ? 0 : size < 0 ? -errno : -EAGAIN;
}

static NOINLINE int begin_module(struct cpuclk *clk)
{
	int error;

	clk->start_ns = monotonic_ns();
	error = read_module(clk, &clk->start.module);
	clk->state = error ? MODULE_IDLE : MODULE_BEGUN;
	return error;
}

static NOINLINE int end_module(const struct cpuclk *clk, struct cpuclk_result *result)
{
	const struct module_reading *start = &clk->start.module;
	struct module_reading now;
	int error = read_module(clk, &now);

	if (error)
		return error;
	/* No time passes for events that are switched off, or whose thread has ended. */
	if (now.running_ns - start->running_ns != now.enabled_ns - start->enabled_ns ||
	    (now.running_ns == start->running_ns && now.count[CYCLES] == start->count[CYCLES]))
		return -EAGAIN;
	*result = clk->blank;
	result->cycles = now.count[CYCLES] - start->count[CYCLES];
	result->ref_cycles = now.count[REF_CYCLES] - start->count[REF_CYCLES];
	result->estimated_cycles = now.count[ESTIMATED_CYCLES] - start->count[ESTIMATED_CYCLES];
	result->estimated_ref_cycles =
		now.count[ESTIMATED_REF_CYCLES] - start->count[ESTIMATED_REF_CYCLES];
	if (result->estimated_cycles || result->estimated_ref_cycles)
		result->flags |= CPUCLK_ESTIMATED;
	return take_time(&result->elapsed_ns, clk->start_ns);
}

int cpuclk_begin(struct cpuclk *clk)
{
	if (unlikely(!clk))
		return -EINVAL;
	if (unlikely(clk->owner != this_thread()))
		return -EPERM;
	if (unlikely(clk->state < RDPMC_IDLE))
		return begin_module(clk);
	if (unlikely(!read_counters(clk->groups->pages, &clk->start.counters)))
		return begin_on_any_core(clk);
	return begun(clk);
}

int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	if (unlikely(!clk || !result))
		return -EINVAL;
	if (unlikely(clk->owner != this_thread()))
		return -EPERM;
	if (unlikely(clk->state != RDPMC_BEGUN))
		return clk->state == MODULE_BEGUN ? end_module(clk, result) : -EINVAL;
	return end_counters(clk, result);
}
