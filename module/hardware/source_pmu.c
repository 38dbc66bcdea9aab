// SPDX-License-Identifier: GPL-2.0-only
/* The source that is two pinned perf counters: unhalted core cycles and reference cycles. */
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "source.h"

/* Added to perf's counts, which start at 0: the ledger would suspect small counts of a reset. */
#define FIRST_COUNT	BIT_ULL(62)
/* Far more than a CPU runs between two samples: 10 days at 5 GHz. */
#define LEAP		BIT_ULL(52)

enum { CORE, REFERENCE, COUNTERS };

struct counters {
	struct perf_event *event[COUNTERS];	/* set and cleared by their own CPU */
	bool dead;		/* from a loss of power until pmu_wake() */
	ktime_t rotation;	/* when perf's next rotation was due, at the last read */
	u64 leaps;		/* see mark_rotation() */
};

static DEFINE_PER_CPU(struct counters, counters);
/*
 * Keeps another CPU's events from being released. The hotplug lock does not:
 * at unload the hotplug callbacks run with it held only for reading.
 */
static DEFINE_MUTEX(events_lock);

/* Perf sets a pinned event aside for good once a rival has its counter. Ask again each second. */
static void reclaim(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(reclaim_work, reclaim);

static void queue_reclaim(struct irq_work *work)
{
	queue_delayed_work(system_freezable_power_efficient_wq, &reclaim_work, HZ);
}

static struct irq_work loss_work = { .func = queue_reclaim };
static atomic_t lost;

static void reclaim(struct work_struct *work)
{
	static DEFINE_RATELIMIT_STATE(limit, 600 * HZ, 1);
	struct perf_event *event;
	int cpu, i;

	ratelimit_set_flags(&limit, RATELIMIT_MSG_ON_RELEASE);
	atomic_set(&lost, 0);
	mutex_lock(&events_lock);
	for_each_possible_cpu(cpu) {
		for (i = 0; i < COUNTERS; i++) {
			event = per_cpu(counters, cpu).event[i];
			if (!event || READ_ONCE(event->state) != PERF_EVENT_STATE_ERROR)
				continue;
			if (__ratelimit(&limit))
				pr_warn("CPU %d lost a counter to another pinned perf event; it is unavailable until that ends\n",
					cpu);
			perf_event_enable(event);
		}
	}
	mutex_unlock(&events_lock);
}

static void pmu_stop(void)
{
	struct counters *mine = raw_cpu_ptr(&counters), old = *mine;
	int i;

	mutex_lock(&events_lock);
	for (i = 0; i < COUNTERS; i++)
		WRITE_ONCE(mine->event[i], NULL);
	mutex_unlock(&events_lock);
	for (i = 0; i < COUNTERS; i++)
		if (old.event[i])
			perf_event_release_kernel(old.event[i]);
}

static const char *pmu_start(void)
{
	static const struct {
		u64 config;
		const char *missing;
	} wanted[COUNTERS] = {
		[CORE] = { PERF_COUNT_HW_CPU_CYCLES, "perf cannot count cycles here" },
		[REFERENCE] = { PERF_COUNT_HW_REF_CPU_CYCLES,
				"perf cannot count reference cycles here" },
	};
	struct perf_event *event;
	int i;

	for (i = 0; i < COUNTERS; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_HARDWARE,
			.size = sizeof(attr),
			.config = wanted[i].config,
			.pinned = 1,
		};

		event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL,
							 NULL, NULL);
		if (IS_ERR(event)) {
			pmu_stop();
			return wanted[i].missing;
		}
		WRITE_ONCE(raw_cpu_ptr(&counters)->event[i], event);
	}
	return NULL;
}

/* A sleep clears the PMU's registers, and perf does not program the boot CPU's again. */
static void pmu_lost_power(void)
{
	this_cpu_write(counters.dead, true);
}

static void pmu_wake(void)
{
	struct perf_event *event;
	int cpu, i;

	for_each_online_cpu(cpu) {
		for (i = 0; i < COUNTERS; i++) {
			event = per_cpu(counters, cpu).event[i];
			if (event) {
				perf_event_disable(event);
				perf_event_enable(event);
			}
		}
		WRITE_ONCE(per_cpu(counters, cpu).dead, false);
	}
}

/*
 * What the unexported perf_event_read_local() does. This may run while perf
 * rearranges the counters; an event that is not counting has its count stored.
 */
static u64 count_of(struct perf_event *event)
{
	if (event->state == PERF_EVENT_STATE_ACTIVE && !(event->hw.state & PERF_HES_STOPPED))
		event->pmu->read(event);
	return FIRST_COUNT + local64_read(&event->count);
}

/*
 * Perf stops every counter, pinned ones too, while it rotates the events that
 * found none. The counts are made to leap whenever it has done so: the ledger
 * then estimates that one stretch, and declares it. Returns what to add to them.
 */
static u64 mark_rotation(const struct perf_event *event)
{
	ktime_t rotation = hrtimer_get_expires(cpuclk_perf_rotation_timer(event));

	if (unlikely(rotation != this_cpu_read(counters.rotation))) {
		this_cpu_add(counters.leaps, LEAP);
		this_cpu_write(counters.rotation, rotation);
	}
	return this_cpu_read(counters.leaps) % FIRST_COUNT;
}

static bool pmu_read(struct cpuclk_pair *raw)
{
	struct perf_event *core = this_cpu_read(counters.event[CORE]);
	struct perf_event *reference = this_cpu_read(counters.event[REFERENCE]);
	u64 leaps;

	if (unlikely(!core || !reference || this_cpu_read(counters.dead)))
		return false;
	if (unlikely(core->state == PERF_EVENT_STATE_ERROR ||
		     reference->state == PERF_EVENT_STATE_ERROR)) {
		if (!atomic_xchg(&lost, 1))
			irq_work_queue(&loss_work);
		return false;
	}
	leaps = mark_rotation(core);
	raw->mperf = count_of(reference) + leaps;
	raw->aperf = count_of(core) + leaps;
	return true;
}

static void pmu_exit(void)
{
	irq_work_sync(&loss_work);
	cancel_delayed_work_sync(&reclaim_work);
}

const struct cpuclk_source cpuclk_source_pmu = {
	.start = pmu_start,
	.stop = pmu_stop,
	.lost_power = pmu_lost_power,
	.wake = pmu_wake,
	.read = pmu_read,
	.exit = pmu_exit,
};
