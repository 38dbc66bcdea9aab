// SPDX-License-Identifier: GPL-2.0-only
#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/seqlock.h>
#include <linux/topology.h>

#include "params.h"
#include "hardware/interval.h"
#include "hardware/limit_registers.h"
#include "history.h"

/* The rated clocks change rarely: with the TDP level, or when MPERF's rate is measured again. */
#define CLOCKS_PERIOD_NS	(10 * NSEC_PER_SEC)

struct history {
	u64 running_ns;			/* in all the public samples */
	u64 clocks_due_ns;
	struct cpuclk_dip_finder finder;
	bool dip_began, dip_ended;
	u32 cap_khz;			/* as of the latest look, or 0 */

	seqcount_t seq;			/* guards @totals and @dips */
	struct cpuclk_history_totals totals;
	struct cpuclk_time_in_state times[CPUCLK_AUDIENCES];
	struct cpuclk_dip dips[CPUCLK_DIPS_KEPT];
};

static struct history __percpu *histories __ro_after_init;
static atomic64_t latest_dip;
/*
 * By each CPU's latest window. A usual clock is learnt for the number of saturated CPUs, and is
 * expected for the number of active ones. So a partial load on the others never makes a dip.
 */
static struct cpumask saturated_cpus, active_cpus;

int __init cpuclk_history_init(void)
{
	unsigned int cpu;

	histories = alloc_percpu(struct history);
	if (!histories)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		seqcount_init(&per_cpu_ptr(histories, cpu)->seq);
		per_cpu_ptr(histories, cpu)->totals.limits = CPUCLK_LIMITS_UNKNOWN;
		per_cpu_ptr(histories, cpu)->totals.smis = CPUCLK_NOT_TOLD;
	}
	return 0;
}

void cpuclk_history_exit(void)
{
	free_percpu(histories);
}

void cpuclk_history_read_limits(u64 time_ns, u32 mperf_khz, bool is_due)
{
	struct history *history = this_cpu_ptr(histories);

	write_seqcount_begin(&history->seq);
	if (unlikely(time_ns >= history->clocks_due_ns)) {
		history->totals.clocks = cpuclk_read_clocks(mperf_khz);
		history->clocks_due_ns = time_ns + CLOCKS_PERIOD_NS;
	}
	history->totals.limits = cpuclk_read_limits(time_ns);
	if (is_due) {
		history->totals.smis = cpuclk_read_smis();
		history->totals.smis_ns = time_ns;
	}
	write_seqcount_end(&history->seq);
}

void cpuclk_history_take_news(struct cpuclk_history_news *news)
{
	struct history *history = this_cpu_ptr(histories);

	news->limits = history->totals.limits;
	news->dip_began = history->dip_began;
	news->dip_ended = history->dip_ended;
	if (likely(!news->dip_began && !news->dip_ended))
		return;
	news->dip = history->dips[(history->totals.dips - 1) % CPUCLK_DIPS_KEPT];
	history->dip_began = false;
	history->dip_ended = false;
}

void cpuclk_history_look_for_cap(void)
{
	struct history *history = this_cpu_ptr(histories);

	WRITE_ONCE(history->cap_khz, unlikely(READ_ONCE(history->finder.open)) ?
				     cpuclk_read_cap_khz(&history->totals.clocks) : 0);
}

/* The masks are written only where a bit changes, so that their cache lines stay shared. */
static void mark_if_busy(unsigned int cpu, struct cpumask *mask, bool busy)
{
	if (busy != cpumask_test_cpu(cpu, mask))
		change_bit(cpu, cpumask_bits(mask));
}

/* The load level of @cpu's package, if @cpu and those in @busy work. */
static unsigned int load_level(unsigned int cpu, const struct cpumask *busy)
{
	const struct cpumask *package = topology_core_cpumask(cpu);
	unsigned int count = !cpumask_test_cpu(cpu, busy), i;

	for (i = 0; i < BITS_TO_LONGS(nr_cpu_ids); i++)
		count += hweight_long(cpumask_bits(package)[i] & READ_ONCE(cpumask_bits(busy)[i]));
	return cpuclk_load_level(count, cpumask_weight(package));
}

unsigned int cpuclk_history_load_level(unsigned int cpu)
{
	return load_level(cpu, &active_cpus);
}

