// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample is due on each CPU at the start of each interval. Three things take it,
 * and none of them wakes an idle CPU:
 *
 * - a deferrable timer, which runs with the tick;
 * - a hook on the way into idle, for a CPU whose bursts of work miss every tick;
 * - an hrtimer that runs only between two idle periods, where the tick is too
 *   slow (just after a hidden reset) or absent (nohz_full).
 *
 * Without the idle hook nothing stops that hrtimer for a sleep. Fast sampling
 * then makes do with the tick, and only a nohz_full CPU gets the hrtimer.
 *
 * The idle hook also takes one where a tick of work would else go to sleep unseen.
 * Only these two kinds are kept for the public, which rules/publish.h explains.
 */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/timer.h>
#include <trace/events/power.h>

#include "backlog.h"
#include "compat.h"
#include "cpu_state.h"
#include "hardware/interval.h"
#include "hardware/isolation.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "idle_time.h"
#include "recheck.h"
#include "records/history.h"
#include "release.h"
#include "rules/schedule.h"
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
	bool watches_wakes;	/* it is tickless, or was sampling fast at its last sleep or gap */
	u64 due_ns;		/* the start of the next interval */
	/* The idle hook has no time for a clock, and goes by the TSC. */
	u64 due_tsc;		/* just before @due_ns */
	u64 late_tsc;		/* a tick after it: until then, publishing is left to other CPUs */
	u64 woke_tsc;		/* the end of the latest idle period, or 0 */
	struct cpuclk_backlog backlog;
	struct timer_list timer;
	struct hrtimer fine_timer;
	struct irq_work gap_work;
};

static struct sampler __percpu *samplers __ro_after_init;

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

/* Has a sample taken at the next tick, or sooner during fast sampling. */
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

/* Sets the deadlines for the end of the present interval. Returns true where that is a new one. */
static bool follow_interval(struct sampler *sampler)
{
	u64 interval_ns = cpuclk_interval_ns(), now_ns = ktime_get_mono_fast_ns();
	u64 due_ns = cpuclk_interval_start(now_ns, interval_ns) + interval_ns;
	u64 left_tsc = mul_u64_u32_div(due_ns - now_ns, cpuclk_tsc_khz(), NSEC_PER_MSEC);
	bool is_new = due_ns != sampler->due_ns;

	sampler->due_ns = due_ns;
	sampler->schedule.due = jiffies + DIV_ROUND_UP(due_ns - now_ns, TICK_NSEC);
	/* A time daemon slews the clock. Too early only costs another look. */
	sampler->due_tsc = rdtsc() + left_tsc - left_tsc / 1024;
	sampler->late_tsc = sampler->due_tsc + jiffies_to_msecs(1) * cpuclk_tsc_khz();
	if (is_new)
		cpuclk_release_sleepers(now_ns);
	return is_new;
}

static unsigned int keep_if_due(struct sampler *sampler)
{
	return follow_interval(sampler) ? CPUCLK_KEEP | CPUCLK_DUE : 0;
}

/* The same, for less where the TSC says that it is too early. */
static unsigned int keep_if_past_due_tsc(struct sampler *sampler)
{
	return rdtsc() >= sampler->due_tsc ? keep_if_due(sampler) : 0;
}

/* Returns true where it found a gap, and so started fast sampling. */
static bool take_sample(struct sampler *sampler, unsigned int how)
{
	bool had_gap = cpuclk_cpu_state_sample(how);

	if (sampler->mode != TICKING)
		return false;
	if (had_gap || (how & CPUCLK_KEEP))
		cpuclk_backlog_restart(&sampler->backlog);
	if (unlikely(had_gap)) {
		cpuclk_schedule_start_fast(&sampler->schedule, jiffies);
		sampler->watches_wakes = true;
	}
	return had_gap;
}

static void sample(struct sampler *sampler, unsigned int how)
{
	if (unlikely(take_sample(sampler, how)))
		hasten_timers(sampler);
}

