/* SPDX-License-Identifier: GPL-2.0-only */
/* MPERF's rate. It is timed against the TSC at load, and again if it proves wrong. */
#ifndef CPUCLK_CALIBRATE_H
#define CPUCLK_CALIBRATE_H

#include "rules/pair.h"
#include "rules/verdict.h"

/*
 * Times the counters that @read gives. It spins for 10 ms, preemptibly, in a
 * thread that is bound to one CPU.
 */
void cpuclk_calibrate(bool (*read)(struct cpuclk_pair *raw));
/* Has that done again, after a pause that doubles each time. Not from a probe or an NMI. */
void cpuclk_calibrate_again(void);
/* Any context. This guest may have moved, so the rate is outdated until it is timed again. */
void cpuclk_calibrate_note_move(void);
bool cpuclk_mperf_is_outdated(void);
/* After the last of those calls. */
void cpuclk_calibrate_exit(void);

/* Any context. All are 0 where there are no counters. */
u64 cpuclk_mperf_per_tsc(void);
u64 cpuclk_mperf_hz(void);
u32 cpuclk_mperf_khz(void);
/* False while the TSC's rate only stands in. */
bool cpuclk_mperf_is_timed(void);
struct cpuclk_verdict cpuclk_mperf_verdict(void);

/* Waits with the core running. */
void cpuclk_spin(unsigned int us);

#endif
