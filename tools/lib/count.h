/* SPDX-License-Identifier: MIT */
/* A count together with how good it is. Sums and ratios keep both. Pure. Not installed. */
#ifndef CPUCLK_COUNT_H
#define CPUCLK_COUNT_H

#include <math.h>
#include <stdbool.h>

#include "cpuclk.h"

/* All zeroes is the sum of no counts. */
struct count {
	double value;		/* NAN where nothing was counted */
	double estimated;	/* the part of it that was not read from a counter */
	double resolution;	/* its step, where that is coarse; else 0 */
	uint64_t method;
	uint64_t flags;		/* as in struct cpuclk_result */
};

static inline bool count_is_known(struct count count)
{
	return !isnan(count.value);
}

static inline bool count_is_complete(struct count count)
{
	return count_is_known(count) && !(count.flags & CPUCLK_INCOMPLETE);
}

static inline struct count count_sum(struct count a, struct count b)
{
	return (struct count){
		.value = a.value + b.value,
		.estimated = a.estimated + b.estimated,
		.resolution = a.resolution > b.resolution ? a.resolution : b.resolution,
		.method = a.method > b.method ? a.method : b.method,	/* the best has the least number */
		.flags = a.flags | b.flags,
	};
}

static inline double count_estimated_share(struct count count)
{
	return count.estimated ? count.estimated / count.value : 0;
}

/* As large a share of it is estimated as of the worse of the two. */
static inline struct count count_ratio(struct count a, struct count b)
{
	double share_a = count_estimated_share(a), share_b = count_estimated_share(b);
	struct count ratio = count_sum(a, b);

	ratio.value = b.value ? a.value / b.value : NAN;
	ratio.estimated = ratio.value * (share_a > share_b ? share_a : share_b);
	ratio.resolution = 0;
	return ratio;
}

#endif
