// SPDX-License-Identifier: GPL-2.0-only
/* One CPU's state, and the way of a sample: read, book, log, publish. */
#include <linux/hardirq.h>
#include <linux/kernel_stat.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <asm/tsc.h>

#include "compat.h"
#include "cpu_state.h"
#include "hardware/calibrate.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "idle_time.h"
#include "params.h"
#include "records/slots.h"
#include "records/trace.h"

/* A reading that took more TSC ticks than this was interrupted, by an SMI or a hypervisor. */
#define MAX_WIDTH	BIT(15)
#define MAX_READS	3
/* Enough reads for the counters that step once in 1024 clocks. */
#define MAX_REREADS	128

/* How the ledgers' last reading relates to the next. */
enum phase {
	OFFLINE,	/* there is no next, for now */
	RESUMING,	/* the CPU was down in between, or there is no last */
	LOST,		/* the source has failed in between */
	COUNTING,	/* nothing is known to lie in between */
	WRITING,	/* the last is from just before a write */
};

/*
 * A context switch learns from one word whether it may use the ledger, and how.
 * Any other value is MPERF's MSR, and allows cpuclk_ledger_step().
 */
enum gate {
	GATE_SLOW,	/* only by way of the source and all the rules */
	GATE_SHUT,	/* not at all: this NMI has interrupted another use */
};

/* Only its own CPU touches this, with interrupts off. */
struct cpu_state {
	struct cpuclk_ledger ledger;
	enum phase phase;
	u32 gate;
	bool in_suspend;	/* a suspend is under way, and what it does is no reset */
	bool unwatched;		/* the publisher has had no sample since the CPU was down */
	unsigned int written;	/* counters whose write the ledgers have yet to hear of */
	/* Finds resets of MSRs 0xE7 and 0xE8; there only where those are not the source. */
	struct cpuclk_ledger msr_ledger[];
};

static struct cpu_state __percpu *states __ro_after_init;

u32 cpuclk_plain_msr __ro_after_init;
DEFINE_PER_CPU(u64, cpuclk_idle_word);
bool cpuclk_idle_is_timed __ro_after_init;

int __init cpuclk_cpu_state_init(void)
{
	u64 clock_ns = ktime_get_raw_ns(), raw_tsc = rdtsc_ordered();
	unsigned int cpu;

	states = __alloc_percpu(sizeof(struct cpu_state) +
				  cpuclk_choice.watch_msrs * sizeof(struct cpuclk_ledger),
				  __alignof__(struct cpu_state));
	if (!states)
		return -ENOMEM;
	if (cpuclk_choice.source && cpuclk_choice.source->plain_msr)
		cpuclk_plain_msr = cpuclk_choice.source->plain_msr();
	for_each_possible_cpu(cpu)
		cpuclk_ledger_init(&per_cpu_ptr(states, cpu)->ledger, raw_tsc, clock_ns);
	return 0;
}

void cpuclk_cpu_state_exit(void)
{
	free_percpu(states);
}

static __always_inline struct cpu_state *enter(void)
{
	struct cpu_state *state = this_cpu_ptr(states);

	if (unlikely(state->phase == OFFLINE || READ_ONCE(state->gate) == GATE_SHUT))
		return NULL;
	WRITE_ONCE(state->gate, GATE_SHUT);
	barrier();
	return state;
}

static __always_inline void leave(struct cpu_state *state)
{
	bool plain = state->phase == COUNTING && !state->ledger.stuck && !READ_ONCE(state->written);

	barrier();
	WRITE_ONCE(state->gate, plain ? cpuclk_plain_msr : GATE_SLOW);
}

/*
 * Reads the counters and, unless @time_ns is NULL, CLOCK_MONOTONIC at the same
 * moment. Tries again if that took more TSC ticks than @max_width.
 */
static __always_inline bool read_source(const struct cpuclk_source *source, u64 max_width,
					struct cpuclk_reading *reading, u64 *time_ns)
{
	unsigned int tries = MAX_READS;

