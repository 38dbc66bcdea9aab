// SPDX-License-Identifier: GPL-2.0-only
#include <linux/atomic.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/seqlock.h>

#include "params.h"
#include "hardware/limit_registers.h"
#include "hardware/tsc.h"
#include "history.h"
#include "trace.h"

/* Limits are sampled in a window in which the CPU ran for a fiftieth of the time, or more. */
#define BUSY_DIVISOR		50
/* The rated clocks change rarely: with the TDP level, or when MPERF's rate is measured again. */
#define CLOCKS_PERIOD_NS	(10 * NSEC_PER_SEC)

struct history {
	struct {
		u64 time_ns, tsc, mperf;
	} window;			/* where the open one began */
	u64 counted_mperf;		/* how far @times goes */
	u64 clocks_due_ns;
	struct cpuclk_dip_finder finder;

	seqcount_t seq;			/* guards @totals and @dips */
	struct cpuclk_history_totals totals;
	struct cpuclk_time_in_state times;
	struct cpuclk_dip dips[CPUCLK_DIPS_KEPT];
};

static struct history __percpu *histories __ro_after_init;
static atomic64_t latest_dip;

int __init cpuclk_history_init(void)
{
	unsigned int cpu;

	histories = alloc_percpu(struct history);
	if (!histories)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		seqcount_init(&per_cpu_ptr(histories, cpu)->seq);
		per_cpu_ptr(histories, cpu)->totals.limits = CPUCLK_LIMITS_UNKNOWN;
	}
	return 0;
}

void cpuclk_history_exit(void)
{
	free_percpu(histories);
}

static u64 to_ns(u64 ticks, u32 khz)
{
	return mul_u64_u32_div(ticks, NSEC_PER_MSEC, khz);
}

static void sample_limits(struct history *history, struct cpuclk_span *span)
{
	struct cpuclk_history_totals *totals = &history->totals;
	/* One look at the registers cannot speak for hours, as on an isolated CPU. */
	u64 ns = min_t(u64, span->running_ns,
		       2 * NSEC_PER_MSEC * READ_ONCE(cpuclk_params.interval_ms));
	unsigned int i;

	span->limits = cpuclk_read_limits();
	totals->limits = span->limits;
	if (span->limits & CPUCLK_LIMITS_UNKNOWN)
		return;
	totals->busy_ns += ns;
	for (i = 0; span->limits >> i; i++)
		if (span->limits & BIT(i))
			totals->limited_ns[i] += ns;
}

static enum cpuclk_dip_news find_dip(struct history *history, const struct cpuclk_span *span)
{
	struct cpuclk_history_totals *totals = &history->totals;
	u32 slow_khz = totals->clocks.base_khz / 100 * READ_ONCE(cpuclk_params.dip_percent);
	enum cpuclk_dip_news news = cpuclk_dip_add(&history->finder, span, slow_khz);
	struct cpuclk_dip *dip = &history->finder.dip, *kept;

	if (likely(news == CPUCLK_NO_DIP) || news == CPUCLK_DIP_ENDED)
		return news;
	if (news == CPUCLK_DIP_BEGAN) {
		dip->seq = atomic64_inc_return(&latest_dip);
		dip->cpu = smp_processor_id();
		history->dips[totals->dips++ % CPUCLK_DIPS_KEPT].duration_ns = 0;
	}
	kept = &history->dips[(totals->dips - 1) % CPUCLK_DIPS_KEPT];
	totals->dip_ns += dip->duration_ns - kept->duration_ns;
	*kept = *dip;
	return news;
}

static void end_window(struct history *history, const struct cpuclk_sample *sample, u32 khz,
		       u32 mperf_khz, bool whole)
{
	struct cpuclk_span span = { history->window.time_ns, sample->time_ns };
	enum cpuclk_dip_news news;

	if (likely(whole)) {
		span.elapsed_ns = to_ns(sample->tsc - history->window.tsc, cpuclk_tsc_khz());
		span.running_ns = to_ns(sample->total.mperf - history->window.mperf, mperf_khz);
		span.khz = khz;
	}
	history->window.time_ns = sample->time_ns;
	history->window.tsc = sample->tsc;
	history->window.mperf = sample->total.mperf;

	write_seqcount_begin(&history->seq);
	/* An empty span passes, so a CPU that comes online has its clocks and limits at once. */
	if (span.running_ns * BUSY_DIVISOR >= span.elapsed_ns) {
		if (unlikely(sample->time_ns >= history->clocks_due_ns)) {
			history->totals.clocks = cpuclk_read_clocks(mperf_khz);
			history->clocks_due_ns = sample->time_ns + CLOCKS_PERIOD_NS;
		}
		sample_limits(history, &span);
	}
	news = find_dip(history, &span);
	write_seqcount_end(&history->seq);

	if (unlikely(news == CPUCLK_DIP_BEGAN || news == CPUCLK_DIP_ENDED))
		trace_dip(&history->finder.dip, news == CPUCLK_DIP_ENDED);
}

void cpuclk_history_add(const struct cpuclk_sample *sample, u32 khz, u32 mperf_khz,
			enum cpuclk_history_step step)
{
	struct history *history = this_cpu_ptr(histories);
	u64 ran = sample->total.mperf - history->counted_mperf;

	lockdep_assert_irqs_disabled();
	/* Time without a clock waits for the next one, but not across a gap. */
	if (likely(khz && step != CPUCLK_AFTER_GAP))
		cpuclk_time_in_state_add(&history->times, khz, to_ns(ran, mperf_khz));
	if (likely(khz || step == CPUCLK_AFTER_GAP))
		history->counted_mperf = sample->total.mperf;
	if (step != CPUCLK_WITHIN_WINDOW)
		end_window(history, sample, khz, mperf_khz, step == CPUCLK_WINDOW_ENDS);
	trace_sample(sample, khz, history->totals.limits);
}

void cpuclk_history_totals(unsigned int cpu, struct cpuclk_history_totals *totals)
{
	const struct history *history = per_cpu_ptr(histories, cpu);
	unsigned int seq;

	do {
		seq = read_seqcount_begin(&history->seq);
		*totals = history->totals;
	} while (read_seqcount_retry(&history->seq, seq));
}

u64 cpuclk_history_time_in_step(unsigned int cpu, unsigned int step)
{
	return READ_ONCE(per_cpu_ptr(histories, cpu)->times.units[step]);
}

unsigned int cpuclk_history_dips(unsigned int cpu, struct cpuclk_dip dips[CPUCLK_DIPS_KEPT])
{
	const struct history *history = per_cpu_ptr(histories, cpu);
	unsigned int seq, count;

	do {
		seq = read_seqcount_begin(&history->seq);
		count = min_t(u64, history->totals.dips, CPUCLK_DIPS_KEPT);
		memcpy(dips, history->dips, count * sizeof(*dips));
	} while (read_seqcount_retry(&history->seq, seq));
	return count;
}
