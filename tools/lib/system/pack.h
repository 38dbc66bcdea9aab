/* SPDX-License-Identifier: MIT */
/* Packs items into the fewest passes, knowing only a judge of what fits in one. */
#ifndef CPUCLK_PACK_H
#define CPUCLK_PACK_H

#include <stdbool.h>
#include <stdint.h>

/* A set of items is a word, with a bit for each. */
#define MAX_ITEMS 64
#define ITEM(number) (1ULL << (number))
#define for_each_item(item, set) \
	for (int item = next_item(set, 0); item < MAX_ITEMS; item = next_item(set, item + 1))

static inline int next_item(uint64_t set, int from)
{
	return from < MAX_ITEMS && set >> from ? from + __builtin_ctzll(set >> from) : MAX_ITEMS;
}

typedef bool pack_judge(uint64_t items, void *context);

/*
 * Fills @passes and returns their number. Each item must fit alone; every pass is a set that
 * the judge has accepted, and it is asked about no set twice.
 *
 * The number is the least possible where each item needs one of some counters, directly or
 * through a selector register. Under other rules it is the least for up to 10 items, and
 * for more the least that a bounded search finds.
 */
int pack(uint64_t items, pack_judge *judge, void *context, uint64_t passes[MAX_ITEMS]);

#endif