	do {
		reading->tsc = rdtsc_ordered();
		if (unlikely(!source->read(&reading->raw)))
			return false;
		/* ktime_get() would hang in a probe within the timekeeping. */
		if (time_ns)
			*time_ns = ktime_get_mono_fast_ns();
		reading->width = rdtsc_ordered() - reading->tsc;
	} while (unlikely(reading->width > max_width) && --tries);
	reading->busy_tsc = cpuclk_busy_tsc(reading->tsc);
	return true;
}

/* Reads on until both counters have moved from @raw. One that never does is stuck. */
static void reread(const struct cpuclk_source *source, const struct cpuclk_pair *raw,
		   struct cpuclk_hint *hint)
{
	unsigned int reads = MAX_REREADS;
	struct cpuclk_pair now;

	do {
		hint->was_reread = source->read(&now);
		if (!hint->was_reread)
			return;
		hint->reread = cpuclk_pair_since(&now, raw);
	} while ((!hint->reread.aperf || !hint->reread.mperf) && --reads);
}

/* Books @reading from @source. Returns the counters that were reset, or @written. */
static unsigned int book(const struct cpu_state *state, struct cpuclk_ledger *ledger,
			 const struct cpuclk_source *source, const struct cpuclk_reading *reading,
			 unsigned int written)
{
	struct cpuclk_hint hint = {
		.clock_ns = ktime_get_raw_fast_ns(),
		.mperf_per_tsc = cpuclk_mperf_per_tsc(),
		.steal_ns = kcpustat_this_cpu->cpustat[CPUTIME_STEAL],
		.tsc_khz = cpuclk_tsc_khz(),
		.guest = boot_cpu_has(X86_FEATURE_HYPERVISOR),
		.tsc_stops = !boot_cpu_has(X86_FEATURE_NONSTOP_TSC),
		/* A suspend to idle halts the CPU without passing the idle hook. */
		.idle_unseen = !cpuclk_idle_is_timed || state->in_suspend,
		.written = written,
	};

	if (unlikely(state->phase == RESUMING)) {
		reread(source, &reading->raw, &hint);
		cpuclk_ledger_resume(ledger, reading, &hint);
		return 0;
	}
	if (cpuclk_ledger_wants_reread(ledger, reading))
		reread(source, &reading->raw, &hint);
	return cpuclk_ledger_update(ledger, reading, &hint);
}

static bool source_is_writable(void)
{
	return cpuclk_choice.id == CPUCLK_SOURCE_MSR;
}

void cpuclk_cpu_state_blame(unsigned int counters, const struct cpuclk_writer *writer)
{
	cpuclk_slot_count_reset();
	cpuclk_resets_add(counters, writer);
	trace_reset(counters, writer);
}

/* Books @reading, and logs the resets that no hook saw. Returns true where the totals had a gap. */
static bool update(struct cpu_state *state, const struct cpuclk_reading *reading)
{
	unsigned int unread = state->phase == LOST ? CPUCLK_BOTH : 0;
	unsigned int written = 0, invalid, found = 0;
	struct cpuclk_reading msrs;

	if (unlikely(READ_ONCE(state->written)))
		written = this_cpu_xchg(states->written, 0);
	if (source_is_writable())
		unread |= written;

	invalid = book(state, &state->ledger, cpuclk_choice.source, reading, unread);
	if (unlikely(state->ledger.moved))
		cpuclk_calibrate_note_move();
	if (source_is_writable())
		found = invalid & ~unread;
	else if (cpuclk_choice.watch_msrs &&
		 read_source(&cpuclk_source_msr, MAX_WIDTH, &msrs, NULL))
		found = book(state, state->msr_ledger, &cpuclk_source_msr, &msrs, written) &
			~written;
	if (unlikely(found) && !state->in_suspend)
		cpuclk_cpu_state_blame(found, NULL);
	return invalid;
}

/*
 * A privileged reader's sample needs no hint where it is plainly work. That is cheaper,
 * and leaves what the ledger learns from its hints the same, however often someone reads.
 */
static bool advance_for_reader(struct cpu_state *state, const struct cpuclk_reading *reading)
{
	return state->phase == COUNTING && !READ_ONCE(state->written) &&
	       !cpuclk_choice.watch_msrs && !state->ledger.hint.guest &&
	       !cpuclk_ledger_wants_reread(&state->ledger, reading) &&
	       cpuclk_ledger_advance(&state->ledger, reading);
}

