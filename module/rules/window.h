/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A window is the running time from which one figure of freq_khz comes. Pure. */
#ifndef CPUCLK_WINDOW_H
#define CPUCLK_WINDOW_H

#include "pair.h"

struct cpuclk_window {
	u64 ratio;	/* of APERF to MPERF when the CPU last ran; 0 if never measured */

	/* private: */
	bool crawled;			/* the last window's ratio was very low */
	struct cpuclk_pair start;	/* the measured counts where the open window began */
};

/*
 * Takes a new ratio if MPERF has gained at least @min_mperf, and else leaves the window open.
 * @measured is the ledger's counts without the estimates. @reread is what the counters gained
 * in further reads at the same moment, or zeroes.
 */
void cpuclk_window_close(struct cpuclk_window *window, const struct cpuclk_pair *measured,
			 const struct cpuclk_pair *reread, u64 min_mperf);

#endif
