/* SPDX-License-Identifier: MIT */
/* The rate of the time stamp counter (TSC), with no module and no privilege. Not installed. */
#ifndef CPUCLK_LIB_TSC_H
#define CPUCLK_LIB_TSC_H

#include "cpuclk.h"
#include "system/method.h"
#include "system/tsc_timing.h"

/* The kernel's own figure, as perf publishes it. Returns 0, or a negative errno value. */
int tsc_perf_hz(uint64_t *hz);

/* The module's figure, perf's, or a measured one. Returns as backend_choose() does. */
int tsc_choose_hz(enum method wanted, uint64_t *hz, struct method_choice *choice);

/* The first of those that can be had, or 0. */
uint64_t tsc_best_hz(void);

#endif
