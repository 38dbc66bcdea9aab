// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time that a CPU does not spend on the guest's instructions: halts at a change
 * of clock, SMIs, steal time, wakes from idle, and reads of the counters.
 *
 * A stall is a span of time.  A CPU that looks at a clock, or is about to take
 * an interrupt, inside one waits for its end, so the guest sees a gap in time.
 */
#include "core.h"
#include "exec/address-spaces.h"

static const struct {
	int length, period;
} stall_controls[] = {
	[HALT] = { CTL_HALT_NS, CTL_HALT_EVERY_US },
	[SMI] = { CTL_SMI_NS, CTL_SMI_EVERY_US },
	[STEAL] = { CTL_STEAL_NS, CTL_STEAL_EVERY_US },
	[WAKE] = { CTL_WAKE_NS },
};

/* Each habit has its own numbers, so that turning one on does not move the others. */
void seed_stalls(struct core *c, uint64_t seed)
{
	for (int kind = 0; kind < STALL_KINDS; kind++) {
		/* Firmware stops all CPUs for an SMI, so one seed gives all the same moments. */
		uint64_t cpu = kind == SMI ? 0 : c - cores;

		c->stalls[kind].random = (seed << 16 | cpu << 4 | kind) * 0x9e3779b97f4a7c15;
	}
	c->read_random = ~seed + (c - cores);
}

static void schedule_stall(struct core *c, enum stall_kind kind)
{
	struct stall *stall = &c->stalls[kind];
	uint64_t us = kind == WAKE ? 0 : c->control[stall_controls[kind].period];

	stall->next = after_about(c, &stall->random, us);
}

void schedule_stalls(struct core *c)
{
	for (int kind = 0; kind < STALL_KINDS; kind++)
		schedule_stall(c, kind);
}

bool stalled_by(struct core *c, enum stall_kind kind)
{
	return c->now < c->stalls[kind].end;
}

/* Tells the guest as KVM does: its record begins with the nanoseconds stolen so far. */
static void report_steal(struct core *c, uint64_t ns)
{
	hwaddr record = c->steal_record & ~63ULL;

	c->control[CTL_STOLEN_NS] += ns;
	if (c->steal_record & 1)
		stq_le_phys(&address_space_memory, record,
			    ldq_le_phys(&address_space_memory, record) + ns);
}

void begin_stall(struct core *c, enum stall_kind kind)
{
	struct stall *stall = &c->stalls[kind];
	uint64_t ns = c->control[stall_controls[kind].length];

	/* Only an SMI wakes a sleeping CPU. */
	if (!ns || stalled_by(c, kind) || (c->halted && kind != SMI))
		return;
	if (kind == HALT) {
		c->control[CTL_HALTS]++;
	} else if (kind == SMI) {
		c->control[CTL_SMIS]++;
	} else if (kind == STEAL) {
		report_steal(c, ns);
	} else {
		/* A short sleep is a shallow one, and ends sooner. */
		ns = between(&stall->random, ns / 2, ns);
		ns = MIN(ns, (c->now - c->halted_at) / 3);
	}
	stall->end = c->now + ns;
}

void begin_due_stalls(struct core *c)
{
	for (int kind = 0; kind < STALL_KINDS; kind++) {
		if (c->now == c->stalls[kind].next) {
			begin_stall(c, kind);
			schedule_stall(c, kind);
		}
	}
}

/* When the next stall begins or ends. */
int64_t next_stall_edge(struct core *c)
{
	int64_t edge = NEVER;

	for (int kind = 0; kind < STALL_KINDS; kind++) {
		edge = MIN(edge, c->stalls[kind].next);
		if (stalled_by(c, kind))
			edge = MIN(edge, c->stalls[kind].end);
	}
	return edge;
}

static int64_t stalled_for(struct core *c)
{
	int64_t end = c->now;

	for (int kind = 0; kind < STALL_KINDS; kind++)
		end = MAX(end, c->stalls[kind].end);
	return end - c->now;
}

/* Under -icount: the instructions, and so nanoseconds, that are left of this CPU's turn. */
static int64_t turn_left(CPUState *cpu)
{
	return cpu_neg(cpu)->icount_decr.u16.low + cpu->icount_extra;
}

/* QEMU takes the budget, less what is left, to have been executed. */
static void set_turn(CPUState *cpu, int64_t left, int64_t executed)
{
	cpu->icount_budget += left - turn_left(cpu) + executed;
	cpu_neg(cpu)->icount_decr.u16.low = MIN(left, 0xffff);
	cpu->icount_extra = left - MIN(left, 0xffff);
}

static void spend(CPUState *cpu, int64_t ns)
{
	if (icount_enabled()) {
		set_turn(cpu, MAX(turn_left(cpu) - ns, 0), ns);
		return;
	}
	/* The host oversleeps, so the last 200 us are a spin. */
	for (int64_t end = get_clock() + ns; ns > 0; ns = end - get_clock()) {
		if (ns > 200 * SCALE_US)
			g_usleep(ns / SCALE_US - 200);
	}
}

/* The calling CPU's clock at present, once the CPU executes again. */
struct core *current(CPUState *cpu)
{
	struct core *c = catch_up(&cores[cpu->cpu_index]);

	/* QEMU's clock stands still while it stops the machine. */
	while (stalled_for(c) && runstate_is_running()) {
		spend(cpu, stalled_for(c));
		catch_up(c);
	}
	return c;
}

/*
 * QEMU lets @cpu execute.  Under -icount a long stall must not hold up the other
 * CPUs and the timers: it takes whole turns, and a turn ends where one begins.
 */
void begin_turn(CPUState *cpu)
{
	struct core *c = &cores[cpu->cpu_index];

	if (!icount_enabled()) {
		current(cpu);
		return;
	}
	while (stalled_for(catch_up(c)) && turn_left(cpu))
		spend(cpu, MIN(stalled_for(c), turn_left(cpu)));
	if (stalled_for(c) && cpu->exception_index < 0)
		cpu->exception_index = EXCP_INTERRUPT;
	else
		set_turn(cpu, MIN(turn_left(cpu), next_stall_edge(c) - c->now), 0);
}

void pay_for_read(CPUState *cpu)
{
	struct core *c = &cores[cpu->cpu_index];
	uint64_t least = c->control[CTL_READ_CYCLES];
	uint64_t cycles = between(&c->read_random, least, least + c->control[CTL_READ_JITTER]);

	if (cycles && c->khz) {
		spend(cpu, DIV_ROUND_UP(cycles * 1000000, c->khz));
		current(cpu);
	}
}
