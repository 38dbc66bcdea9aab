/* SPDX-License-Identifier: GPL-2.0-only */
/* This CPU's idle periods. Preemption is off; nothing here takes or waits for a lock. */
#ifndef CPUCLK_IDLE_TIME_H
#define CPUCLK_IDLE_TIME_H

#include <linux/types.h>

/* Before any sample, if cpuclk_idle_time_mark() will see every idle period. */
void cpuclk_idle_time_enable(void);
bool cpuclk_idle_time_enabled(void);
/* With interrupts off: a sample from one would count idle time that is then taken back. */
void cpuclk_idle_time_mark(bool idle);

/* The sum of the periods up to @now_ns, or CPUCLK_IDLE_UNKNOWN. */
u64 cpuclk_idle_time_ns(u64 now_ns);
/* The time since the last period; 0 within one, or where that is unknown. */
u64 cpuclk_idle_time_awake_ns(void);

#endif
