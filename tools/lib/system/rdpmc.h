/* SPDX-License-Identifier: MIT */
/* Reads a hardware counter with RDPMC, by what the kernel says in the event's page. */
#ifndef CPUCLK_RDPMC_H
#define CPUCLK_RDPMC_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * RDPMC is not ordered with other instructions. LFENCE waits for all before it and holds back
 * all after it (SDM vol. 2, "LFENCE"); Linux sets AMD's processors up to do the same.
 */
static __always_inline void rdpmc_fence(void)
{
	__asm__ __volatile__("lfence" ::: "memory");
}

/* False while the event is on no counter. */
static __always_inline bool rdpmc_read(const struct perf_event_mmap_page *page, uint64_t *pmc)
{
	uint32_t index = __atomic_load_n(&page->index, __ATOMIC_RELAXED);
	uint64_t low, high;

	if (__builtin_expect(!index, 0))
		return false;
	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
	*pmc = high << 32 | low;
	return true;
}

/* What to add to the page's "offset": the kernel starts a counter at a negative value. */
static inline int64_t rdpmc_signed(const struct perf_event_mmap_page *page, uint64_t pmc)
{
	unsigned int unused_bits = 64 - page->pmc_width;

	return (int64_t)(pmc << unused_bits) >> unused_bits;
}

#endif