static void set_mode(struct sampler *sampler, enum mode mode)
{
	sampler->mode = mode;
	if (mode == TICKING) {
		follow_interval(sampler);
		cpuclk_backlog_restart(&sampler->backlog);
	} else {
		sampler->due_tsc = U64_MAX;
		sampler->late_tsc = U64_MAX;
		sampler->backlog.check_tsc = U64_MAX;
	}
}

/* Starts or parks the timers, as isolation now demands. */
static void reconcile(struct sampler *sampler)
{
	unsigned int cpu = smp_processor_id();
	bool park = cpuclk_leave_alone(cpu);

	if (sampler->mode != (park ? TICKING : PARKED))
		return;
	cpuclk_cpu_state_sample(CPUCLK_KEEP | CPUCLK_OUT_OF_TURN |
				(park ? 0 : CPUCLK_AFTER_GAP | CPUCLK_FORGET_CLOCK));
	set_mode(sampler, park ? PARKED : TICKING);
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
		unsigned int how = keep_if_due(sampler);

		if (how || stands_in || !sampler->schedule.fast)
			sample(sampler, how);
		if (stands_in && awake_tsc(sampler) >= CPUCLK_BRIEF_WAKE_TSC) {
			cpuclk_schedule_note_wake(&sampler->schedule, awake_tsc(sampler));
			start_fine_timer(sampler);
		}
		mod_timer(timer, cpuclk_schedule_expiry(&sampler->schedule, jiffies, expired,
							fast_jiffies()));
		cpuclk_cpu_state_review();
	}
	local_irq_restore(flags);
	cpuclk_history_look_for_cap();
}

static enum hrtimer_restart on_fine_timer(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, fine_timer);

	sampler->fine_timer_runs = false;
	if (sampler->mode == TICKING) {
		sample(sampler, sampler->tickless ? keep_if_due(sampler) :
						    keep_if_past_due_tsc(sampler));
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

static noinline void enter_idle(struct sampler *sampler, unsigned int state)
{
	bool halts = state != IDLE_STATE_POLL;
	unsigned int how;

	lockdep_assert_irqs_disabled();
	sampler->watches_wakes = sampler->schedule.fast || sampler->tickless;
	if (rdtsc() >= sampler->due_tsc)
		reconcile(sampler);
	if (sampler->mode == TICKING) {
		how = keep_if_past_due_tsc(sampler);
		if (halts && !how && cpuclk_backlog_is_full(&sampler->backlog))
			how = CPUCLK_KEEP;
		if (how)
			sample(sampler, how);
	}
	if (halts && sampler->mode == TICKING) {
		cpuclk_schedule_note_wake(&sampler->schedule, awake_tsc(sampler));
		if (sampler->fine_timer_runs)
			stop_fine_timer(sampler);
		/* Last, since a reset at the wake loses what runs after it. */
		bracket_idle(sampler);
	}
	if (halts)
		cpuclk_idle_toggle(rdtsc());
}

static noinline void leave_idle(struct sampler *sampler)
{
	/*
	 * Where all CPUs have slept, nobody has published for them. The task that is
	 * being woken may read the map, so that has to come first.
	 */
	if (sampler->woke_tsc >= sampler->late_tsc) {
		sampler->late_tsc = U64_MAX;
		cpuclk_release_sleepers(ktime_get_mono_fast_ns());
	}
	cpuclk_idle_toggle(sampler->woke_tsc);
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
	if (unlikely(sampler->woke_tsc >= sampler->late_tsc || sampler->watches_wakes))
		leave_idle(sampler);
	else
		cpuclk_idle_toggle(sampler->woke_tsc);
	local_irq_restore(flags);
}

static __always_inline void begin_idle(struct sampler *sampler, unsigned int state)
{
	u64 tsc = rdtsc();

	if (unlikely(tsc >= sampler->due_tsc || sampler->watches_wakes ||
		     cpuclk_backlog_may_be_full(&sampler->backlog, tsc)))
		enter_idle(sampler, state);
	else if (state != IDLE_STATE_POLL)
		cpuclk_idle_toggle(tsc);
}

/* The start of a period comes with interrupts off. Some kernels report its end with them on. */
static void on_idle(void *unused, unsigned int state, unsigned int cpu)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (state == PWR_EVENT_EXIT) {
		if (cpuclk_is_asleep())
			end_idle(sampler);
	} else if (!cpuclk_is_asleep()) {
		begin_idle(sampler, state);
	}
}

