// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cache.h>
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/smp.h>
#include <linux/string.h>
#include <linux/vmalloc.h>
#include <asm/local.h>

#include "hardware/calibrate.h"
#include "hardware/isolation.h"
#include "hardware/tsc.h"
#include "params.h"
#include "rules/overdue.h"
#include "slots.h"

/* No two CPUs write to one cache line. */
static_assert(sizeof(struct cpuclk_map_header) % 64 == 0);
static_assert(sizeof(struct cpuclk_map_slot) % 64 == 0);

struct cpuclk_map *cpuclk_maps[CPUCLK_AUDIENCES] __ro_after_init;

size_t cpuclk_map_size(void)
{
	return PAGE_ALIGN(struct_size(cpuclk_maps[0], slots, nr_cpu_ids));
}

void cpuclk_slots_update_header(void)
{
	u64 interval_ns = READ_ONCE(cpuclk_params.interval_ms) * NSEC_PER_MSEC;
	unsigned int audience;

	for (audience = 0; audience < CPUCLK_AUDIENCES; audience++) {
		struct cpuclk_map_header *header = &cpuclk_maps[audience]->header;

		WRITE_ONCE(header->mperf_hz, cpuclk_mperf_hz());
		WRITE_ONCE(header->tsc_hz, cpuclk_tsc_hz());
		WRITE_ONCE(header->interval_ns, interval_ns);
		WRITE_ONCE(header->overdue_ns, cpuclk_overdue_age(interval_ns, TICK_NSEC));
	}
}

static struct cpuclk_map *__init make_map(void)
{
	struct cpuclk_map *map = vmalloc_user(cpuclk_map_size());
	u64 now_ns = ktime_get_ns();
	unsigned int cpu, state;

	if (!map)
		return NULL;
	map->header = (struct cpuclk_map_header) {
		.version = CPUCLK_MAP_VERSION,
		.header_size = sizeof(struct cpuclk_map_header),
		.slot_size = sizeof(struct cpuclk_map_slot),
		.sample_size = sizeof(struct cpuclk_map_sample),
		.slots = nr_cpu_ids,
	};
	for (state = 0; state < CPUCLK_STATES; state++)
		strscpy(map->header.state_names[state], cpuclk_state_name(state),
			sizeof(*map->header.state_names));
	for_each_possible_cpu(cpu)
		map->slots[cpu].samples[0] = (struct cpuclk_map_sample) {
			.time_ns = now_ns,
			.state = CPUCLK_OFFLINE,
		};
	return map;
}

/* A page that is still mapped lives on until its last mapping goes. */
void cpuclk_slots_exit(void)
{
	vfree(cpuclk_maps[CPUCLK_PUBLIC]);
	vfree(cpuclk_maps[CPUCLK_PRIVILEGED]);
}

int __init cpuclk_slots_init(void)
{
	cpuclk_maps[CPUCLK_PUBLIC] = make_map();
	cpuclk_maps[CPUCLK_PRIVILEGED] = make_map();
	if (!cpuclk_maps[CPUCLK_PUBLIC] || !cpuclk_maps[CPUCLK_PRIVILEGED]) {
		cpuclk_slots_exit();
		return -ENOMEM;
	}
	cpuclk_slots_update_header();
	return 0;
}

/* The one that readers are not using. */
static struct cpuclk_map_sample *spare_sample(struct cpuclk_map_slot *slot)
{
	lockdep_assert_irqs_disabled();
	/* Whoever sees a write to it also sees the change of @seq that made it spare. */
	smp_wmb();
	return &slot->samples[(slot->seq + 1) % 2];
}

static void swap_samples(struct cpuclk_map_slot *slot)
{
	/* Pairs with the acquire in cpuclk_slot_copy(), and in readers of the map. */
	smp_store_release(&slot->seq, slot->seq + 1);
}

void cpuclk_slot_write(enum cpuclk_audience audience, unsigned int cpu,
		       const struct cpuclk_sample *sample, u32 khz, enum cpuclk_state state)
{
	struct cpuclk_map_slot *slot = &cpuclk_maps[audience]->slots[cpu];
	const struct cpuclk_map_sample *old = &slot->samples[slot->seq % 2];

	/* The kernel refines the TSC's rate after boot, and tells nobody. */
	if (audience == CPUCLK_PUBLIC &&
	    unlikely(cpuclk_mperf_hz() != READ_ONCE(cpuclk_maps[audience]->header.mperf_hz)))
		cpuclk_slots_update_header();
	*spare_sample(slot) = (struct cpuclk_map_sample) {
		.time_ns = max(old->time_ns, sample->time_ns),
		.tsc = max(old->tsc, sample->tsc),
		.aperf = max(old->aperf, sample->total.aperf),
		.mperf = max(old->mperf, sample->total.mperf),
		.aperf_estimated = max(old->aperf_estimated, sample->estimated.aperf),
		.mperf_estimated = max(old->mperf_estimated, sample->estimated.mperf),
		.freq_khz = khz,
		.state = state,
	};
	if (audience == CPUCLK_PUBLIC)
		WRITE_ONCE(slot->resets,
			   READ_ONCE(cpuclk_maps[CPUCLK_PRIVILEGED]->slots[cpu].resets));
	swap_samples(slot);
	/* Afterwards, so that the old sample of a CPU which comes back never counts as fresh. */
	smp_store_release(&slot->left_alone, cpuclk_leave_alone(cpu));
	WRITE_ONCE(slot->isolated_since, false);
}

void cpuclk_slot_set_state(unsigned int cpu, enum cpuclk_state state)
{
	unsigned int audience;

	for (audience = 0; audience < CPUCLK_AUDIENCES; audience++) {
		struct cpuclk_map_slot *slot = &cpuclk_maps[audience]->slots[cpu];
		struct cpuclk_map_sample sample = slot->samples[slot->seq % 2];

		if (sample.state == state)
			continue;
		sample.state = state;
		*spare_sample(slot) = sample;
		swap_samples(slot);
	}
}

/* One instruction, which an NMI cannot split. */
void cpuclk_slot_count_reset(void)
{
	local_inc((local_t *)&cpuclk_maps[CPUCLK_PRIVILEGED]->slots[raw_smp_processor_id()].resets);
}
