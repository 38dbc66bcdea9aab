/* SPDX-License-Identifier: GPL-2.0-only */
/* One watch after another without end, for the recorder and the metrics. A process has one such series. */
#ifndef CPUCLK_WATCHES_H
#define CPUCLK_WATCHES_H

#include "scene.h"

struct watches {
	/* The caller sets its options, and how long a watch is meant to last. */
	struct scene scene;
	uint64_t watch_ns;
	/* From the end of a watch that counts until the next begins. */
	struct account *accounts;
	/* By CLOCK_MONOTONIC outside any time namespace, and how far CLOCK_REALTIME is ahead of that. */
	uint64_t begun_ns, end_ns;
	int64_t wall_offset_ns;
};

/* Lists the CPUs anew, and begins a watch. */
void watches_begin(struct watches *watches);

/* Returns NULL, or why the watch cannot count: "suspend", "clock_step", "hotplug", "module" or "stall". */
const char *watches_end(struct watches *watches);

/* After a watch that counts: begins the next where that has ended. */
void watches_next(struct watches *watches);

#endif
