// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample is due on each CPU once an interval. Three things take it, and none
 * of them wakes an idle CPU:
 *
 * - a deferrable timer, which runs with the tick;
 * - a hook on the way into idle, for a CPU whose bursts of work miss every tick;
 * - an hrtimer that runs only between two idle periods, where the tick is too
 *   slow (just after a hidden reset) or absent (nohz_full).
 *
 * Only a sample that is due, or that a privileged reader asked for, is
 * published: the others would give everyone a fine-grained view of the clock.
 */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/timer.h>
#include <asm/tsc.h>
#include <trace/events/power.h>

#include "account.h"
#include "compat.h"
#include "idle_time.h"
#include "isolation.h"
#include "sampler.h"
#include "snapshot.h"
#include "source.h"
#include "tsc.h"
#include "window.h"

/*
 * A hidden reset loses what was counted since the last sample. After one, the
 * period starts at 1 ms and grows with the calm, until the hurry ends.
 */
#define HURRY_MIN_PERIOD_NS	NSEC_PER_MSEC
#define HURRY_CALM_DIVISOR	128
#define HURRY_JIFFIES		(4 * HZ)
#define FENCE_PERIOD_NS		(100 * NSEC_PER_USEC)

/* Only its own CPU touches this, with interrupts off, except where said. */
struct sampler {
	unsigned long due;		/* in jiffies */
	bool online;
	bool ticking;			/* online, and not left alone */
	bool hurried;
	bool tickless;
	bool fenced;			/* a hurry sampled on the way into this idle */
	u64 fenced_ns;			/* when it last did */
	unsigned long gap_found;	/* in jiffies */
	unsigned long next_patrol;	/* in jiffies */
	u64 woke_tsc;			/* at the end of the last idle period; 0 within one */
	struct timer_list timer;
	struct hrtimer fine_timer;
	struct irq_work hurry_work;
	atomic_t summoned;		/* another CPU has claimed @summons */
	call_single_data_t summons;
};

static struct sampler __percpu *samplers __ro_after_init;
static bool has_idle_hook __read_mostly;

static unsigned long interval_jiffies(void)
{
	return max(READ_ONCE(cpuclk_params.interval_ms) * HZ / MSEC_PER_SEC, 1L);
}

static void start_fine_timer(struct sampler *sampler)
{
	long until_due = max_t(long, sampler->due - jiffies, 1);
	unsigned long calm = jiffies - sampler->gap_found;
	u64 ns = until_due * TICK_NSEC;

	if (calm > HURRY_JIFFIES)
		sampler->hurried = false;
	if (sampler->hurried)
		ns = clamp_t(u64, calm * TICK_NSEC / HURRY_CALM_DIVISOR, HURRY_MIN_PERIOD_NS, ns);
	else if (!sampler->tickless)
		return;
	hrtimer_start(&sampler->fine_timer, ns, HRTIMER_MODE_REL_PINNED_HARD);
}

/* A window that closes long after it was due ends in a sleep, which tells the state. */
static unsigned int end_window(struct sampler *sampler)
{
	unsigned long interval = interval_jiffies(), now = jiffies;
	u64 busy_ticks = (u64)jiffies_to_msecs(interval) * cpuclk_tsc_khz() / CPUCLK_IDLE_DIVISOR;
	unsigned int how = CPUCLK_CLOSE_WINDOW | CPUCLK_PUBLISH;

	if (time_after(now, sampler->due + interval / 4 + 2) && sampler->ticking) {
		if (sampler->woke_tsc && rdtsc() - sampler->woke_tsc > busy_ticks)
			how |= CPUCLK_WOKE;
		else if (sampler->woke_tsc || is_idle_task(current))
			how |= CPUCLK_SLEPT;
	}
	/* Keep the beat, unless the next window would be much too short. */
	sampler->due += interval;
	if (time_before(sampler->due, now + interval - interval / 8 - 1))
		sampler->due = now + interval;
	return how;
}

static bool is_due(const struct sampler *sampler)
{
	return time_after_eq(jiffies, sampler->due);
}

static unsigned int end_window_if_due(struct sampler *sampler)
{
	return is_due(sampler) ? end_window(sampler) : 0;
}

/* Returns true where a hurry has begun. */
static bool take_sample(struct sampler *sampler, unsigned int how)
{
	if (likely(!cpuclk_account_sample(how)) || !sampler->ticking)
		return false;
	sampler->hurried = true;
	sampler->gap_found = jiffies;
	return true;
}

