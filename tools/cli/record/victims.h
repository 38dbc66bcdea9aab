/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whose work an episode hit. The cgroups are scanned from time to time, and each scan ends a window.
 * An episode takes its share of each window that it overlaps. Times are the module's, in nanoseconds.
 */
#ifndef CPUCLK_VICTIMS_H
#define CPUCLK_VICTIMS_H

#include "cgroups.h"
#include "episode.h"

/* The latest time in which a CPU was slow without a break. */
struct slow_span {
	uint64_t from_ns, to_ns;
};

enum urgency { SCAN_ROUTINE, SCAN_SOON, SCAN_NOW };

/* Forgets all windows. @command names the scene's program, if it has one. */
void victims_begin(uint64_t now_ns, const char *command);
/* Call it after each watch. */
void victims_note(const struct scene *scene, const struct account *accounts);

/*
 * Ends a window, unless the scans have cost too much for this @urgency. Where a CPU was slow, it also
 * looks where the largest workloads run. Returns the window's workloads, or NULL.
 */
const struct workloads *victims_scan(const struct scene *scene, uint64_t now_ns, enum urgency urgency,
				     void (*throttled)(const char *name, struct usage gain));
/* When the latest window ended, and the mean clock of all work since then, or NAN. */
uint64_t victims_scanned_ns(void);
double victims_mhz(void);

/*
 * Adds the workloads from @from_ns to @to_ns to the episode, and returns up to when it has. A window that
 * goes beyond @to_ns is taken only if the episode has ended. @spans is by the CPU's number.
 */
uint64_t victims_add(struct episode *episode, const struct slow_span *spans, uint64_t from_ns, uint64_t to_ns, bool has_ended);

#endif
