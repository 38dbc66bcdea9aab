/* SPDX-License-Identifier: GPL-2.0-only */
/* The log of the latest resets: a ring that takes no lock, so that any context may add to it. */
#ifndef CPUCLK_RESETS_H
#define CPUCLK_RESETS_H

#include <linux/types.h>

#define CPUCLK_RESETS_KEPT	256

struct cpuclk_writer {
	pid_t pid;		/* 0 for kernel code, or unknown */
	char name[64];		/* any bytes; empty if unknown */
};

struct cpuclk_reset {
	u64 time_ns;
	unsigned int cpu;
	u8 counters;
	bool seen;		/* as it happened, and not afterwards */
	struct cpuclk_writer writer;
};

/* Logs a reset on this CPU. @writer is NULL for one that was found afterwards. */
void cpuclk_resets_add(unsigned int counters, const struct cpuclk_writer *writer);
/* The number of the latest entry; the first is 1. */
u64 cpuclk_resets_latest(void);
/* Fails with -EAGAIN where the entry is still being written, and -ENOENT where it is lost. */
int cpuclk_resets_get(u64 seq, struct cpuclk_reset *reset);

#endif