static void sample(struct sampler *sampler, unsigned int how)
{
	if (unlikely(take_sample(sampler, how | end_window_if_due(sampler))))
		start_fine_timer(sampler);
}

/* Starts or parks the timers, as isolation now demands. */
static void reconcile(struct sampler *sampler)
{
	unsigned int cpu = smp_processor_id();
	bool park = cpuclk_leave_alone(cpu);

	if (!sampler->online || park != sampler->ticking)
		return;
	sampler->ticking = false;
	sample(sampler, park ? CPUCLK_PUBLISH : CPUCLK_PUBLISH | CPUCLK_FORGET_CLOCK);
	sampler->ticking = !park;
	sampler->due = jiffies + interval_jiffies();
	if (park) {
		cpumask_set_cpu(cpu, &cpuclk_parked);
		timer_delete(&sampler->timer);
		hrtimer_try_to_cancel(&sampler->fine_timer);
	} else {
		cpumask_clear_cpu(cpu, &cpuclk_parked);
		mod_timer(&sampler->timer, sampler->due);
		start_fine_timer(sampler);
	}
}

static void answer_summons(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	reconcile(sampler);
	atomic_set(&sampler->summoned, 0);
}

/* Nothing tells a module that a cpuset has given a CPU back, so the others look now and then. */
static void patrol(struct sampler *sampler)
{
	unsigned int cpu;

	if (time_before(jiffies, sampler->next_patrol))
		return;
	sampler->next_patrol = jiffies + HZ;
	for_each_cpu(cpu, &cpuclk_parked) {
		struct sampler *other = per_cpu_ptr(samplers, cpu);

		if (!cpuclk_leave_alone(cpu) && !atomic_xchg(&other->summoned, 1) &&
		    smp_call_function_single_async(cpu, &other->summons))
			atomic_set(&other->summoned, 0);
	}
}

static void on_timer(struct timer_list *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	unsigned long flags;

	local_irq_save(flags);
	reconcile(sampler);
	if (sampler->ticking) {
		if (is_due(sampler))
			sample(sampler, 0);
		mod_timer(timer, sampler->due);
		patrol(sampler);
	}
	local_irq_restore(flags);
}

static enum hrtimer_restart on_fine_timer(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, fine_timer);

	if (sampler->ticking) {
		take_sample(sampler, end_window_if_due(sampler));
		start_fine_timer(sampler);
	}
	return HRTIMER_NORESTART;
}

/*
 * In a hurry, a sample on either side of an idle period keeps a reset within it
 * from costing any work. But a CPU can go idle very often.
 */
static void enter_idle(struct sampler *sampler)
{
	u64 now_ns = sampler->hurried ? ktime_get_ns() : 0;

	hrtimer_try_to_cancel(&sampler->fine_timer);
	sampler->fenced = now_ns >= sampler->fenced_ns + FENCE_PERIOD_NS;
	if (sampler->fenced)
		sampler->fenced_ns = now_ns;
	else if (!is_due(sampler))
		return;
	reconcile(sampler);
	if (sampler->ticking)
		take_sample(sampler, end_window_if_due(sampler));
}

static void leave_idle(struct sampler *sampler)
{
	start_fine_timer(sampler);
	if (sampler->fenced)
		take_sample(sampler, 0);
	sampler->fenced = false;
}

static void on_idle(void *unused, unsigned int state, unsigned int cpu)
{
	struct sampler *sampler = this_cpu_ptr(samplers);
	bool leaving = state == PWR_EVENT_EXIT;
	unsigned long flags;

	if (leaving)
		cpuclk_idle_time_mark(false);
	if (unlikely(is_due(sampler) || sampler->hurried || sampler->tickless)) {
		local_irq_save(flags);
		if (sampler->ticking && leaving)
			leave_idle(sampler);
		else if (sampler->ticking)
			enter_idle(sampler);
		local_irq_restore(flags);
	}
	/* At every wake: after MWAIT, jiffies is too old here to tell whether a sample is due. */
	WRITE_ONCE(sampler->woke_tsc, leaving ? rdtsc() : 0);
	if (!leaving)
		cpuclk_idle_time_mark(true);
}

static void refresh_here(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (unlikely(!sampler->ticking))
		reconcile(sampler);
	sample(sampler, CPUCLK_PUBLISH);
}

static bool may_refresh(int cpu, void *unused)
{
	return cpuclk_choice.source && (!cpuclk_leave_alone(cpu) || cpu == smp_processor_id());
}

