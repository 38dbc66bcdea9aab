/* SPDX-License-Identifier: GPL-2.0-only */
/* A CPU that knows its true counts, for the ledger's suites. Its TSC and MPERF run at 2 GHz. */
#ifndef CPUCLK_KUNIT_CPU_H
#define CPUCLK_KUNIT_CPU_H

#include <kunit/test.h>

#include "../module/ledger.c"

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
	bool no_idle_time;
};

/* The counters count for @us if @counts, and the kernel sees that time as idle if @idle. */
static inline void pass(struct cpu *cpu, u64 us, bool counts, bool idle)
{
	struct cpuclk_pair gain = { us * cpu->mhz, us * TICKS_PER_US };

	if (counts) {
		pair_add(&cpu->truth, &gain);
		pair_add(&cpu->reading.raw, &gain);
	}
	cpu->reading.tsc += us * TICKS_PER_US;
	cpu->hint.time_ns += us * NSEC_PER_USEC;
	if (cpu->no_idle_time)
		cpu->hint.idle_ns = CPUCLK_IDLE_UNKNOWN;
	else if (idle)
		cpu->hint.idle_ns += us * NSEC_PER_USEC;
}

static inline void work(struct cpu *cpu, u64 us)
{
	pass(cpu, us, true, false);
}

static inline void rest(struct cpu *cpu, u64 us)
{
	pass(cpu, us, false, true);
}

static inline void zero(struct cpu *cpu)
{
	cpu->reading.raw = (struct cpuclk_pair) {};
}

static inline unsigned int sample(struct cpu *cpu)
{
	return cpuclk_ledger_update(&cpu->ledger, &cpu->reading, &cpu->hint, 0);
}

/* A CPU at 3 GHz, whose counters both stand at @raw. */
static inline struct cpu *new_cpu(struct kunit *test, u64 raw)
{
	struct cpu *cpu = kunit_kzalloc(test, sizeof(*cpu), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, cpu);
	cpu->mhz = 3000;
	cpu->reading = (struct cpuclk_reading) { .raw = { raw, raw }, .tsc = OLD };
	cpu->hint.mperf_khz = MPERF_KHZ;
	cpuclk_ledger_init(&cpu->ledger, &cpu->reading, &cpu->hint, CPUCLK_RATIO_ONE);
	return cpu;
}

#endif
