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
 * Without the idle hook nothing stops that hrtimer for a sleep. Fast sampling
 * then makes do with the tick, and only a nohz_full CPU gets the hrtimer.
 *
 * Only a sample that is due, or that a privileged reader asked for, is
 * published: the others would give everyone a fine-grained view of the clock.
 */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/timer.h>
#include <trace/events/power.h>

#include "compat.h"
#include "cpu_state.h"
#include "hardware/isolation.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "idle_time.h"
#include "recheck.h"
#include "rules/schedule.h"
#include "rules/window.h"
#include "sampler.h"

/* Every x86 idle driver's state 0 is a loop, in which the counters run as they do at work. */
#define IDLE_STATE_POLL		0
/* How soon the tick notices a long wake that was expected to be brief. */
#define FAST_TICK_JIFFIES	DIV_ROUND_UP(HZ, 125)

enum mode {
	STOPPED,	/* the CPU is offline, or has no counters */
	PARKED,		/* it is isolated, and its timers do not run */
	TICKING,
};

/* Only its own CPU touches this, with interrupts off. */
struct sampler {
	struct cpuclk_schedule schedule;
	enum mode mode;
	bool tickless;
	bool fine_timer_runs;
	u64 woke_tsc;		/* the end of the latest idle period, or 0 */
	struct timer_list timer;
	struct hrtimer fine_timer;
	struct irq_work gap_work;
};

static struct sampler __percpu *samplers __ro_after_init;

static unsigned long interval_jiffies(void)
{
	return max(READ_ONCE(cpuclk_params.interval_ms) * HZ / MSEC_PER_SEC, 1L);
}

/*
 * Has the timer run at the next tick. An expiry of "now" could be rounded far into
 * the future after a sleep, as cpuclk_schedule_expiry() explains; one in the past is not.
 */
static void start_timer(struct sampler *sampler)
{
	mod_timer(&sampler->timer, jiffies - U32_MAX);
}

