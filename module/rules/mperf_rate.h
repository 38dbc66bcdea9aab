/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* MPERF's rate against the TSC, from a row of readings of both. Pure. */
#ifndef CPUCLK_MPERF_RATE_H
#define CPUCLK_MPERF_RATE_H

#include "pair.h"

#define CPUCLK_STAMPS	512

/* MPERF took the value @mperf at most @width ticks before @tsc. */
struct cpuclk_stamp {
	u64 tsc;
	u64 mperf;
	u64 width;
};

struct cpuclk_spin {
	struct cpuclk_stamp stamps[CPUCLK_STAMPS];	/* from a CPU that never slept */
	u64 scratch[CPUCLK_STAMPS];
};

/* The ratio of MPERF's rate to the TSC's, or 0 where too little of the spin was steady. */
u64 cpuclk_mperf_rate(struct cpuclk_spin *spin);

#endif
