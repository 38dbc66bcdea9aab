// SPDX-License-Identifier: GPL-2.0-only
/* APERF and MPERF as time passes: the clock's sweeps, resets and overflows. */
#include "core.h"

struct core cores[MAX_CPUS];
int64_t powered_on;

/* A seeded number from low to high, so that runs repeat. */
uint64_t between(uint64_t *random, uint64_t low, uint64_t high)
{
	*random = *random * 6364136223846793005ULL + 1442695040888963407ULL;
	return low + (*random >> 24) % (high - low + 1);
}

int64_t after_about(struct core *c, uint64_t *random, uint64_t us)
{
	return us ? c->now + between(random, us * 500, us * 1500) : NEVER;
}

uint64_t visible(struct core *c, int which)
{
	return c->control[which] / divider;
}

void zero_counters(struct core *c)
{
	c->base[MPERF] = visible(c, MPERF);
	c->base[APERF] = visible(c, APERF);
	c->control[CTL_RESETS]++;
	if (ro_follows)
		memcpy(c->ro_base, c->base, sizeof(c->base));
}

/* Changes what the guest reads from both pairs, and not the true count. */
static void shift_counter(struct core *c, int which, int64_t counts)
{
	c->base[which] -= counts;
	c->ro_base[which] -= counts;
}

static bool counting(struct core *c)
{
	if (stalled_by(c, HALT) || stalled_by(c, STEAL))
		return false;
	return stalled_by(c, SMI) || c->control[CTL_FLAWS] & BIT(COUNTS_ASLEEP) || !(c->halted || stalled_by(c, WAKE));
}

/* No stall may begin or end before @time. */
static void run_until(struct core *c, int64_t time)
{
	uint64_t gained[2], ns = counting(c) ? time - c->now : 0;
	uint64_t host_ns = stalled_by(c, STEAL) && c->control[CTL_STEAL_COUNTS] ? time - c->now : 0;
	uint64_t khz[2] = { [MPERF] = mperf_khz, [APERF] = c->khz };
	int64_t since_overflow = -1;

	if (c->control[CTL_FLAWS] & BIT(SLOW_MPERF))
		khz[MPERF] -= khz[MPERF] / 32;
	for (int i = MPERF; i <= APERF; i++) {
		uint64_t before = visible(c, i) - c->base[i];

		c->ns_khz[i] += (__uint128_t)ns * khz[i];
		gained[i] = c->ns_khz[i] / 1000000 - c->control[i];
		c->control[i] += gained[i];
		if (c->control[CTL_FLAWS] & BIT(SLOW_RO_MPERF + i))
			c->ro_base[i] += gained[i] / 32;
		if (host_ns)
			shift_counter(c, i, muldiv64(host_ns, khz[i], divider * 1000000));
		if (c->control[CTL_STUCK] & BIT(i))
			shift_counter(c, i, before - (visible(c, i) - c->base[i]));
		if (visible(c, i) - c->base[i] < before)
			since_overflow = muldiv64(visible(c, i) - c->base[i], divider * 1000000, khz[i]);
	}
	if (since_overflow >= 0) {
		zero_counters(c);   /* when either counter overflows, both restart */
		for (int i = MPERF; i <= APERF; i++)
			c->base[i] -= muldiv64(since_overflow, khz[i], divider * 1000000);
	}
	if (c->control[CTL_FLAWS] & BIT(SLOW_PMU))
		gained[APERF] -= gained[APERF] / 32;
	count_pmu(c, gained);
	c->now = time;
}

static void set_clock(struct core *c, uint64_t khz)
{
	if (c->khz != khz)
		begin_stall(c, HALT);
	c->khz = khz;
}

void restart_clock(struct core *c)
{
	set_clock(c, c->control[CTL_CORE_KHZ]);
	c->next_sweep = after_about(c, &c->random, c->control[CTL_SWEEP_US]);
	c->next_reset = after_about(c, &c->random, c->control[CTL_RESET_US]);
}

/* Brings a CPU's counters up to the present. */
struct core *catch_up(struct core *c)
{
	int64_t now = MAX(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), c->now);

	do {
		uint64_t top_khz = c->control[CTL_CORE_KHZ];

		run_until(c, MIN(MIN(c->next_sweep, c->next_reset), MIN(next_stall_edge(c), now)));
		if (c->now == c->next_sweep) {
			set_clock(c, between(&c->random, top_khz / 2, top_khz));
			c->next_sweep = after_about(c, &c->random, c->control[CTL_SWEEP_US]);
		}
		if (c->now == c->next_reset) {
			zero_counters(c);
			c->next_reset = after_about(c, &c->random, c->control[CTL_RESET_US]);
		}
		begin_due_stalls(c);
	} while (c->now < now);
	return c;
}

/* Power-on and the wake from S3: every counter restarts, the TSC included. */
void power_on(void *unused)
{
	bool waking = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) > 0;

	powered_on = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	for (struct core *c = cores; waking && c < cores + MAX_CPUS; c++) {
		c->now = powered_on;
		c->halted = true;
		if (!s3_keeps) {
			zero_counters(c);
			memcpy(c->ro_base, c->base, sizeof(c->base));
		}
		memset(c->pmc, 0, sizeof(c->pmc));
		c->control[CTL_TSC_OFFSET] = 0;
		restart_clock(c);
		schedule_stalls(c);
	}
}
