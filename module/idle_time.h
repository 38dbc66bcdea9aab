/* SPDX-License-Identifier: GPL-2.0-only */
/* How long this CPU has been idle, for the ledger's hints. Preemption is off. */
#ifndef CPUCLK_IDLE_TIME_H
#define CPUCLK_IDLE_TIME_H

#include <linux/types.h>

/* Before any sample. With @has_hook, cpuclk_idle_time_mark() will see every idle period. */
void cpuclk_idle_time_init(bool has_hook);
void cpuclk_idle_time_mark(bool idle);
/* With iowait, from some fixed start; or CPUCLK_IDLE_UNKNOWN. Interrupts are off; not an NMI. */
u64 cpuclk_idle_time_ns(void);

#endif