static void hand_over(const struct cpu_state *state, const struct cpuclk_reading *reading,
		      u64 time_ns, unsigned int how)
{
	const struct cpuclk_ledger *ledger = &state->ledger;
	struct cpuclk_record record = {
		.sample = { time_ns, ledger->tsc, ledger->total, ledger->estimated },
		.clock_ns = ledger->hint.clock_ns,
		.busy_tsc = reading->busy_tsc,
		.measured = cpuclk_ledger_measured(ledger),
	};

	if (reading->tsc != ledger->at_hint.raw_tsc)
		record.sample.tsc = cpuclk_ledger_tsc_at(ledger, reading->tsc,
							 ktime_get_raw_fast_ns());
	else if (ledger->hint.was_reread)
		record.reread = ledger->hint.reread;
	cpuclk_publisher_add(&record, how | (ledger->stuck ? CPUCLK_STUCK : 0));
}

bool cpuclk_cpu_state_sample(unsigned int how)
{
	struct cpu_state *state = enter();
	struct cpuclk_reading reading;
	bool had_gap = false;
	u64 time_ns = 0;

	lockdep_assert_irqs_disabled();
	if (unlikely(!state))
		return false;

	if (likely(read_source(cpuclk_choice.source, MAX_WIDTH, &reading, how ? &time_ns : NULL))) {
		if (how != CPUCLK_FRESH || !advance_for_reader(state, &reading)) {
			had_gap = update(state, &reading);
			if (how && unlikely(cpuclk_mperf_is_outdated()))
				how |= CPUCLK_FORGET_CLOCK;
		}
		if (unlikely(state->phase == RESUMING))
			state->unwatched = true;
		state->phase = COUNTING;
		if (how) {
			if (unlikely(state->unwatched))
				how |= CPUCLK_KEEP | CPUCLK_OUT_OF_TURN | CPUCLK_AFTER_GAP;
			state->unwatched = false;
			hand_over(state, &reading, time_ns, how);
		}
	} else {
		if (state->phase != RESUMING)
			state->phase = LOST;
		if (how)
			cpuclk_publisher_set_state(CPUCLK_UNSUPPORTED);
	}
	leave(state);
	return had_gap;
}

/* Goes on from a ledger's last reading without a hint, if nothing speaks against it. */
static __always_inline bool advance(const struct cpu_state *state, struct cpuclk_ledger *ledger,
				    const struct cpuclk_source *source, u64 max_width)
{
	struct cpuclk_reading reading;

	return state->phase == COUNTING && !READ_ONCE(state->written) &&
	       read_source(source, max_width, &reading, NULL) &&
	       cpuclk_ledger_advance(ledger, &reading);
}

static noinline const struct cpuclk_ledger *advance_slowly(void)
{
	struct cpu_state *state = enter();
	bool advanced;

	if (unlikely(!state))
		return cpuclk_cpu_state_ledger();
	advanced = advance(state, &state->ledger, cpuclk_choice.source, MAX_WIDTH);
	leave(state);
	return advanced ? &state->ledger : NULL;
}

/* Applies all the rules to a reading that cpuclk_ledger_step() has refused. The gate is shut. */
static noinline const struct cpuclk_ledger *advance_checked(struct cpu_state *state, u64 tsc,
							    u64 aperf, u64 mperf)
{
	const struct cpuclk_reading reading = {
		.raw = { aperf, mperf },
		.tsc = tsc,
		.width = rdtsc_ordered() - tsc,
		.busy_tsc = cpuclk_busy_tsc(tsc),
	};
	bool advanced = reading.width <= MAX_WIDTH &&
			cpuclk_ledger_advance(&state->ledger, &reading);

	leave(state);
	return advanced ? &state->ledger : NULL;
}

notrace const struct cpuclk_ledger *cpuclk_cpu_state_advance(void)
{
	struct cpu_state *state = this_cpu_ptr(states);
	u32 gate = READ_ONCE(state->gate);
	u64 tsc, aperf, mperf;

	if (unlikely(gate <= GATE_SHUT))
		return advance_slowly();
	WRITE_ONCE(state->gate, GATE_SHUT);
	barrier();
	tsc = rdtsc();
	mperf = cpuclk_rdmsr_or_zero(gate);
	aperf = cpuclk_rdmsr_or_zero(gate + 1);
	if (unlikely(!cpuclk_ledger_step(&state->ledger, aperf, mperf, tsc, cpuclk_busy_tsc(tsc))))
		return advance_checked(state, tsc, aperf, mperf);
	barrier();
	WRITE_ONCE(state->gate, cpuclk_plain_msr);
	return &state->ledger;
}

