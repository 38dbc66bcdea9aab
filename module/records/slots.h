/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's latest sample, in the pages that /proc/cpuclk/map shows. A slot changes
 * under its CPU's lock in publisher.c. Anyone may copy it, from any context, and
 * neither holds up the other.
 */
#ifndef CPUCLK_SLOTS_H
#define CPUCLK_SLOTS_H

#include "rules/row.h"

enum cpuclk_audience {
	CPUCLK_PUBLIC,		/* only what rules/publish.h lets through */
	CPUCLK_PRIVILEGED,	/* also the samples that privileged readers ask for */
	CPUCLK_AUDIENCES
};

struct cpuclk_map {
	struct cpuclk_map_header header;
	struct cpuclk_map_slot slots[];
};

/* Each is from vmalloc_user(), and has a slot for each possible CPU. */
extern struct cpuclk_map *cpuclk_maps[CPUCLK_AUDIENCES];

int cpuclk_slots_init(void);
void cpuclk_slots_exit(void);
size_t cpuclk_map_size(void);

/* A count that is higher in the slot already stays as it is. @khz is 0 where unknown. */
void cpuclk_slot_write(enum cpuclk_audience audience, unsigned int cpu,
		       const struct cpuclk_sample *sample, u32 khz, enum cpuclk_state state);
/* For both audiences. */
void cpuclk_slot_set_state(unsigned int cpu, enum cpuclk_state state);
/* For the calling CPU, also from an NMI. The public sees it with the next sample. */
void cpuclk_slot_count_reset(void);

/* Brings the rates and the interval in the headers up to date. Any context. */
void cpuclk_slots_update_header(void);

static inline void cpuclk_slot_copy(const struct cpuclk_map_slot *slot,
				    struct cpuclk_map_sample *copy)
{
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