static void start_fine_timer(struct sampler *sampler)
{
	struct cpuclk_schedule *schedule = &sampler->schedule;
	bool fast = cpuclk_schedule_stays_fast(schedule, jiffies) && cpuclk_idle_is_timed &&
		    (sampler->tickless || !cpuclk_schedule_expects_brief_wake(schedule));

	if (!fast && !sampler->tickless)
		return;
	sampler->fine_timer_runs = true;
	hrtimer_start(&sampler->fine_timer, cpuclk_schedule_wait_ns(schedule, jiffies, fast),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static unsigned long fast_jiffies(void)
{
	return cpuclk_idle_is_timed ? FAST_TICK_JIFFIES : 1;
}

/* Brings both timers forward, once a gap has started fast sampling. */
static void hasten_timers(struct sampler *sampler)
{
	if (time_after(sampler->timer.expires, jiffies + fast_jiffies()))
		start_timer(sampler);
	start_fine_timer(sampler);
}

/*
 * Without ARAT, the idle hook may run with the APIC timer shut down in favour of
 * the broadcast. The kernel warns if the CPU's last hrtimer is cancelled then.
 */
static void stop_fine_timer(struct sampler *sampler)
{
	sampler->fine_timer_runs = false;
	if (boot_cpu_has(X86_FEATURE_ARAT))
		hrtimer_try_to_cancel(&sampler->fine_timer);
	else if (hrtimer_is_queued(&sampler->fine_timer))
		hrtimer_start(&sampler->fine_timer, ktime_set(U32_MAX, 0),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

/* The TSC ticks since the latest idle period; 0 within one, or where that is unknown. */
static u64 awake_tsc(const struct sampler *sampler)
{
	return sampler->woke_tsc && !cpuclk_is_asleep() ? rdtsc() - sampler->woke_tsc : 0;
}

/* A window that closes long after it was due ends in a sleep, which tells the state. */
static unsigned int end_window(struct sampler *sampler)
{
	unsigned long interval = interval_jiffies();
	unsigned int how = CPUCLK_CLOSE_WINDOW | CPUCLK_PUBLISH;

	if (cpuclk_schedule_next(&sampler->schedule, jiffies, interval) &&
	    sampler->mode == TICKING) {
		u64 interval_tsc = (u64)jiffies_to_msecs(interval) * cpuclk_tsc_khz();
		u64 awake = awake_tsc(sampler);

		if (awake > interval_tsc / CPUCLK_IDLE_DIVISOR)
			how |= CPUCLK_WOKE;
		else if (awake || is_idle_task(current))
			how |= CPUCLK_SLEPT;
	}
	return how;
}

static bool is_due(const struct sampler *sampler)
{
	return time_after_eq(jiffies, sampler->schedule.due);
}

static unsigned int end_window_if_due(struct sampler *sampler)
{
	return is_due(sampler) ? end_window(sampler) : 0;
}

/* Returns true where it found a gap, and so started fast sampling. */
static bool take_sample(struct sampler *sampler, unsigned int how)
{
	if (likely(!cpuclk_cpu_state_sample(how)) || sampler->mode != TICKING)
		return false;
	cpuclk_schedule_start_fast(&sampler->schedule, jiffies);
	return true;
}

static void sample(struct sampler *sampler, unsigned int how)
{
	if (unlikely(take_sample(sampler, how | end_window_if_due(sampler))))
		hasten_timers(sampler);
}

/* Starts or parks the timers, as isolation now demands. */
static void reconcile(struct sampler *sampler)
{
	unsigned int cpu = smp_processor_id();
	bool park = cpuclk_leave_alone(cpu);

	if (sampler->mode != (park ? TICKING : PARKED))
		return;
	/* The sample at the change starts no timer. */
	sampler->mode = PARKED;
	sample(sampler, park ? CPUCLK_PUBLISH : CPUCLK_PUBLISH | CPUCLK_FORGET_CLOCK);
	sampler->mode = park ? PARKED : TICKING;
	sampler->schedule.due = jiffies + interval_jiffies();
	if (park) {
		cpuclk_recheck_add(cpu);
		timer_delete(&sampler->timer);
		stop_fine_timer(sampler);
	} else {
		cpumask_clear_cpu(cpu, &cpuclk_parked);
		start_timer(sampler);
		start_fine_timer(sampler);
	}
}

static void on_isolation_end(void *unused)
{
	reconcile(this_cpu_ptr(samplers));
}

static void on_timer(struct timer_list *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	unsigned long flags, expired = timer->expires;

	local_irq_save(flags);
	reconcile(sampler);
	if (sampler->mode == TICKING) {
		bool stands_in = cpuclk_schedule_stays_fast(&sampler->schedule, jiffies) &&
				 !sampler->fine_timer_runs;

		if (is_due(sampler) || stands_in)
			sample(sampler, 0);
		if (stands_in && awake_tsc(sampler) >= CPUCLK_BRIEF_WAKE_TSC) {
			cpuclk_schedule_note_wake(&sampler->schedule, awake_tsc(sampler));
			start_fine_timer(sampler);
		}
		mod_timer(timer, cpuclk_schedule_expiry(&sampler->schedule, jiffies, expired,
							fast_jiffies()));
		cpuclk_cpu_state_review();
	}
	local_irq_restore(flags);
}

static enum hrtimer_restart on_fine_timer(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, fine_timer);

	sampler->fine_timer_runs = false;
	if (sampler->mode == TICKING) {
		sample(sampler, 0);
		if (!sampler->fine_timer_runs)
			start_fine_timer(sampler);
	}
	return HRTIMER_NORESTART;
}

/* With a reading on either side of an idle period, a reset within it costs no work. */
static void bracket_idle(struct sampler *sampler)
{
	if (sampler->schedule.fast && !cpuclk_cpu_state_advance())
		take_sample(sampler, 0);
}

static __always_inline void begin_idle(unsigned int state)
{
	if (state != IDLE_STATE_POLL && !cpuclk_is_asleep())
		cpuclk_idle_toggle(rdtsc());
}

static noinline void enter_idle(struct sampler *sampler, unsigned int state)
{
	bool halts = state != IDLE_STATE_POLL;

	lockdep_assert_irqs_disabled();
	if (sampler->mode == TICKING && is_due(sampler)) {
		reconcile(sampler);
		if (sampler->mode == TICKING)
			sample(sampler, 0);
	}
	if (halts && sampler->mode == TICKING) {
		cpuclk_schedule_note_wake(&sampler->schedule, awake_tsc(sampler));
		if (sampler->fine_timer_runs)
			stop_fine_timer(sampler);
		/* Last, since a reset at the wake loses what runs after it. */
		bracket_idle(sampler);
	}
	begin_idle(state);
}

static noinline void leave_idle(struct sampler *sampler)
{
	if (sampler->mode != TICKING)
		return;
	start_fine_timer(sampler);
	bracket_idle(sampler);
}

static __always_inline void end_idle(struct sampler *sampler)
{
	unsigned long flags;

	local_irq_save(flags);
	sampler->woke_tsc = rdtsc();
	cpuclk_idle_toggle(sampler->woke_tsc);
	if (unlikely(sampler->schedule.fast || sampler->tickless))
		leave_idle(sampler);
	local_irq_restore(flags);
}

/* The start of a period comes with interrupts off. Some kernels report its end with them on. */
static void on_idle(void *unused, unsigned int state, unsigned int cpu)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (state == PWR_EVENT_EXIT) {
		if (cpuclk_is_asleep())
			end_idle(sampler);
	} else if (unlikely(is_due(sampler) || sampler->schedule.fast || sampler->tickless)) {
		enter_idle(sampler, state);
	} else {
		begin_idle(state);
	}
}

static void refresh_here(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (unlikely(sampler->mode != TICKING))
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

static void on_gap_work(struct irq_work *work)
{
	struct sampler *sampler = container_of(work, struct sampler, gap_work);
	unsigned long flags;

	local_irq_save(flags);
	if (sampler->mode == TICKING)
		hasten_timers(sampler);
	local_irq_restore(flags);
}

/*
 * Perf reads an event from anywhere. An NMI may have interrupted a change to
 * the schedule; a probe may hold the lock that starting a timer takes.
 */
const struct cpuclk_ledger *cpuclk_sampler_settle(void)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (!in_nmi() && take_sample(sampler, end_window_if_due(sampler)))
		irq_work_queue(&sampler->gap_work);
	return cpuclk_cpu_state_ledger();
}

static void reconfigure_here(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);
	unsigned long due = jiffies + interval_jiffies();

	reconcile(sampler);
	if (time_before(due, sampler->schedule.due))
		sampler->schedule.due = due;
	if (sampler->mode == TICKING) {
		start_timer(sampler);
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
	cpuclk_cpu_state_open();
	sampler->mode = cpuclk_choice.source ? TICKING : STOPPED;
	sampler->tickless = cpuclk_cpu_is_tickless(smp_processor_id());
	sampler->schedule.fast = false;
	sampler->fine_timer_runs = false;
	sampler->schedule.due = jiffies + interval_jiffies();
	reconfigure_here(NULL);
	local_irq_enable();
}

void cpuclk_sampler_stop(void)
{
	struct sampler *sampler = raw_cpu_ptr(samplers);

	local_irq_disable();
	sampler->mode = STOPPED;
	cpuclk_cpu_state_close();
	cpumask_clear_cpu(smp_processor_id(), &cpuclk_parked);
	local_irq_enable();

	irq_work_sync(&sampler->gap_work);
	timer_delete_sync(&sampler->timer);
	hrtimer_cancel(&sampler->fine_timer);
}

struct cpuclk_probe_result cpuclk_sampler_idle_verdict(void)
{
	if (!cpuclk_idle_is_timed)
		return (struct cpuclk_probe_result) {
			.rule = "idle",
			.reason =
			"no cpu-idle tracepoint: samples lag, resets hide, tickless CPUs wake",
		};
	return (struct cpuclk_probe_result) {
		.rule = "idle",
		.outcome = CPUCLK_TAKEN,
		.reason = "idle periods are timed, and a due sample is taken before one",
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
		init_irq_work(&sampler->gap_work, on_gap_work);
	}
	cpuclk_recheck_init(on_isolation_end);
	if (!cpuclk_choice.source)
		return 0;

	if (register_trace_cpu_idle(on_idle, NULL))
		pr_notice("%s\n", cpuclk_sampler_idle_verdict().reason);
	else
		cpuclk_idle_is_timed = true;
	return 0;
}

void cpuclk_sampler_exit(void)
{
	if (cpuclk_idle_is_timed) {
		unregister_trace_cpu_idle(on_idle, NULL);
		tracepoint_synchronize_unregister();
	}
	cpuclk_recheck_exit();
	free_percpu(samplers);
}
