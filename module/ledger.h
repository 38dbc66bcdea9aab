/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ledger turns raw readings of APERF and MPERF into totals that survive
 * breaks. It is pure: the caller reads the hardware, and serialises the calls.
 * docs/resets.md explains the method.
 */
#ifndef CPUCLK_LEDGER_H
#define CPUCLK_LEDGER_H

#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/types.h>

#define CPUCLK_APERF	BIT(0)
#define CPUCLK_MPERF	BIT(1)
#define CPUCLK_BOTH	(CPUCLK_APERF | CPUCLK_MPERF)

/* Ratios of two rates are fixed-point numbers. */
#define CPUCLK_RATIO_SHIFT	32
#define CPUCLK_RATIO_ONE	BIT_ULL(CPUCLK_RATIO_SHIFT)

struct cpuclk_pair {
	u64 aperf;
	u64 mperf;
};

/* The counters held @raw at some time from @tsc to @tsc + @width. */
struct cpuclk_reading {
	struct cpuclk_pair raw;
	u64 tsc;
	u64 width;
};

#define CPUCLK_IDLE_UNKNOWN	U64_MAX

/* What the kernel knew at a reading, which tells how far MPERF should have moved. */
struct cpuclk_hint {
	u64 time_ns;
	u64 idle_ns;		/* from some fixed start */
	u32 mperf_khz;
};

/* A fraction of two sums in which old terms fade. */
struct cpuclk_trend {
	u64 part;
	u64 whole;
};

struct cpuclk_ledger {
	struct cpuclk_pair total;
	struct cpuclk_pair estimated;	/* the part of @total that was not read */
	struct cpuclk_pair measured;	/* the part of @total that may give a frequency */

	/* private: */
	struct cpuclk_reading last;
	struct cpuclk_hint hint;	/* the latest one */
	u64 hinted_mperf;		/* total.mperf at @hint */
	u64 mperf_per_tsc;
	u32 max_ratio;			/* of APERF to MPERF */
	bool stalled;			/* APERF may stand still in the next stretch */
	bool broke;			/* in the last stretch */
	struct cpuclk_pair learned;	/* how much of @measured is in the two ratios */
	struct cpuclk_trend short_ratio, long_ratio;
	struct cpuclk_trend ran_while_idle, halted_while_busy;
};

void cpuclk_ledger_init(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			const struct cpuclk_hint *hint, u64 mperf_per_tsc);
unsigned int cpuclk_ledger_update(struct cpuclk_ledger *ledger,
				  const struct cpuclk_reading *reading,
				  const struct cpuclk_hint *hint, unsigned int written);
bool cpuclk_ledger_advance(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			   bool trusting);
void cpuclk_ledger_bridge(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  unsigned int written);
void cpuclk_ledger_resume(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  const struct cpuclk_hint *hint);

#endif