/* Returns the clock to expect in @span, and learns from one that is not slow. */
static u32 expect_and_learn(unsigned int cpu, struct cpuclk_history_totals *totals,
			    const struct cpuclk_span *span, unsigned int percent)
{
	bool active = cpuclk_span_is_busy(span, CPUCLK_ACTIVE_PERCENT);
	bool saturated = cpuclk_span_is_busy(span, CPUCLK_SATURATED_PERCENT);
	u32 expected_khz = 0;

	mark_if_busy(cpu, &active_cpus, active);
	mark_if_busy(cpu, &saturated_cpus, saturated);
	if (active)
		expected_khz = cpuclk_expected_khz(&totals->usual, cpuclk_history_load_level(cpu),
						   totals->clocks.base_khz);
	if (saturated && !cpuclk_is_slow(span->khz, expected_khz, percent))
		cpuclk_usual_add(&totals->usual, span->khz, span->elapsed_ns,
				 load_level(cpu, &saturated_cpus));
	else
		cpuclk_usual_add(&totals->usual, 0, 0, 0);
	return expected_khz;
}

static void add_limits(struct cpuclk_history_totals *totals, struct cpuclk_span *span)
{
	/* One look at the registers cannot speak for hours, as on an isolated CPU. */
	u64 ns = min(span->running_ns, 2 * cpuclk_interval_ns());
	unsigned int i;

	span->limits = totals->limits;
	if (span->limits & CPUCLK_LIMITS_UNKNOWN)
		return;
	totals->busy_ns += ns;
	for (i = 0; span->limits >> i; i++)
		if (span->limits & BIT(i))
			totals->limited_ns[i] += ns;
}

static void find_dip(unsigned int cpu, struct history *history, const struct cpuclk_span *span)
{
	struct cpuclk_history_totals *totals = &history->totals;
	unsigned int percent = READ_ONCE(cpuclk_params.dip_percent);
	u32 expected_khz = expect_and_learn(cpu, totals, span, percent);
	enum cpuclk_dip_news news = cpuclk_dip_add(&history->finder, span, expected_khz, percent);
	struct cpuclk_dip *dip = &history->finder.dip, *kept;

	history->dip_ended |= news == CPUCLK_DIP_ENDED;
	if (likely(news == CPUCLK_NO_DIP) || news == CPUCLK_DIP_ENDED)
		return;
	if (news == CPUCLK_DIP_BEGAN) {
		history->dip_began = true;
		dip->seq = atomic64_inc_return(&latest_dip);
		dip->cpu = cpu;
		history->dips[totals->dips++ % CPUCLK_DIPS_KEPT].duration_ns = 0;
	}
	if (cpuclk_runs_at_cap(span->khz, READ_ONCE(history->cap_khz)))
		dip->limits = (dip->limits | CPUCLK_CAPPED) & ~CPUCLK_LIMITS_UNKNOWN;
	kept = &history->dips[(totals->dips - 1) % CPUCLK_DIPS_KEPT];
	totals->dip_ns += dip->duration_ns - kept->duration_ns;
	*kept = *dip;
}

void cpuclk_history_add_early(unsigned int cpu, u32 khz, u64 ns)
{
	struct history *history = per_cpu_ptr(histories, cpu);

	cpuclk_time_in_state_reach(&history->times[CPUCLK_PRIVILEGED], khz,
				   history->running_ns + ns);
}

void cpuclk_history_add(unsigned int cpu, const struct cpuclk_span *span, bool has_limits,
			bool after_gap)
{
	struct history *history = per_cpu_ptr(histories, cpu);
	struct cpuclk_span known = *span;

	lockdep_assert_irqs_disabled();
	if (unlikely(after_gap))
		known = (struct cpuclk_span) { span->start_ns, span->end_ns };
	history->running_ns += known.running_ns;
	cpuclk_time_in_state_reach(&history->times[CPUCLK_PUBLIC], known.khz, history->running_ns);
	cpuclk_history_add_early(cpu, known.khz, 0);
	write_seqcount_begin(&history->seq);
	if (has_limits)
		add_limits(&history->totals, &known);
	find_dip(cpu, history, &known);
	write_seqcount_end(&history->seq);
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

u64 cpuclk_history_time_in_step(enum cpuclk_audience audience, unsigned int cpu, unsigned int step)
{
	return READ_ONCE(per_cpu_ptr(histories, cpu)->times[audience].units[step]);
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
