// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each static function here that returns a bool is a rule, as in ledger.c. */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "publish.h"

/* A CPU is idle if it runs for less than a thousandth of the time. */
#define IDLE_DIVISOR		1000
/*
 * Under a short interval, two samples can be a single tick apart. All the work between them is
 * then carried over. Where that is more than a quarter of the time, the span must not look idle.
 */
#define CARRIED_DIVISOR		4

static u64 to_ticks(u64 ns, u32 khz)
{
	return mul_u64_u32_div(ns, khz, NSEC_PER_MSEC);
}

/* The busy time between two readings of busy_tsc, which can wrap, in MPERF's ticks. */
static u64 busy_since(u64 now, u64 before, const struct cpuclk_pace *pace)
{
	return cpuclk_scale(pace->mperf_per_tsc, max_t(s64, now - before, 0));
}

/* The least that the public MPERF moves by. The thousandth allows for an error in its rate. */
static u64 min_step(const struct cpuclk_pace *pace)
{
	u64 step = to_ticks(max_t(u32, pace->tick_ns, NSEC_PER_MSEC), pace->mperf_khz);

	return step + step / 1024;
}

static u64 unpublished(const struct cpuclk_publication *publication)
{
	return publication->record.sample.total.mperf - publication->sample.total.mperf;
}

static bool is_too_small_a_step(u64 mperf, const struct cpuclk_pace *pace)
{
	return mperf < min_step(pace);
}

static bool has_published_since(const struct cpuclk_publication *publication, u64 time_ns)
{
	return publication->sample.time_ns >= time_ns;
}

static bool ran_over_share(u64 ran, u64 elapsed_ns, u32 divisor, const struct cpuclk_pace *pace)
{
	return ran * divisor > to_ticks(elapsed_ns, pace->mperf_khz);
}

/* Publishes the record under the date @time_ns, which is @age_ns later by the raw clock. */
static void publish(struct cpuclk_publication *publication, const struct cpuclk_pace *pace,
		    u64 time_ns, u64 age_ns, u64 busy_tsc)
{
	const struct cpuclk_record *record = &publication->record;
	struct cpuclk_sample *sample = &publication->sample;
	struct cpuclk_span *span = &publication->span;
	u64 ran = record->sample.total.mperf + busy_since(busy_tsc, record->busy_tsc, pace);
	u64 clock_ns = record->clock_ns + age_ns;
	u64 elapsed_ns = cpuclk_excess(clock_ns, publication->clock_ns);
	u64 ran_since = cpuclk_excess(ran, publication->ran);

	if (!publication->span_goes_on) {
		span->start_ns = sample->time_ns;
		span->elapsed_ns = 0;
	}
	span->elapsed_ns += elapsed_ns;
	span->running_ns = 0;
	if (!is_too_small_a_step(unpublished(publication), pace)) {
		span->running_ns = mul_u64_u32_div(unpublished(publication), NSEC_PER_MSEC,
						   pace->mperf_khz);
		sample->total = record->sample.total;
		sample->estimated = record->sample.estimated;
		cpuclk_window_close(&publication->window, &record->measured, &record->reread,
				    min_step(pace));
	}
	/* The lockless clock can step back, and a sleeping CPU's TSC is only worked out. */
	sample->time_ns = max(sample->time_ns, time_ns);
	sample->tsc = max(sample->tsc, record->sample.tsc + to_ticks(age_ns, pace->sleep_tsc_khz));
	span->end_ns = sample->time_ns;
	span->khz = cpuclk_scale_khz(publication->window.ratio, pace->mperf_khz);
	publication->span_goes_on = !span->running_ns &&
				    ran_over_share(ran_since, elapsed_ns, CARRIED_DIVISOR, pace);
	publication->running = ran_over_share(ran_since, elapsed_ns, IDLE_DIVISOR, pace);
	publication->clock_ns = clock_ns;
	publication->busy_tsc = busy_tsc;
	publication->ran = ran;
}

bool cpuclk_publish_awake(struct cpuclk_publication *publication, const struct cpuclk_pace *pace,
			  const struct cpuclk_record *record)
{
	u64 time_ns = record->sample.time_ns;

	publication->record = *record;
	if (has_published_since(publication, cpuclk_interval_start(time_ns, pace->interval_ns)))
		return false;
	publish(publication, pace, time_ns, 0, record->busy_tsc);
	return true;
}

bool cpuclk_publish_asleep(struct cpuclk_publication *publication, const struct cpuclk_pace *pace,
			   const struct cpuclk_record *now)
{
	const struct cpuclk_record *record = &publication->record;
	u64 time_ns = cpuclk_interval_start(now->sample.time_ns, pace->interval_ns);
	u64 work_end_ns = cpuclk_interval_start(record->sample.time_ns, pace->interval_ns) +
			  pace->interval_ns;

	if (has_published_since(publication, time_ns))
		return false;
	/* Where all CPUs have slept for long, the interval with the last work comes first. */
	if (!has_published_since(publication, work_end_ns))
		time_ns = min(time_ns, work_end_ns);
	publish(publication, pace, time_ns,
		cpuclk_excess(now->clock_ns - (now->sample.time_ns - time_ns), record->clock_ns),
		now->busy_tsc);
	return true;
}

void cpuclk_publish_out_of_turn(struct cpuclk_publication *publication,
				const struct cpuclk_pace *pace, const struct cpuclk_record *record)
{
	publication->record = *record;
	publish(publication, pace, record->sample.time_ns, 0, record->busy_tsc);
	publication->span_goes_on = false;
	publication->running = true;
	publication->window.start = record->measured;
}

void cpuclk_publish_forget_clock(struct cpuclk_publication *publication,
				 const struct cpuclk_record *record)
{
	publication->window = (struct cpuclk_window) { .start = record->measured };
}

u64 cpuclk_publish_mperf_limit(const struct cpuclk_publication *publication,
			       const struct cpuclk_pace *pace)
{
	/* What is carried over counts toward the tick. A whole step is as good as published. */
	u64 carried = is_too_small_a_step(unpublished(publication), pace) ?
		      unpublished(publication) : 0;

	return publication->record.sample.total.mperf + min_step(pace) - carried;
}

u32 cpuclk_publish_peek(const struct cpuclk_publication *publication,
			const struct cpuclk_pace *pace, const struct cpuclk_record *record,
			bool *running)
{
	struct cpuclk_window window = publication->window;
	/* The wake for the reader's own interrupt is running time, but is not to count as work. */
	u64 worked = min(cpuclk_ran_since(publication, record),
			 busy_since(record->busy_tsc, publication->busy_tsc, pace));

	/* A millisecond is enough for a first clock. */
	if (!window.ratio)
		cpuclk_window_close(&window, &record->measured, &record->reread, pace->mperf_khz);
	*running = publication->running ||
		   ran_over_share(worked, pace->interval_ns, IDLE_DIVISOR, pace);
	return cpuclk_scale_khz(window.ratio, pace->mperf_khz);
}
