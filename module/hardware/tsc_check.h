/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPUCLK_TSC_CHECK_H
#define CPUCLK_TSC_CHECK_H

#include <linux/types.h>

/*
 * Times the TSC against the clock source in use. Returns its rate where that
 * contradicts @believed_khz; 0 where it does not, or where the clock source is
 * too coarse to tell. Spins preemptibly, in a thread that is bound to one CPU.
 */
u32 cpuclk_tsc_check(u32 believed_khz);

#endif
