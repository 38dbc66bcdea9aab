/* SPDX-License-Identifier: GPL-2.0-only */
/* What the guests' helper programs share: the model's control MSRs, time and work. */
#ifndef MODEL_H
#define MODEL_H

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../../vm/clockmodel/controls.h"

#define MSR_MPERF 0xe7
#define MSR_APERF 0xe8

enum {
	TRUE_MPERF = FIRST_CONTROL, TRUE_APERF, CORE_KHZ, SWEEP_US, RESET_US,
	HIDDEN_RESETS, COUNTER_READS, COUNTER_WRITES, WAKES, IDLE_RESET, SEED,
};

static inline int open_msr(int cpu)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	fd = open(path, O_RDWR);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static inline uint64_t read_msr(int fd, uint32_t msr)
{
	uint64_t value;

	if (pread(fd, &value, sizeof(value), msr) < 0)
		err(1, "reading MSR %#x", msr);
	return value;
}

static inline void write_msr(int fd, uint32_t msr, uint64_t value)
{
	if (pwrite(fd, &value, sizeof(value), msr) < 0)
		err(1, "writing MSR %#x", msr);
}

static inline void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "moving to CPU %d", cpu);
}

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* About 400 instructions a round. The emulator counts a NOP but does not spend time on it. */
static inline void burn(uint64_t rounds)
{
	while (rounds--)
		__asm__ __volatile__(".fill 398, 1, 0x90");
}

static inline void burn_until(uint64_t end_ns)
{
	uint64_t now;

	while ((now = now_ns()) < end_ns)
		burn(end_ns - now > 400000 ? 1000 : (end_ns - now) / 400);
}

#endif
