/* SPDX-License-Identifier: GPL-2.0-only */
/* Publishes for the CPUs that sleep, once in each interval, so that none has to be woken. */
#ifndef CPUCLK_RELEASE_H
#define CPUCLK_RELEASE_H

#include <linux/types.h>

/*
 * Does so unless another caller has in the interval of @now_ns, which is the present
 * CLOCK_MONOTONIC. From any context but an NMI or a probe.
 */
void cpuclk_release_sleepers(u64 now_ns);
/* The length of the interval may have changed. */
void cpuclk_release_reconfigure(void);

#endif
