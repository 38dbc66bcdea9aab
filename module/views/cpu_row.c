// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ktime.h>

#include "cpu_row.h"
#include "hardware/isolation.h"
#include "records/slots.h"

void cpuclk_view_init(struct cpuclk_view *view, int sampled_cpu)
{
	view->asleep_before_ns = ktime_get_ns() - READ_ONCE(cpuclk_map->header.overdue_ns);
	view->has_counts = READ_ONCE(cpuclk_map->header.mperf_hz);
	view->sampled_cpu = sampled_cpu;
}

void cpuclk_view_row(const struct cpuclk_view *view, unsigned int cpu, struct cpuclk_row *row)
{
	const struct cpuclk_map_slot *slot = &cpuclk_map->slots[cpu];
	/* Pairs with the release in cpuclk_slot_publish(). */
	bool left_alone = smp_load_acquire(&slot->left_alone) || cpuclk_leave_alone(cpu);
	struct cpuclk_map_sample copy;

	cpuclk_slot_copy(cpu, &copy);
	row->sample = (struct cpuclk_sample) {
		.time_ns = copy.time_ns,
		.tsc = copy.tsc,
		.total = { .aperf = copy.aperf, .mperf = copy.mperf },
		.estimated = { .aperf = copy.aperf_estimated, .mperf = copy.mperf_estimated },
	};
	row->state = cpuclk_judge_state(copy.state, left_alone && cpu != view->sampled_cpu,
					copy.time_ns, view->asleep_before_ns);
	row->has_counts = view->has_counts && row->state != CPUCLK_UNSUPPORTED;
	row->freq_khz = row->state == CPUCLK_STALE ? 0 : copy.freq_khz;
	row->resets = READ_ONCE(slot->resets);
}
