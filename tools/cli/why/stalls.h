/* SPDX-License-Identifier: GPL-2.0-only */
/* Times what stops a CPU without the kernel's knowledge: it leaves gaps in a loop that reads the thread's clock. */
#ifndef CPUCLK_STALLS_H
#define CPUCLK_STALLS_H

#include <stdbool.h>

/* The share of the calling thread's running time, within @seconds, that went to gaps. */
double stalls_share(double seconds);

/* The length of an SMI on @cpu, in seconds, or NAN. It keeps that CPU busy for 0.1 to 1 s. */
double stalls_time_smi(int cpu, double smis_per_s, bool are_long);

#endif
