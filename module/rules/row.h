/* SPDX-License-Identifier: GPL-2.0-only */
/* What a reader learns of one CPU, and its line in /proc/cpuclk/stat. Pure. */
#ifndef CPUCLK_ROW_H
#define CPUCLK_ROW_H

#include "ledger.h"

enum cpuclk_state {
	CPUCLK_OFFLINE,
	CPUCLK_RUNNING,
	CPUCLK_IDLE,
	CPUCLK_STALE,
	CPUCLK_UNSUPPORTED,
};

struct cpuclk_sample {
	u64 time_ns;
	u64 tsc;
	struct cpuclk_pair total;
	struct cpuclk_pair estimated;
};

struct cpuclk_row {
	struct cpuclk_sample sample;
	u64 freq_khz;		/* 0 where there is no measurement to show */
	u64 resets;
	enum cpuclk_state state;
	bool has_counts;
};

#define CPUCLK_ROW_HEADER \
	"cpu state time_ns tsc aperf mperf freq_khz resets aperf_estimated mperf_estimated\n"

/* Ten fields of at most 20 characters and a separator, and the bytes scribbled after the end. */
#define CPUCLK_ROW_ROOM	(10 * 21 + 8)

const char *cpuclk_state_name(enum cpuclk_state state);
/* Returns the end of the line, which has no NUL. */
char *cpuclk_row_format(char *text, unsigned int cpu, const struct cpuclk_row *row);

#endif
