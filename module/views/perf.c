// SPDX-License-Identifier: GPL-2.0-only
/* The perf PMU "cpuclk": an event counts what a total gains while the event is on a CPU. */
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/perf_event.h>

#include "access.h"
#include "compat.h"
#include "hardware/source.h"
#include "sampling/sampler.h"
#include "views.h"

static const size_t event_offsets[] = {
	[CPUCLK_TOTAL_APERF] = offsetof(struct cpuclk_ledger, total.aperf),
	[CPUCLK_TOTAL_MPERF] = offsetof(struct cpuclk_ledger, total.mperf),
	[CPUCLK_TOTAL_APERF_ESTIMATED] = offsetof(struct cpuclk_ledger, estimated.aperf),
	[CPUCLK_TOTAL_MPERF_ESTIMATED] = offsetof(struct cpuclk_ledger, estimated.mperf),
};

PMU_EVENT_ATTR_STRING(aperf, event_aperf, "event=0x00");
PMU_EVENT_ATTR_STRING(mperf, event_mperf, "event=0x01");
PMU_EVENT_ATTR_STRING(aperf_estimated, event_aperf_estimated, "event=0x02");
PMU_EVENT_ATTR_STRING(mperf_estimated, event_mperf_estimated, "event=0x03");
PMU_FORMAT_ATTR(event, "config:0-63");

static struct attribute *event_files[] = {
	&event_aperf.attr.attr,
	&event_mperf.attr.attr,
	&event_aperf_estimated.attr.attr,
	&event_mperf_estimated.attr.attr,
	NULL
};

static struct attribute *format_files[] = { &format_attr_event.attr, NULL };

static const struct attribute_group event_group = { .name = "events", .attrs = event_files };
static const struct attribute_group format_group = { .name = "format", .attrs = format_files };
static const struct attribute_group *groups[] = { &event_group, &format_group, NULL };

static int event_init(struct perf_event *event)
{
	u64 number = event->attr.config;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (number >= ARRAY_SIZE(event_offsets) || is_sampling_event(event))
		return -EINVAL;
	event->hw.event_base = (unsigned long __force)cpuclk_cpu_state_ledgers() +
			       event_offsets[array_index_nospec(number, ARRAY_SIZE(event_offsets))];
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	/* A copy for a child was allowed with its parent; refusing it would fail the fork. */
	if (event->parent)
		return 0;
	if (!cpuclk_may_see_counts())
		return -EACCES;
	return cpuclk_perf_prepare_context(event);
}

/* Set while perf reads the events of a group, which one reading serves. */
static DEFINE_PER_CPU(bool, in_group_read);

static inline u64 event_total(const struct perf_event *event)
{
	return this_cpu_read(*(u64 __percpu __force *)event->hw.event_base);
}

/*
 * Perf disables a PMU while it adds or removes events, and since Linux 6.2 does so
 * once for all the events of a task. So this one reading serves them all.
 * What runs at each context switch is notrace, which saves an instruction.
 */
static notrace void take_reading(struct pmu *pmu)
{
	cpuclk_sampler_ledger();
}

static notrace void do_nothing(struct pmu *pmu)
{
}

static notrace void start_group(struct pmu *pmu, unsigned int flags)
{
	if (flags & PERF_PMU_TXN_READ) {
		cpuclk_sampler_ledger();
		this_cpu_write(in_group_read, true);
	}
}

static notrace int end_group(struct pmu *pmu)
{
	this_cpu_write(in_group_read, false);
	return 0;
}

static void event_read(struct perf_event *event)
{
	u64 before, now;

	if (event->hw.state & PERF_HES_STOPPED)
		return;
	if (!this_cpu_read(in_group_read))
		cpuclk_sampler_ledger();
	/* An NMI may read the event in between. */
	do {
		before = local64_read(&event->hw.prev_count);
		now = event_total(event);
	} while (local64_cmpxchg(&event->hw.prev_count, before, now) != before);
	local64_add(now - before, &event->count);
}

/* Perf adds an event only to start it: @flags is always PERF_EF_START. */
static notrace int event_add(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, event_total(event));
	barrier();
	event->hw.state = 0;
	return 0;
}

static notrace void event_del(struct perf_event *event, int flags)
{
	/* From here on an NMI leaves the event alone. */
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	barrier();
	local64_add(event_total(event) - local64_read(&event->hw.prev_count), &event->count);
}

/* Perf stops an event only to adjust or throttle sampling. These just go on counting. */
static void event_start_or_stop(struct perf_event *event, int flags)
{
}

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
	.attr_groups = groups,
	.event_init = event_init,
	.pmu_disable = take_reading,
	.pmu_enable = do_nothing,
	.start_txn = start_group,
	.commit_txn = end_group,
	.cancel_txn = do_nothing,
	.add = event_add,
	.del = event_del,
	.start = event_start_or_stop,
	.stop = event_start_or_stop,
	.read = event_read,
};

int __init cpuclk_perf_init(void)
{
	return cpuclk_choice.source ? perf_pmu_register(&pmu, KBUILD_MODNAME, -1) : 0;
}

void cpuclk_perf_exit(void)
{
	if (cpuclk_choice.source)
		perf_pmu_unregister(&pmu);
}
