/* SPDX-License-Identifier: MIT */
/* Follows /proc/cpuclk/resets. */
#ifndef CPUCLK_RESET_LOG_H
#define CPUCLK_RESET_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include "system/method.h"
#include "system/table.h"
#include "wall_clock.h"

struct reset {
	uint64_t seq, time_ns, cpu;
	/* The same moment by CLOCK_REALTIME. */
	uint64_t realtime_ns;
	/* 0 where unknown. */
	uint64_t pid;
	/* How many left the module's log, unseen, just before this one. */
	uint64_t missed;
	/* Any bytes at all. Valid until the next reset_log_read(). */
	const char *counter, *kind, *who;
};

/* Starts as zeroes. */
struct reset_log {
	uint64_t load_id, last_seq;
	/* Whether the last reset_log_read() found a new load, and with it a new log. */
	bool reloaded;
	struct wall_clock wall_clock;
	char *text;
	struct table table;
	/* Why the last call failed. */
	struct refusal refusal;
};

/* Returns 0, or a negative errno value. */
int reset_log_read(struct reset_log *log);

/* Returns 1 and the next reset that it has not given before, or 0, or a negative errno value. */
int reset_log_next(struct reset_log *log, struct reset *next);

#endif
