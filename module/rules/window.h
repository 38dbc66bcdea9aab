/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A window is one sampling interval: it gives the clock, and whether the CPU was busy. Pure. */
#ifndef CPUCLK_WINDOW_H
#define CPUCLK_WINDOW_H

#include "ledger.h"

/* A CPU is idle below a thousandth of the time. */
#define CPUCLK_IDLE_DIVISOR	1000

struct cpuclk_window {
	u64 ratio;	/* of APERF to MPERF when the CPU last ran; 0 if never measured */
	bool busy;	/* in the last window that was closed */

	/* private: */
	bool crawled;	/* the last window's ratio was very low */
	/* Where the open window began. */
	u64 clock_ns;
	u64 mperf;
	struct cpuclk_pair measured;
};

/* Each of these follows an update of @ledger. */
void cpuclk_window_restart(struct cpuclk_window *window, const struct cpuclk_ledger *ledger);
void cpuclk_window_close(struct cpuclk_window *window, const struct cpuclk_ledger *ledger);
void cpuclk_window_peek(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			unsigned int interval_ms);

#endif
