/* SPDX-License-Identifier: MIT */
/* Turns the module's times, which leave out every suspend, into the time of day. Not installed. */
#ifndef CPUCLK_WALL_CLOCK_H
#define CPUCLK_WALL_CLOCK_H

#include <stdint.h>

#define MAX_SUSPENDS 256

struct wall_clock {
	/* For a time since the last suspend. */
	uint64_t offset_ns;
	int count;
	struct {
		uint64_t time_ns, slept_ns;
	} suspends[MAX_SUSPENDS];
};

void wall_clock_read(struct wall_clock *clock);
/* CLOCK_REALTIME at the module's @time_ns. */
uint64_t wall_clock_at(const struct wall_clock *clock, uint64_t time_ns);

#endif
