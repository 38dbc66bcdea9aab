/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The rule for what an ordinary reader sees of a CPU, and when. Pure.
 *
 * CLOCK_MONOTONIC is cut into intervals, which start at the multiples of their length.
 * A CPU keeps its latest sample in a private record. From that record:
 *
 * - At most one sample is published in each interval.
 * - The public totals move by a tick of running time or more. Less is carried over.
 * - A CPU that is awake publishes for itself. For one that sleeps another CPU does,
 *   and dates the sample to the start of the interval.
 *
 * The date is right because the counters stand still in a sleep, and because a CPU
 * samples before it sleeps whenever a tick of its work is unpublished.
 * docs/security.md gives the reasons for the first two.
 */
#ifndef CPUCLK_PUBLISH_H
#define CPUCLK_PUBLISH_H

#include "dip.h"
#include "row.h"
#include "window.h"

struct cpuclk_pace {
	u64 interval_ns;
	u64 mperf_per_tsc;	/* a ratio */
	u32 tick_ns;
	u32 mperf_khz;
	u32 sleep_tsc_khz;	/* the TSC's rate while the CPU sleeps; 0 where it may stop */
};

/* A private sample. */
struct cpuclk_record {
	struct cpuclk_sample sample;
	u64 clock_ns;			/* CLOCK_MONOTONIC_RAW at the same moment */
	u64 busy_tsc;			/* TSC ticks outside idle periods, from any fixed start */
	struct cpuclk_pair measured;	/* these two are for cpuclk_window_close() */
	struct cpuclk_pair reread;
};

/* Starts as zeroes, and with cpuclk_publish_out_of_turn(). */
struct cpuclk_publication {
	struct cpuclk_record record;	/* the latest private sample */
	struct cpuclk_sample sample;	/* the latest public one */
	struct cpuclk_span span;	/* from the public one before to that one */
	bool span_goes_on;		/* it is too short to judge, so the next will include it */
	bool running;			/* for a thousandth of the time between the two, or more */

	/* private: */
	struct cpuclk_window window;
	u64 clock_ns, busy_tsc, ran;	/* at the date of @sample; @ran is MPERF's likely total */
};

static inline u64 cpuclk_interval_start(u64 time_ns, u64 interval_ns)
{
	return time_ns - time_ns % interval_ns;
}

/* The running time from the date of the public sample to @record, in MPERF's ticks. */
static inline u64 cpuclk_ran_since(const struct cpuclk_publication *publication,
				   const struct cpuclk_record *record)
{
	return cpuclk_excess(record->sample.total.mperf, publication->ran);
}

/* The CPU has taken @record. Returns true where that is published at once. */
bool cpuclk_publish_awake(struct cpuclk_publication *publication, const struct cpuclk_pace *pace,
			  const struct cpuclk_record *record);
/*
 * The CPU is asleep at @now, of which only the two clocks and the busy time are set.
 * Returns true where a sample is published, and is then to be called again.
 */
bool cpuclk_publish_asleep(struct cpuclk_publication *publication, const struct cpuclk_pace *pace,
			   const struct cpuclk_record *now);
/* Publishes @record at once: the CPU was not watched before it, or will not be after it. */
void cpuclk_publish_out_of_turn(struct cpuclk_publication *publication,
				const struct cpuclk_pace *pace, const struct cpuclk_record *record);
/* No clock from before @record is to be shown any more. */
void cpuclk_publish_forget_clock(struct cpuclk_publication *publication,
				 const struct cpuclk_record *record);

/* From this total of MPERF on, the CPU has to take a sample before it sleeps. */
u64 cpuclk_publish_mperf_limit(const struct cpuclk_publication *publication,
			       const struct cpuclk_pace *pace);

/* The clock, or 0, and the state that a privileged reader gets with @record. Nothing changes. */
u32 cpuclk_publish_peek(const struct cpuclk_publication *publication,
			const struct cpuclk_pace *pace, const struct cpuclk_record *record,
			bool *running);

#endif