/* An isolated CPU has no other samples, so there these also move its clock and its history on. */
static void refresh_here(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	if (unlikely(sampler->mode != TICKING))
		reconcile(sampler);
	sample(sampler, CPUCLK_FRESH | (sampler->mode == PARKED ? CPUCLK_KEEP : 0));
}

void cpuclk_sampler_keep_sample(void)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	sample(sampler, CPUCLK_KEEP | (sampler->mode == TICKING ? keep_if_due(sampler) : 0));
}

int cpuclk_sampler_refresh(unsigned int cpu)
{
	int here = get_cpu();

	/* This fails for a CPU that is offline, whose last sample stands. */
	if (cpuclk_choice.source && cpuclk_may_call(cpu, NULL))
		smp_call_function_single(cpu, refresh_here, NULL, true);
	put_cpu();
	return here;
}

int cpuclk_sampler_refresh_all(void)
{
	int here = get_cpu();

	if (cpuclk_choice.source)
		on_each_cpu_cond(cpuclk_may_call, refresh_here, NULL, true);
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

	if (!in_nmi() && take_sample(sampler, 0))
		irq_work_queue(&sampler->gap_work);
	return cpuclk_cpu_state_ledger();
}

void cpuclk_sampler_sample_soon(void)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	cpuclk_backlog_forget(&sampler->backlog);
	if (sampler->mode == TICKING)
		irq_work_queue(&sampler->gap_work);
}

static void reconfigure_here(void *unused)
{
	struct sampler *sampler = this_cpu_ptr(samplers);

	reconcile(sampler);
	if (sampler->mode == TICKING) {
		sample(sampler, keep_if_due(sampler));
		start_timer(sampler);
		start_fine_timer(sampler);
	}
}

void cpuclk_sampler_reconfigure(void)
{
	cpuclk_release_reconfigure();
	on_each_cpu(reconfigure_here, NULL, true);
}

void cpuclk_sampler_start(void)
{
	struct sampler *sampler = raw_cpu_ptr(samplers);

	local_irq_disable();
	cpuclk_cpu_state_open();
	set_mode(sampler, cpuclk_choice.source ? TICKING : STOPPED);
	sampler->tickless = cpuclk_cpu_is_tickless(smp_processor_id());
	sampler->watches_wakes = sampler->tickless;
	sampler->schedule.fast = false;
	sampler->fine_timer_runs = false;
	reconfigure_here(NULL);
	local_irq_enable();
}

void cpuclk_sampler_stop(void)
{
	struct sampler *sampler = raw_cpu_ptr(samplers);

	local_irq_disable();
	set_mode(sampler, STOPPED);
	cpuclk_cpu_state_close();
	cpumask_clear_cpu(smp_processor_id(), &cpuclk_parked);
	local_irq_enable();

	irq_work_sync(&sampler->gap_work);
	timer_delete_sync(&sampler->timer);
	hrtimer_cancel(&sampler->fine_timer);
}

struct cpuclk_verdict cpuclk_sampler_idle_verdict(void)
{
	if (!cpuclk_idle_is_timed)
		return (struct cpuclk_verdict) {
			.rule = "idle",
			.reason =
			"no cpu-idle tracepoint: samples lag, resets hide, tickless CPUs wake",
		};
	return (struct cpuclk_verdict) {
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

		sampler->due_tsc = U64_MAX;
		sampler->late_tsc = U64_MAX;
		sampler->backlog.check_tsc = U64_MAX;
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
