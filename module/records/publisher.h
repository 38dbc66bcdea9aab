/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Takes each CPU's samples through rules/publish.h to the maps and the history.
 *
 * A raw spinlock for each CPU serialises that CPU and whoever publishes for it while
 * it sleeps. No other lock is taken under it. Nothing here is for an NMI or a probe.
 */
#ifndef CPUCLK_PUBLISHER_H
#define CPUCLK_PUBLISHER_H

#include "rules/publish.h"

/* What a sample is for. With none of these it only keeps the totals right. */
#define CPUCLK_KEEP		BIT(0)	/* it is the private record, and is published in its turn */
#define CPUCLK_DUE		BIT(1)	/* with CPUCLK_KEEP: the CPU's first in this interval */
#define CPUCLK_FRESH		BIT(2)	/* privileged readers see it at once */
#define CPUCLK_OUT_OF_TURN	BIT(3)	/* with CPUCLK_KEEP: it is published at once */
#define CPUCLK_AFTER_GAP	BIT(4)	/* the CPU was not watched before it */
#define CPUCLK_FORGET_CLOCK	BIT(5)	/* the clock from before it is out of date */
#define CPUCLK_STUCK		BIT(6)	/* a counter stands still */

/* These three are for the calling CPU, with interrupts off. */
void cpuclk_publisher_add(const struct cpuclk_record *record, unsigned int how);
/* The CPU has no counts from now until its next sample. */
void cpuclk_publisher_set_state(enum cpuclk_state state);
/* cpuclk_publish_mperf_limit() as of the latest sample that was kept. */
u64 cpuclk_publisher_mperf_limit(void);

/* Publishes for @cpu, which is asleep at @now. Preemption is off. */
void cpuclk_publisher_release(unsigned int cpu, const struct cpuclk_record *now);

/* Brings the privileged time_in_state of @cpu up to @row, from a process. */
void cpuclk_publisher_count_time(unsigned int cpu, const struct cpuclk_row *row);

int cpuclk_publisher_init(void);
void cpuclk_publisher_exit(void);

#endif
