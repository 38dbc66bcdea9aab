/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows /proc/cpuclk/resets, for resets and top. */
#ifndef CPUCLK_BREAKS_H
#define CPUCLK_BREAKS_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/table.h"

struct counter_break {
	uint64_t seq, time_ns, cpu;
	/* The same moment by CLOCK_REALTIME. */
	uint64_t realtime_ns;
	/* 0 where unknown. */
	uint64_t pid;
	/* Any bytes at all. Valid until the next breaks_read(). */
	const char *counter, *kind, *who;
};

/* Starts as zeroes. */
struct breaks {
	uint64_t load_id, last_seq;
	/* Whether the last breaks_read() found a new load, and with it a new log. */
	bool reloaded;
	/* CLOCK_REALTIME at the module's time 0. */
	uint64_t epoch_ns;
	char *text;
	struct table table;
	/* How many fell out of the module's log, unseen, before the last one returned. */
	uint64_t missed;
};

/* False, with errno set, where the log cannot be read. */
bool breaks_read(struct breaks *breaks);

/* The next break that has not been returned before, or false. */
bool breaks_next(struct breaks *breaks, struct counter_break *next);

#endif
