/* SPDX-License-Identifier: GPL-2.0-only */
/* A CPU that knows its true counts, for the ledger's suites. Its TSC and MPERF run at 2 GHz. */
#ifndef CPUCLK_KUNIT_CPU_H
#define CPUCLK_KUNIT_CPU_H

#include <kunit/test.h>

#include "../module/rules/estimate.c"
#include "../module/rules/ledger.c"
#include "../module/rules/tsc_total.c"

#define MPERF_KHZ	2000000
#define TICKS_PER_US	2000ULL
#define MS		1000ULL
#define SECONDS		(1000 * MS)
/* Counters that have run for a good while. */
#define OLD		1000000000000ULL

struct cpu {
	struct cpuclk_ledger ledger;
	struct cpuclk_pair truth;
	struct cpuclk_reading reading;
	struct cpuclk_hint hint;
	u32 mhz;
	unsigned int stuck;
};

/* What the counters show of @us at work. */
static inline struct cpuclk_pair shown(const struct cpu *cpu, u64 us)
{
	return (struct cpuclk_pair) {
		.aperf = cpu->stuck & CPUCLK_APERF ? 0 : us * cpu->mhz,
		.mperf = cpu->stuck & CPUCLK_MPERF ? 0 : us * TICKS_PER_US,
	};
}

/* The core runs for @us if @runs, and the kernel sees that time as idle if @idle. */
static inline void pass(struct cpu *cpu, u64 us, bool runs, bool idle)
{
	struct cpuclk_pair gain = { us * cpu->mhz, us * TICKS_PER_US }, seen = shown(cpu, us);

	if (runs) {
		cpuclk_pair_add(&cpu->truth, &gain);
		cpuclk_pair_add(&cpu->reading.raw, &seen);
	}
	cpu->reading.tsc += us * TICKS_PER_US;
	cpu->hint.clock_ns += us * NSEC_PER_USEC;
	if (!idle || cpu->hint.idle_unseen)
		cpu->reading.busy_tsc += us * TICKS_PER_US;
}

static inline void work(struct cpu *cpu, u64 us)
{
	pass(cpu, us, true, false);
}

static inline void rest(struct cpu *cpu, u64 us)
{
	pass(cpu, us, false, true);
}

/* The counters stand still while the kernel takes the CPU to be busy. */
static inline void stall(struct cpu *cpu, u64 us)
{
	pass(cpu, us, false, false);
}

static inline void zero(struct cpu *cpu)
{
	cpu->reading.raw = (struct cpuclk_pair) {};
}

static inline unsigned int sample(struct cpu *cpu)
{
	cpu->hint.was_reread = cpuclk_ledger_wants_reread(&cpu->ledger, &cpu->reading);
	cpu->hint.reread = shown(cpu, cpu->hint.was_reread ? 1 : 0);
	return cpuclk_ledger_update(&cpu->ledger, &cpu->reading, &cpu->hint);
}

static inline bool advance(struct cpu *cpu)
{
	return cpuclk_ledger_advance(&cpu->ledger, &cpu->reading);
}

static inline bool step(struct cpu *cpu)
{
	const struct cpuclk_reading *reading = &cpu->reading;

	return cpuclk_ledger_step(&cpu->ledger, reading->raw.aperf, reading->raw.mperf,
				  reading->tsc, reading->busy_tsc);
}

static inline void resume(struct cpu *cpu)
{
	cpu->hint.was_reread = true;
	cpu->hint.reread = shown(cpu, 1);
	cpuclk_ledger_resume(&cpu->ledger, &cpu->reading, &cpu->hint);
}

/* A write of zero to both counters that the hooks see. */
static inline void write_zero(struct cpu *cpu)
{
	work(cpu, 1);
	zero(cpu);
	cpuclk_ledger_bridge(&cpu->ledger, &cpu->reading, CPUCLK_BOTH, 0);
}

/* A CPU at 3 GHz, whose counters both stand at @raw. */
static inline struct cpu *new_cpu(struct kunit *test, u64 raw)
{
	struct cpu *cpu = kunit_kzalloc(test, sizeof(*cpu), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, cpu);
	cpu->mhz = 3000;
	cpu->reading = (struct cpuclk_reading) { .raw = { raw, raw }, .tsc = OLD };
	cpu->hint.mperf_per_tsc = CPUCLK_RATIO_ONE;
	cpu->hint.tsc_khz = MPERF_KHZ;
	cpuclk_ledger_init(&cpu->ledger, OLD, 0);
	resume(cpu);
	return cpu;
}

/* The same after 10 ms of work. */
static inline struct cpu *warm_cpu(struct kunit *test, u64 raw)
{
	struct cpu *cpu = new_cpu(test, raw);

	work(cpu, 10 * MS);
	KUNIT_ASSERT_EQ(test, sample(cpu), 0);
	return cpu;
}

/* What is estimated, and what is still to be added to that. */
static inline struct cpuclk_pair declared(const struct cpu *cpu)
{
	struct cpuclk_pair sum = cpu->ledger.estimated;

	cpuclk_pair_add(&sum, &cpu->ledger.owed);
	return sum;
}

/* A gap of nothing is declared as one cycle, and ratios are rounded. */
static inline void expect_near(struct kunit *test, u64 value, u64 expected)
{
	KUNIT_EXPECT_EQ(test, clamp_t(u64, value, cpuclk_excess(expected, 4), expected + 4), value);
}

static inline void expect_true_totals(struct kunit *test, const struct cpu *cpu)
{
	expect_near(test, cpu->ledger.total.aperf, cpu->truth.aperf);
	expect_near(test, cpu->ledger.total.mperf, cpu->truth.mperf);
}

static inline void expect_estimated(struct kunit *test, const struct cpu *cpu, u64 aperf, u64 mperf)
{
	KUNIT_EXPECT_EQ(test, !cpu->ledger.estimated.aperf, !aperf);
	KUNIT_EXPECT_EQ(test, !cpu->ledger.estimated.mperf, !mperf);
	expect_near(test, cpu->ledger.estimated.aperf, aperf);
	expect_near(test, cpu->ledger.estimated.mperf, mperf);
}

#endif
