// SPDX-License-Identifier: GPL-2.0-only
/* The published results, and the state that a reader is told. */
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/seqlock.h>

#include "hardware/isolation.h"
#include "hardware/source.h"
#include "sampling/recheck.h"
#include "snapshot.h"

struct snapshot {
	seqcount_t seq;		/* guards @state, @sample and @ratio */
	u8 state;
	struct cpuclk_sample sample;
	u64 ratio;
	u64 resets;
};

static struct snapshot __percpu *snapshots __ro_after_init;

int __init cpuclk_snapshot_init(void)
{
	u64 now_ns = ktime_get_ns();
	unsigned int cpu;

	snapshots = __alloc_percpu(sizeof(struct snapshot), SMP_CACHE_BYTES);
	if (!snapshots)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct snapshot *snapshot = per_cpu_ptr(snapshots, cpu);

		seqcount_init(&snapshot->seq);
		snapshot->state = CPUCLK_OFFLINE;
		snapshot->sample.time_ns = now_ns;
	}
	return 0;
}

void cpuclk_snapshot_exit(void)
{
	free_percpu(snapshots);
}

void cpuclk_snapshot_publish(const struct cpuclk_sample *sample, u64 ratio,
			     enum cpuclk_state state)
{
	struct snapshot *snapshot = this_cpu_ptr(snapshots);

	lockdep_assert_irqs_disabled();
	write_seqcount_begin(&snapshot->seq);
	snapshot->sample = *sample;
	snapshot->ratio = ratio;
	snapshot->state = state;
	write_seqcount_end(&snapshot->seq);
}

void cpuclk_snapshot_set_state(enum cpuclk_state state)
{
	const struct snapshot *snapshot = this_cpu_ptr(snapshots);

	cpuclk_snapshot_publish(&snapshot->sample, snapshot->ratio, state);
}

void cpuclk_snapshot_count_reset(void)
{
	this_cpu_inc(snapshots->resets);
}

void cpuclk_view_init(struct cpuclk_view *view, int sampled_cpu)
{
	/* A CPU that does anything at all is sampled well before its sample is this old. */
	u64 max_age_ns = READ_ONCE(cpuclk_params.interval_ms) * (NSEC_PER_MSEC * 5 / 4) +
			 3 * TICK_NSEC;

	view->idle_before_ns = ktime_get_ns() - max_age_ns;
	view->mperf_khz = cpuclk_mperf_khz();
	view->sampled_cpu = sampled_cpu;
}

void cpuclk_view_row(const struct cpuclk_view *view, unsigned int cpu, struct cpuclk_row *row)
{
	const struct snapshot *snapshot = per_cpu_ptr(snapshots, cpu);
	enum cpuclk_state state;
	unsigned int seq;
	u64 ratio;

	do {
		seq = read_seqcount_begin(&snapshot->seq);
		row->sample = snapshot->sample;
		ratio = snapshot->ratio;
		state = snapshot->state;
	} while (read_seqcount_retry(&snapshot->seq, seq));

	if (likely(state == CPUCLK_RUNNING || state == CPUCLK_IDLE)) {
		if ((cpumask_test_cpu(cpu, &cpuclk_parked) || cpuclk_leave_alone(cpu)) &&
		    cpu != view->sampled_cpu) {
			state = CPUCLK_STALE;
			ratio = 0;
		} else if ((s64)row->sample.time_ns < view->idle_before_ns) {
			state = CPUCLK_IDLE;
		}
	}
	row->state = state;
	row->has_counts = view->mperf_khz && state != CPUCLK_UNSUPPORTED;
	row->freq_khz = cpuclk_scale_khz(ratio, view->mperf_khz);
	row->resets = READ_ONCE(snapshot->resets);
}
