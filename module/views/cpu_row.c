// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ktime.h>

#include "cpu_row.h"
#include "hardware/isolation.h"
#include "sampling/release.h"

static void init_view(struct cpuclk_view *view, enum cpuclk_audience audience, int sampled_cpu)
{
	u64 now_ns = ktime_get_ns();

	/* A reader on an isolated CPU may be the only one awake. */
	cpuclk_release_sleepers(now_ns);
	view->map = cpuclk_maps[audience];
	view->asleep_before_ns = now_ns - READ_ONCE(view->map->header.overdue_ns);
	view->has_counts = READ_ONCE(view->map->header.mperf_hz);
	view->sampled_cpu = sampled_cpu;
}

void cpuclk_view_public(struct cpuclk_view *view)
{
	init_view(view, CPUCLK_PUBLIC, -1);
}

void cpuclk_view_privileged(struct cpuclk_view *view, int sampled_cpu)
{
	init_view(view, CPUCLK_PRIVILEGED, sampled_cpu);
}

void cpuclk_view_row(const struct cpuclk_view *view, unsigned int cpu, struct cpuclk_row *row)
{
	const struct cpuclk_map_slot *slot = &view->map->slots[cpu];
	/* Pairs with the release in cpuclk_slot_write(). */
	bool left_alone = smp_load_acquire(&slot->left_alone) || cpuclk_leave_alone(cpu);
	struct cpuclk_map_sample copy;

	cpuclk_slot_copy(slot, &copy);
	row->sample = (struct cpuclk_sample) {
		.time_ns = copy.time_ns,
		.tsc = copy.tsc,
		.total = { .aperf = copy.aperf, .mperf = copy.mperf },
		.estimated = { .aperf = copy.aperf_estimated, .mperf = copy.mperf_estimated },
	};
	row->state = cpuclk_judge_state(copy.state, left_alone && cpu != view->sampled_cpu,
					copy.time_ns, view->asleep_before_ns);
	row->has_counts = view->has_counts && cpuclk_state_has_counts(row->state);
	row->freq_khz = copy.freq_khz;
	row->resets = READ_ONCE(slot->resets);
}
