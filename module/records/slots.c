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

struct cpuclk_map *cpuclk_map __ro_after_init;
/* Tells cheaply whether the rates in the header are current. */
static u32 header_mperf_khz __read_mostly;

size_t cpuclk_map_size(void)
{
	return PAGE_ALIGN(struct_size(cpuclk_map, slots, nr_cpu_ids));
}

void cpuclk_slots_update_header(void)
{
	u64 interval_ns = READ_ONCE(cpuclk_params.interval_ms) * NSEC_PER_MSEC;

	WRITE_ONCE(header_mperf_khz, cpuclk_mperf_khz());
	WRITE_ONCE(cpuclk_map->header.mperf_hz, cpuclk_mperf_hz());
	WRITE_ONCE(cpuclk_map->header.tsc_hz, cpuclk_tsc_hz());
	WRITE_ONCE(cpuclk_map->header.interval_ns, interval_ns);
	WRITE_ONCE(cpuclk_map->header.overdue_ns, cpuclk_overdue_age(interval_ns, TICK_NSEC));
}

int __init cpuclk_slots_init(void)
{
	u64 now_ns = ktime_get_ns();
	unsigned int cpu, state;

	cpuclk_map = vmalloc_user(cpuclk_map_size());
	if (!cpuclk_map)
		return -ENOMEM;
	cpuclk_map->header = (struct cpuclk_map_header) {
		.version = CPUCLK_MAP_VERSION,
		.header_size = sizeof(struct cpuclk_map_header),
		.slot_size = sizeof(struct cpuclk_map_slot),
		.sample_size = sizeof(struct cpuclk_map_sample),
		.slots = nr_cpu_ids,
	};
	for (state = 0; state < CPUCLK_STATES; state++)
		strscpy(cpuclk_map->header.state_names[state], cpuclk_state_name(state),
			sizeof(*cpuclk_map->header.state_names));
	cpuclk_slots_update_header();
	for_each_possible_cpu(cpu)
		cpuclk_map->slots[cpu].samples[0] = (struct cpuclk_map_sample) {
			.time_ns = now_ns,
			.state = CPUCLK_OFFLINE,
		};
	return 0;
}

/* A page that is still mapped lives on until its last mapping goes. */
void cpuclk_slots_exit(void)
{
	vfree(cpuclk_map);
}

/* The one that readers are not using. */
static __always_inline struct cpuclk_map_sample *spare_sample(struct cpuclk_map_slot *slot)
{
	lockdep_assert_irqs_disabled();
	/* Whoever sees a write to it also sees the change of @seq that made it spare. */
	smp_wmb();
	return &slot->samples[(slot->seq + 1) % 2];
}

static __always_inline void swap_samples(struct cpuclk_map_slot *slot)
{
	/* Pairs with the acquire in cpuclk_slot_copy(), and in readers of the map. */
	smp_store_release(&slot->seq, slot->seq + 1);
}

void cpuclk_slot_publish(const struct cpuclk_sample *sample, u64 ratio, enum cpuclk_state state)
{
	unsigned int cpu = smp_processor_id();
	struct cpuclk_map_slot *slot = &cpuclk_map->slots[cpu];
	u32 mperf_khz = cpuclk_mperf_khz();

	/* The kernel refines the TSC's rate after boot, and tells nobody. */
	if (unlikely(mperf_khz != READ_ONCE(header_mperf_khz)))
		cpuclk_slots_update_header();
	*spare_sample(slot) = (struct cpuclk_map_sample) {
		.time_ns = sample->time_ns,
		.tsc = sample->tsc,
		.aperf = sample->total.aperf,
		.mperf = sample->total.mperf,
		.aperf_estimated = sample->estimated.aperf,
		.mperf_estimated = sample->estimated.mperf,
		.freq_khz = cpuclk_scale_khz(ratio, mperf_khz),
		.state = state,
	};
	swap_samples(slot);
	/* Afterwards, so that the old sample of a CPU which comes back never counts as fresh. */
	smp_store_release(&slot->left_alone, cpuclk_leave_alone(cpu));
	WRITE_ONCE(slot->isolated_since, false);
}

void cpuclk_slot_set_state(enum cpuclk_state state)
{
	struct cpuclk_map_slot *slot = &cpuclk_map->slots[smp_processor_id()];
	struct cpuclk_map_sample sample = slot->samples[slot->seq % 2];

	if (sample.state == state)
		return;
	sample.state = state;
	*spare_sample(slot) = sample;
	swap_samples(slot);
}

/* One instruction, which an NMI cannot split. */
void cpuclk_slot_count_reset(void)
{
	local_inc((local_t *)&cpuclk_map->slots[raw_smp_processor_id()].resets);
}
