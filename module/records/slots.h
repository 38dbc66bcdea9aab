/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's published sample, in the pages that /proc/cpuclk/map shows. That
 * CPU alone writes it, with interrupts off. Anyone may copy it, from any
 * context, and neither holds up the other.
 */
#ifndef CPUCLK_SLOTS_H
#define CPUCLK_SLOTS_H

#include "rules/map_layout.h"
#include "rules/row.h"

struct cpuclk_map {
	struct cpuclk_map_header header;
	struct cpuclk_map_slot slots[];
};

/* From vmalloc_user(), with a slot for each possible CPU. */
extern struct cpuclk_map *cpuclk_map;

int cpuclk_slots_init(void);
void cpuclk_slots_exit(void);
size_t cpuclk_map_size(void);

/* @ratio is APERF's to MPERF, or 0. */
void cpuclk_slot_publish(const struct cpuclk_sample *sample, u64 ratio, enum cpuclk_state state);
void cpuclk_slot_set_state(enum cpuclk_state state);
/* May be called from an NMI. */
void cpuclk_slot_count_reset(void);

/* Brings the rates and the interval in the header up to date. Any context. */
void cpuclk_slots_update_header(void);

static inline void cpuclk_slot_copy(unsigned int cpu, struct cpuclk_map_sample *copy)
{
	const struct cpuclk_map_slot *slot = &cpuclk_map->slots[cpu];
	u32 seq;

	do {
		/* Pairs with the release in swap_samples(). */
		seq = smp_load_acquire(&slot->seq);
		/* A copy that is torn is taken again. */
		*copy = data_race(slot->samples[seq % 2]);
		/* Pairs with the smp_wmb() in spare_sample(). */
		smp_rmb();
	} while (READ_ONCE(slot->seq) != seq);
}

#endif
