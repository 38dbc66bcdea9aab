/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPUCLK_CALIBRATE_H
#define CPUCLK_CALIBRATE_H

#include "source.h"

/*
 * The rate of @source's reference counter as a ratio to the TSC's, or 0.
 * Spins for some milliseconds, preemptibly, in a thread that is bound to one CPU.
 */
u64 cpuclk_calibrate(const struct cpuclk_source *source);

/* Waits with the core running. */
void cpuclk_spin(unsigned int us);

#endif
