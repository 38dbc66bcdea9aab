/* SPDX-License-Identifier: GPL-2.0-only */
/* What each CPU should reach, and whether it dipped or was limited in the last interval. */
#ifndef CPUCLK_MARKS_H
#define CPUCLK_MARKS_H

#include "groups.h"
#include "lib/module/history.h"

/* A set of marks has a bit for each enum limit, and this one. */
#define MARK_DIP (1U << LIMITS)

/* Starts as zeroes. */
struct marks {
	/* The latest reading, and the one before. */
	struct cpu_clocks clocks[2][MAX_CPUS];
	struct cpu_limits limits[2][MAX_CPUS];
	unsigned int readings;
	/* A bit for each interval in which the CPU's clock was slow. Bit 0 is the latest. */
	uint64_t slow[MAX_CPUS], slow_percent;
	/* Asked once for each CPU, where the module does not know. */
	struct cpu_clocks cpufreq[MAX_CPUS];
	struct cpu_list asked;
};

/* Of the members of a group: the highest clocks that any claims, or 0, and the marks of all. */
struct group_status {
	double base_hz, top_hz;
	unsigned int marks;
	uint64_t slow;
};

/* A table that this user may not read, as that of the limits, gives no marks and no error. */
void marks_update(struct marks *marks, const struct monitor *monitor);

struct group_status marks_of(const struct marks *marks, const struct group *group);

/* "dip thermal", or if that is over @width "vT". Valid until the next call. */
const char *marks_text(unsigned int marks, int width);

#endif
