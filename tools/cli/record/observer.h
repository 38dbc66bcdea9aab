/* SPDX-License-Identifier: GPL-2.0-only */
/* Watches the machine as "why" does, one watch after another, and hands each to the history and the finder. */
#ifndef CPUCLK_OBSERVER_H
#define CPUCLK_OBSERVER_H

#include <stdbool.h>
#include <stdint.h>

/* With a @command, the caller's descendants are a workload of that name. */
void observer_open(uint64_t watch_ns, const char *command);

/* Begins a run of the recording, for the reason @began. */
void observer_begin(const char *began);

/* How many looks a watch needs. Call observer_look() for all but the last, and observer_end_watch() for that. */
int observer_looks(void);
void observer_look(void);
/* Begins the next watch too, unless it @is_last. */
void observer_end_watch(bool is_last);

#endif
