// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <asm/cpufeature.h>

#include "hardware/calibrate.h"
#include "hardware/interval.h"
#include "hardware/tsc.h"
#include "history.h"
#include "publisher.h"
#include "slots.h"
#include "trace.h"

/* Limits are read where the CPU has run for a fiftieth of an interval, or more. */
#define BUSY_DIVISOR	50

struct publisher {
	raw_spinlock_t lock;
	bool counting;		/* the CPU is online, and its counters work */
	bool has_limits;	/* they were read since the last public sample */
	u64 mperf_limit;	/* only its own CPU touches this */
	struct cpuclk_publication publication;
};

static struct publisher __percpu *publishers __ro_after_init;

int __init cpuclk_publisher_init(void)
{
	unsigned int cpu;

	publishers = alloc_percpu(struct publisher);
	if (!publishers)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		raw_spin_lock_init(&per_cpu_ptr(publishers, cpu)->lock);
	return 0;
}

void cpuclk_publisher_exit(void)
{
	free_percpu(publishers);
}

static struct cpuclk_pace current_pace(void)
{
	return (struct cpuclk_pace) {
		.interval_ns = cpuclk_interval_ns(),
		.mperf_per_tsc = cpuclk_mperf_per_tsc(),
		.tick_ns = TICK_NSEC,
		.mperf_khz = cpuclk_mperf_khz(),
		.sleep_tsc_khz = boot_cpu_has(X86_FEATURE_NONSTOP_TSC) ? cpuclk_tsc_khz() : 0,
	};
}

static enum cpuclk_state state_of(const struct publisher *publisher, bool running)
{
	if (!publisher->counting)
		return CPUCLK_UNSUPPORTED;
	return running ? CPUCLK_RUNNING : CPUCLK_IDLE;
}

/* Privileged readers get the same sample, but with nothing carried over. */
static void show(unsigned int cpu, const struct publisher *publisher, bool to_all)
{
	const struct cpuclk_publication *publication = &publisher->publication;
	enum cpuclk_state state = state_of(publisher, publication->running);
	struct cpuclk_sample exact = publication->record.sample;

	exact.time_ns = publication->sample.time_ns;
	exact.tsc = publication->sample.tsc;
	cpuclk_slot_write(CPUCLK_PRIVILEGED, cpu, &exact, publication->span.khz, state);
	if (to_all)
		cpuclk_slot_write(CPUCLK_PUBLIC, cpu, &publication->sample, publication->span.khz,
				  state);
}

/* Only the CPU itself can read its limits, so it does that too where it may sleep from here on. */
static bool wants_limits(const struct publisher *publisher, const struct cpuclk_pace *pace,
			 const struct cpuclk_record *record, unsigned int how)
{
	u64 ran = cpuclk_ran_since(&publisher->publication, record);

	if (how & CPUCLK_AFTER_GAP)
		return true;
	return ((how & CPUCLK_DUE) || !publisher->has_limits) &&
	       ran * BUSY_DIVISOR >= pace->interval_ns / NSEC_PER_MSEC * pace->mperf_khz;
}

static void add_to_history(unsigned int cpu, struct publisher *publisher, bool after_gap)
{
	if (publisher->publication.span_goes_on && !after_gap)
		return;
	cpuclk_history_add(cpu, &publisher->publication.span, publisher->has_limits, after_gap);
	publisher->has_limits = false;
}

static void keep(struct publisher *publisher, const struct cpuclk_pace *pace,
		 const struct cpuclk_record *record, unsigned int how)
{
	struct cpuclk_publication *publication = &publisher->publication;
	bool published = true;

	if (wants_limits(publisher, pace, record, how)) {
		cpuclk_history_read_limits(record->sample.time_ns, pace->mperf_khz,
					   how & CPUCLK_DUE);
		publisher->has_limits = true;
	}
	if (unlikely(how & (CPUCLK_FORGET_CLOCK | CPUCLK_STUCK)))
		cpuclk_publish_forget_clock(publication, record);
	if (unlikely(how & CPUCLK_OUT_OF_TURN))
		cpuclk_publish_out_of_turn(publication, pace, record);
	else
		published = cpuclk_publish_awake(publication, pace, record);
	if (published) {
		add_to_history(smp_processor_id(), publisher,
			       how & (CPUCLK_AFTER_GAP | CPUCLK_STUCK));
		/* An isolated CPU keeps a privileged reader's samples, but not for all to see. */
		show(smp_processor_id(), publisher,
		     (how & CPUCLK_OUT_OF_TURN) || !(how & CPUCLK_FRESH));
	}
	publisher->mperf_limit = cpuclk_publish_mperf_limit(publication, pace);
}

void cpuclk_publisher_add(const struct cpuclk_record *record, unsigned int how)
{
	struct publisher *publisher = this_cpu_ptr(publishers);
	const struct cpuclk_pace pace = current_pace();
	struct cpuclk_history_news news;
	bool running;
	u32 khz;

	raw_spin_lock(&publisher->lock);
	publisher->counting = !(how & CPUCLK_STUCK);
	if (how & CPUCLK_KEEP)
		keep(publisher, &pace, record, how);
	khz = publisher->publication.span.khz;
	if (how & CPUCLK_FRESH) {
		khz = cpuclk_publish_peek(&publisher->publication, &pace, record, &running);
		if (unlikely(how & CPUCLK_FORGET_CLOCK))
			khz = 0;
		cpuclk_slot_write(CPUCLK_PRIVILEGED, smp_processor_id(), &record->sample, khz,
				  state_of(publisher, running));
	}
	cpuclk_history_take_news(&news);
	raw_spin_unlock(&publisher->lock);

	if (how & (CPUCLK_DUE | CPUCLK_FRESH))
		trace_sample(&record->sample, khz, news.limits);
	if (unlikely(news.dip_began))
		trace_dip(&news.dip, false);
	if (unlikely(news.dip_ended))
		trace_dip(&news.dip, true);
}

void cpuclk_publisher_set_state(enum cpuclk_state state)
{
	struct publisher *publisher = this_cpu_ptr(publishers);

	raw_spin_lock(&publisher->lock);
	publisher->counting = false;
	cpuclk_slot_set_state(smp_processor_id(), state);
	raw_spin_unlock(&publisher->lock);
}

u64 cpuclk_publisher_mperf_limit(void)
{
	return this_cpu_read(publishers->mperf_limit);
}

void cpuclk_publisher_release(unsigned int cpu, const struct cpuclk_record *now)
{
	struct publisher *publisher = per_cpu_ptr(publishers, cpu);
	const struct cpuclk_pace pace = current_pace();
	bool published = false;
	unsigned long flags;

	raw_spin_lock_irqsave(&publisher->lock, flags);
	while (publisher->counting && cpuclk_publish_asleep(&publisher->publication, &pace, now)) {
		add_to_history(cpu, publisher, false);
		published = true;
	}
	if (published)
		show(cpu, publisher, true);
	raw_spin_unlock_irqrestore(&publisher->lock, flags);
}

void cpuclk_publisher_count_time(unsigned int cpu, const struct cpuclk_row *row)
{
	struct publisher *publisher = per_cpu_ptr(publishers, cpu);
	u64 ticks;

	raw_spin_lock_irq(&publisher->lock);
	ticks = cpuclk_excess(row->sample.total.mperf, publisher->publication.sample.total.mperf);
	cpuclk_history_add_early(cpu, row->freq_khz,
				 mul_u64_u32_div(ticks, NSEC_PER_MSEC, cpuclk_mperf_khz()));
	raw_spin_unlock_irq(&publisher->lock);
}
