// SPDX-License-Identifier: MIT
/* Reads the hardware's clocks at the ends of a region. Each instruction is part of its cost. */
#include <errno.h>
#include <stddef.h>

#include "rdpmc.h"
#include "system/rdpmc.h"

#define NOINLINE __attribute__((noinline))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

static __always_inline uint32_t locks(struct pages pages)
{
	return pages.cycles->lock + pages.ref->lock;
}

static __always_inline bool read_hardware(struct pages pages, uint64_t pmc[RDPMC_CLOCKS],
					  uint64_t *tsc)
{
	rdpmc_fence();
	if (!rdpmc_read(pages.cycles, &pmc[CYCLES]) ||
	    (!unlikely(pages.ref == pages.cycles) && !rdpmc_read(pages.ref, &pmc[REF_CYCLES])))
		return false;
	*tsc = __builtin_ia32_rdtsc();
	rdpmc_fence();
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
static __always_inline bool read_counters(struct pages pages, struct rdpmc_reading *now)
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

static uint64_t count(const struct rdpmc_reading *reading, int event)
{
	return reading->page[event].offset + rdpmc_signed(reading->page, reading->pmc[event]);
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
static uint64_t scheduler_ns(const struct rdpmc_reading *reading)
{
	return reading->page->time_zero + tsc_to_ns(reading->page, reading->tsc);
}

/* Asks the vDSO, for where the pages cannot turn the TSC into time, as in most guests. */
static NOINLINE int take_time(uint64_t *time_ns, uint64_t since_ns)
{
	*time_ns = clock_ns(CLOCK_MONOTONIC) - since_ns;
	return 0;
}

static __always_inline int begun(struct cpuclk *clk)
{
	clk->begun = true;
	if (unlikely(!clocks_of(clk)->start.page->cap_user_time_zero))
		return take_time(&clk->start_ns, 0);
	return 0;
}

/* Only the group for the present kind of core is on the counters: finds it, and puts it first. */
static NOINLINE int begin_on_any_core(struct cpuclk *clk)
{
	event_set_rearm(&clocks_of(clk)->events);
	for (struct pages *pages = clocks_of(clk)->pages; pages->cycles; pages++) {
		struct pages first = clocks_of(clk)->pages[0];

		clocks_of(clk)->pages[0] = *pages;
		*pages = first;
		if (read_counters(*clocks_of(clk)->pages, &clocks_of(clk)->start))
			return begun(clk);
	}
	clk->begun = false;
	return -EAGAIN;
}

static int rdpmc_begin(struct cpuclk *clk)
{
	if (unlikely(event_set_was_toggled(&clocks_of(clk)->events) ||
		     !read_counters(*clocks_of(clk)->pages, &clocks_of(clk)->start)))
		return begin_on_any_core(clk);
	return begun(clk);
}

/* The kernel has stopped the counters since the start, and may have moved or reloaded them. */
static NOINLINE int end_after_switch(const struct cpuclk *clk, struct cpuclk_result *result)
{
	const struct rdpmc_reading *start = &clocks_of(clk)->start;
	struct rdpmc_reading now;

	if (!read_counters(*clocks_of(clk)->pages, &now) || event_set_was_toggled(&clocks_of(clk)->events) ||
	    missed_ns(now.page) != missed_ns(start->page) ||
	    now.page->capabilities != start->page->capabilities)
		return -EAGAIN;
	*result = clk->blank;
	result->cycles = count(&now, CYCLES) - count(start, CYCLES);
	if (clocks_of(clk)->pages->ref != clocks_of(clk)->pages->cycles)
		result->ref_cycles = count(&now, REF_CYCLES) - count(start, REF_CYCLES);
	if (!now.page->cap_user_time_zero)
		return take_time(&result->elapsed_ns, clk->start_ns);
	result->elapsed_ns = scheduler_ns(&now) - scheduler_ns(start);
	return 0;
}

static int rdpmc_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	const struct rdpmc_reading *start = &clocks_of(clk)->start;
	uint64_t pmc[RDPMC_CLOCKS] = { [REF_CYCLES] = start->pmc[REF_CYCLES] }, tsc;
	struct pages pages = *clocks_of(clk)->pages;

	if (unlikely(!read_hardware(pages, pmc, &tsc) || locks(pages) != start->locks))
		return end_after_switch(clk, result);
	*result = clk->blank;
	result->cycles = (pmc[CYCLES] - start->pmc[CYCLES]) & clocks_of(clk)->pmc_mask;
	result->ref_cycles = (pmc[REF_CYCLES] - start->pmc[REF_CYCLES]) & clocks_of(clk)->pmc_mask;
	if (unlikely(!start->page->cap_user_time_zero))
		return take_time(&result->elapsed_ns, clk->start_ns);
	result->elapsed_ns = tsc_to_ns(start->page, tsc - start->tsc);
	return 0;
}

const struct region_ends rdpmc_ends = { rdpmc_begin, rdpmc_end };