const struct cpuclk_ledger *cpuclk_cpu_state_ledger(void)
{
	return &this_cpu_ptr(states)->ledger;
}

const struct cpuclk_ledger __percpu *cpuclk_cpu_state_ledgers(void)
{
	return &states->ledger;
}

bool cpuclk_cpu_state_is_current(void)
{
	return this_cpu_read(states->phase) >= COUNTING;
}

void cpuclk_cpu_state_review(void)
{
	struct cpuclk_ledger *ledger = &this_cpu_ptr(states)->ledger;

	if (unlikely(ledger->stuck))
		pr_notice_once("CPU %u: %s stands still while the CPU runs; the CPU is unavailable until it counts again\n",
			       smp_processor_id(),
			       ledger->stuck & CPUCLK_APERF ? "APERF" : "MPERF");
	if (unlikely(ledger->outruns >= CPUCLK_MAX_OUTRUNS || !cpuclk_mperf_is_timed() ||
		     cpuclk_mperf_is_outdated())) {
		ledger->outruns = 0;
		cpuclk_calibrate_again();
	}
}

void cpuclk_cpu_state_open(void)
{
	if (!cpuclk_choice.source) {
		cpuclk_publisher_set_state(CPUCLK_UNSUPPORTED);
		return;
	}
	this_cpu_write(states->phase, RESUMING);
	cpuclk_cpu_state_sample(CPUCLK_KEEP);
}

void cpuclk_cpu_state_close(void)
{
	cpuclk_cpu_state_sample(CPUCLK_KEEP | CPUCLK_OUT_OF_TURN);
	this_cpu_write(states->phase, OFFLINE);
	this_cpu_write(states->gate, GATE_SLOW);
	this_cpu_write(states->in_suspend, false);
	cpuclk_publisher_set_state(CPUCLK_OFFLINE);
}

void cpuclk_cpu_state_set_in_suspend(bool in_suspend)
{
	this_cpu_write(states->in_suspend, in_suspend);
}

/*
 * A read's latency cancels between one stretch and the next, but not across a
 * write. So a read beside a write is retried if it took even microseconds longer.
 */
static u64 max_width_at_write(const struct cpuclk_ledger *ledger)
{
	return min_t(u64, 2 * ledger->last.width, MAX_WIDTH);
}

static bool advance_to_write(const struct cpu_state *state, struct cpuclk_ledger *ledger,
			     const struct cpuclk_source *source)
{
	return advance(state, ledger, source, max_width_at_write(ledger));
}

void cpuclk_cpu_state_before_write(void)
{
	struct cpu_state *state = enter();

	if (!state)
		return;
	if ((!cpuclk_choice.watch_msrs ||
	     advance_to_write(state, state->msr_ledger, &cpuclk_source_msr)) &&
	    advance_to_write(state, &state->ledger, cpuclk_choice.source))
		state->phase = WRITING;
	leave(state);
}

static void bridge(struct cpuclk_ledger *ledger, const struct cpuclk_source *source,
		   unsigned int written, u64 value)
{
	struct cpuclk_reading reading;

	if (read_source(source, max_width_at_write(ledger), &reading, NULL))
		cpuclk_ledger_bridge(ledger, &reading, written, value);
}

void cpuclk_cpu_state_after_write(unsigned int counters, u64 value)
{
	struct cpu_state *state = enter();

	if (state && state->phase == WRITING) {
		/* Another source should feel nothing of the write; no manual promises that. */
		bridge(&state->ledger, cpuclk_choice.source, source_is_writable() ? counters : 0,
		       value);
		if (cpuclk_choice.watch_msrs)
			bridge(state->msr_ledger, &cpuclk_source_msr, counters, value);
		state->phase = COUNTING;
	} else {
		this_cpu_or(states->written, counters);
	}
	if (state)
		leave(state);
}
