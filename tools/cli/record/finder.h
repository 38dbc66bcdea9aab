/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Joins slow times into episodes. What is slow is not decided here: the module finds the dips, and
 * the rules of "why" judge each watch. Times are the module's, in nanoseconds.
 */
#ifndef CPUCLK_FINDER_H
#define CPUCLK_FINDER_H

#include "victims.h"

/* Dips from before the process began are not taken. Call it again whenever the watches begin anew. */
void finder_begin(uint64_t now_ns, uint64_t interval_ns, const char *command);

/* Takes the watch that has just ended. Returns the workloads since the last call that returned any, or NULL. */
const struct workloads *finder_add(const struct scene *scene, const struct account *accounts, uint64_t now_ns, bool is_last);
/* Ends all episodes. */
void finder_end(void);

/* Take the episodes that still last out of the file, and write them anew. */
void finder_withdraw(void);
void finder_write(void);

#endif
