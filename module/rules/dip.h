/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds dips: runs of windows in which a CPU was saturated, and slow. Pure. */
#ifndef CPUCLK_DIP_H
#define CPUCLK_DIP_H

#include "expected.h"

/* One sampling window. */
struct cpuclk_span {
	u64 start_ns, end_ns;		/* CLOCK_MONOTONIC, which a time daemon may slew */
	u64 elapsed_ns, running_ns;	/* by the raw clock, and by MPERF */
	u32 khz;			/* 0 where no clock was measured */
	u8 limits;
};

struct cpuclk_dip {
	u64 seq;
	u64 start_ns, duration_ns;
	u32 min_khz, mean_khz;
	u32 cpu;
	u8 limits;
};

/* Starts as zeroes. */
struct cpuclk_dip_finder {
	struct cpuclk_dip dip;	/* the latest; the caller sets its @seq and @cpu */

	/* private: */
	bool open, told;
	bool may_ramp;		/* the work is new, so a governor may still raise the clock */
	bool was_saturated;
	u8 lulls;
	u32 last_khz;		/* of the latest window, which may prove to be the last */
	u64 last_ms;
	u64 inner_khz_ms, inner_ms;
};

enum cpuclk_dip_news {
	CPUCLK_NO_DIP,
	CPUCLK_DIP_BEGAN,
	CPUCLK_DIP_LASTS,
	CPUCLK_DIP_ENDED,
};

static inline bool cpuclk_span_is_busy(const struct cpuclk_span *span, unsigned int percent)
{
	return span->running_ns && span->running_ns >= span->elapsed_ns / 100 * percent;
}

enum cpuclk_dip_news cpuclk_dip_add(struct cpuclk_dip_finder *finder,
				    const struct cpuclk_span *span, u32 expected_khz,
				    unsigned int percent);

#endif