int cpuclk_sampler_refresh(unsigned int cpu)
{
	int here = get_cpu();

	/* This fails for a CPU that is offline, whose last sample stands. */
	if (may_refresh(cpu, NULL))
		smp_call_function_single(cpu, refresh_here, NULL, true);
	put_cpu();
	return here;
}

int cpuclk_sampler_refresh_all(void)
{
	int here = get_cpu();

	on_each_cpu_cond(may_refresh, refresh_here, NULL, true);
	put_cpu();
	return here;
}

static void on_hurry_work(struct irq_work *work)
{
	struct sampler *sampler = container_of(work, struct sampler, hurry_work);
	unsigned long flags;

	local_irq_save(flags);
	if (sampler->ticking)
		start_fine_timer(sampler);
	local_irq_restore(flags);
}

/*
 * Perf reads an event from anywhere. An NMI may have interrupted the timekeeping,
 * which a sample reads; a tracepoint may hold the lock that starting a timer takes.
 */
void cpuclk_sampler_settle(void)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (!in_nmi() && take_sample(sampler, end_window_if_due(sampler)))
		irq_work_queue(&sampler->hurry_work);
}

const struct cpuclk_ledger *cpuclk_sampler_ledger(void)
{
	if (unlikely(!cpuclk_account_advance()))
		cpuclk_sampler_settle();
	return cpuclk_account_ledger();
}

static void reconfigure_here(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);
	unsigned long due = jiffies + interval_jiffies();

	reconcile(sampler);
	if (time_before(due, sampler->due))
		sampler->due = due;
	if (sampler->ticking) {
		mod_timer(&sampler->timer, sampler->due);
		start_fine_timer(sampler);
	}
}

void cpuclk_sampler_reconfigure(void)
{
	on_each_cpu(reconfigure_here, NULL, true);
}

void cpuclk_sampler_start(void)
{
	struct sampler *sampler = raw_cpu_ptr(samplers);

	local_irq_disable();
	cpuclk_account_open();
	sampler->online = cpuclk_choice.source;
	sampler->ticking = sampler->online;
	sampler->tickless = cpuclk_cpu_is_tickless(smp_processor_id());
	sampler->hurried = false;
	sampler->due = jiffies + interval_jiffies();
	sampler->next_patrol = jiffies;
	reconfigure_here(NULL);
	local_irq_enable();
}

void cpuclk_sampler_stop(void)
{
	struct sampler *sampler = raw_cpu_ptr(samplers);

	local_irq_disable();
	sampler->online = false;
	sampler->ticking = false;
	cpuclk_account_close();
	cpumask_clear_cpu(smp_processor_id(), &cpuclk_parked);
	local_irq_enable();

	irq_work_sync(&sampler->hurry_work);
	timer_delete_sync(&sampler->timer);
	hrtimer_cancel(&sampler->fine_timer);
}

struct cpuclk_verdict cpuclk_sampler_idle_verdict(void)
{
	if (!has_idle_hook)
		return (struct cpuclk_verdict) {
			.rule = "idle",
			.reason = "no cpu-idle tracepoint: a CPU with short bursts of work may lag",
		};
	return (struct cpuclk_verdict) {
		.rule = "idle",
		.outcome = CPUCLK_TAKEN,
		.reason = "a sample that is due is also taken on the way into idle",
	};
}

int __init cpuclk_sampler_init(void)
{
	unsigned int cpu;

	samplers = alloc_percpu(struct sampler);
	if (!samplers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct sampler *sampler = per_cpu_ptr(samplers, cpu);

		timer_setup(&sampler->timer, on_timer, TIMER_DEFERRABLE | TIMER_PINNED);
		hrtimer_setup(&sampler->fine_timer, on_fine_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		init_irq_work(&sampler->hurry_work, on_hurry_work);
		sampler->summons.func = answer_summons;
	}
	if (!cpuclk_choice.source)
		return 0;

	has_idle_hook = !register_trace_cpu_idle(on_idle, NULL);
	if (!has_idle_hook)
		pr_notice("%s\n", cpuclk_sampler_idle_verdict().reason);
	cpuclk_idle_time_init(has_idle_hook);
	return 0;
}

static void do_nothing(void *unused)
{
}

void cpuclk_sampler_exit(void)
{
	if (has_idle_hook) {
		unregister_trace_cpu_idle(on_idle, NULL);
		tracepoint_synchronize_unregister();
	}
	/* A summons may run just after a call in the same interrupt, but not after the next. */
	on_each_cpu(do_nothing, NULL, true);
	on_each_cpu(do_nothing, NULL, true);
	free_percpu(samplers);
}
