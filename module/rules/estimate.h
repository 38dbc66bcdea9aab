/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a CPU has done lately, from which the ledger estimates counts that could
 * not be read. Pure. Times are in MPERF's ticks, of which @ms make a millisecond.
 *
 * Only counts that were read may enter. An estimate that learned from earlier
 * estimates would keep any error of theirs alive.
 */
#ifndef CPUCLK_ESTIMATE_H
#define CPUCLK_ESTIMATE_H

#include "pair.h"

/* A fraction of two sums in which old terms fade. */
struct cpuclk_trend {
	u64 part;
	u64 whole;
};

struct cpuclk_trends {
	struct cpuclk_pair recent;	/* the latest gains that give a ratio; zero for none */
	u64 top_ratio;			/* the highest ratio of APERF to MPERF so far */
	struct cpuclk_trend clock;	/* APERF's gain over MPERF's */
	struct cpuclk_trend halted;	/* of the busy time, that in which MPERF stood still */
};

/* @gain was read in a span of @busy ticks outside the idle loop, in which MPERF gained @ran. */
void cpuclk_trends_learn(struct cpuclk_trends *trends, const struct cpuclk_pair *gain, u64 ran,
			 u64 busy, u64 ms);

/* APERF's latest ratio to MPERF. */
u64 cpuclk_estimate_ratio(const struct cpuclk_trends *trends);
/* MPERF's gain in @busy ticks outside the idle loop. */
u64 cpuclk_estimate_mperf(const struct cpuclk_trends *trends, u64 busy, u64 ms);
/* APERF's gain while MPERF gains @mperf. @after holds the gains that followed, or is NULL. */
u64 cpuclk_estimate_aperf(const struct cpuclk_trends *trends, u64 mperf,
			  const struct cpuclk_pair *after, u64 ms);

#endif
