/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a reader learns of one CPU, and its line in /proc/cpuclk/stat. Pure. */
#ifndef CPUCLK_ROW_H
#define CPUCLK_ROW_H

#include <linux/kernel.h>

#include "ledger.h"
#include "../uapi/cpuclk.h"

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

#define CPUCLK_NO_FILE		BIT(0)	/* sysfs has no file for it, or one with its own code */
#define CPUCLK_ZERO_IS_UNKNOWN	BIT(1)

#define CPUCLK_FIELD(name, member, flags) { name, offsetof(struct cpuclk_row, member), flags }

/*
 * The numbers that are published for each CPU. Each is a column of /proc/cpuclk/stat
 * and now, and a file in /sys/kernel/cpuclk/cpuN. Rows are only ever appended.
 */
static const struct cpuclk_field {
	char name[20];
	u16 offset;		/* of a u64 */
	u16 flags;
} cpuclk_fields[] __maybe_unused = {
	CPUCLK_FIELD("time_ns", sample.time_ns, CPUCLK_NO_FILE),
	CPUCLK_FIELD("tsc", sample.tsc, CPUCLK_NO_FILE),
	CPUCLK_FIELD("aperf", sample.total.aperf, CPUCLK_NO_FILE),
	CPUCLK_FIELD("mperf", sample.total.mperf, CPUCLK_NO_FILE),
	CPUCLK_FIELD("freq_khz", freq_khz, CPUCLK_ZERO_IS_UNKNOWN),
	CPUCLK_FIELD("resets", resets, 0),
	CPUCLK_FIELD("aperf_estimated", sample.estimated.aperf, 0),
	CPUCLK_FIELD("mperf_estimated", sample.estimated.mperf, 0),
};

#define CPUCLK_FIELDS	ARRAY_SIZE(cpuclk_fields)

/* False where the row has no value to show. */
static inline bool cpuclk_field_get(const struct cpuclk_field *field, const struct cpuclk_row *row,
				    u64 *value)
{
	*value = *(const u64 *)((const char *)row + field->offset);
	return row->has_counts && (*value || !(field->flags & CPUCLK_ZERO_IS_UNKNOWN));
}

/* At most 20 digits and a space, and the bytes that are scribbled after them. */
#define CPUCLK_NUMBER_ROOM	(21 + 8)
/* For a row, or the header. */
#define CPUCLK_ROW_ROOM		((CPUCLK_FIELDS + 1) * 21 + CPUCLK_NUMBER_ROOM)

const char *cpuclk_state_name(enum cpuclk_state state);
/* These return the end of what they wrote, which has no NUL. A number ends in a space. */
char *cpuclk_number_format(char *text, u64 value);
char *cpuclk_header_format(char *text);
char *cpuclk_row_format(char *text, unsigned int cpu, const struct cpuclk_row *row);

#endif
