/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes a read of a CPU's aperf and one of its mperf give one sample, although they
 * are two files. Reading either latches the other for a moment, for the same user and
 * session. That value is given once; reading the same file again starts anew.
 */
#ifndef CPUCLK_LATCH_H
#define CPUCLK_LATCH_H

#include "cpu_row.h"

/*
 * Sets @value to @counter, which is CPUCLK_APERF or CPUCLK_MPERF: from @view, or where that is
 * NULL from a latch. Returns 0 or an error, which is -ENOENT if nothing is latched. May sleep.
 */
int cpuclk_latch_read(const struct cpuclk_view *view, unsigned int cpu, bool privileged,
		      unsigned int counter, u64 *value);
/* After the last read. */
void cpuclk_latch_exit(void);

#endif
