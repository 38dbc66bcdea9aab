/* SPDX-License-Identifier: GPL-2.0-only */
/* The cycles of a thread or a tree, to which several CPUs may add at once. */
#ifndef CPUCLK_TALLY_H
#define CPUCLK_TALLY_H

#include <linux/atomic.h>

#include "rules/pair.h"

struct cpuclk_counts {
	struct cpuclk_pair total, estimated;
};

struct cpuclk_tally {
	atomic64_t aperf, mperf, aperf_estimated, mperf_estimated;
};

static inline void cpuclk_tally_add(struct cpuclk_tally *tally,
				    const struct cpuclk_counts *gain)
{
	atomic64_add(gain->total.aperf, &tally->aperf);
	atomic64_add(gain->total.mperf, &tally->mperf);
	if (unlikely(gain->estimated.aperf | gain->estimated.mperf)) {
		atomic64_add(gain->estimated.aperf, &tally->aperf_estimated);
		atomic64_add(gain->estimated.mperf, &tally->mperf_estimated);
	}
}

/* Adds @tally to @sum, the estimates first: then they never exceed the totals. */
static inline void cpuclk_tally_sum(const struct cpuclk_tally *tally,
				    struct cpuclk_counts *sum)
{
	sum->estimated.aperf += atomic64_read(&tally->aperf_estimated);
	sum->estimated.mperf += atomic64_read(&tally->mperf_estimated);
	sum->total.aperf += atomic64_read(&tally->aperf);
	sum->total.mperf += atomic64_read(&tally->mperf);
}

static inline struct cpuclk_counts cpuclk_counts_since(const struct cpuclk_counts *now,
						       const struct cpuclk_counts *then)
{
	return (struct cpuclk_counts) {
		.total = cpuclk_pair_since(&now->total, &then->total),
		.estimated = cpuclk_pair_since(&now->estimated, &then->estimated),
	};
}

#endif
