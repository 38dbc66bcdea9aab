/* SPDX-License-Identifier: GPL-2.0-only */
/* When a CPU's samples fall due. Pure, like the ledger. Times are in jiffies, unless named _ns. */
#ifndef CPUCLK_BEAT_H
#define CPUCLK_BEAT_H

#include <linux/types.h>

struct cpuclk_beat {
	unsigned long due;	/* the end of the open window */
	bool hurried;		/* a gap was found lately */

	/* private: */
	unsigned long gap_found;
	u64 fenced_ns;
};

bool cpuclk_beat_next(struct cpuclk_beat *beat, unsigned long now, unsigned long interval);
unsigned long cpuclk_beat_expiry(const struct cpuclk_beat *beat, unsigned long now,
				 unsigned long expired);
void cpuclk_beat_hurry(struct cpuclk_beat *beat, unsigned long now);
u64 cpuclk_beat_wait_ns(struct cpuclk_beat *beat, unsigned long now, bool tickless);
bool cpuclk_beat_fence(struct cpuclk_beat *beat, u64 now_ns);

#endif
