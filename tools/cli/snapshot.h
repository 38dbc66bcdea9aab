/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: the text of /proc/cpuclk/stat or /proc/cpuclk/now, as structs. */
#ifndef CPUCLK_SNAPSHOT_H
#define CPUCLK_SNAPSHOT_H

#include <stdbool.h>
#include <stdint.h>

#include "table.h"

struct sample {
	int cpu;
	/* Only of [a-z0-9_], so that no output has to quote it. */
	char state[24];
	/* False where the row has no totals. */
	bool counted;
	uint64_t time_ns, tsc, aperf, mperf, resets, aperf_estimated, mperf_estimated;
	/* 0 where unknown. */
	uint64_t freq_khz;
};

/* Starts as zeroes, and can be filled again and again. */
struct snapshot {
	struct sample *samples;
	int count, capacity;
	struct table table;
};

/* Returns NULL, or what is wrong with the text. */
const char *snapshot_parse(struct snapshot *snapshot, char *text);

#endif
