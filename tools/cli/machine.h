/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the module's files into plain structs. A failure ends the program, and names its fix. */
#ifndef CPUCLK_MACHINE_H
#define CPUCLK_MACHINE_H

#include <time.h>

#include "rates.h"
#include "snapshot.h"

#define SYS_DIR "/sys/kernel/cpuclk/"
#define PROC_DIR "/proc/cpuclk/"
#define PARAMETER_DIR "/sys/module/cpuclk/parameters/"

/* Starts as zeroes. */
struct machine {
	struct snapshot snapshot;
	struct reading reading;
	/* Differs from one load of the module to the next. */
	uint64_t load_id;
	bool unprivileged;
};

struct topology {
	/* -1 where unknown, as for a CPU that is offline. */
	int package, die, core;
	char core_type[24];
};

/* New samples where the caller is privileged, else the latest background samples. */
void machine_read(struct machine *machine);

void machine_topology(int cpu, struct topology *topology);

/* 0 where the module is not loaded. */
uint64_t machine_load_id(void);

/* For a file of the module that could not be read, by errno, or not be understood. */
_Noreturn void machine_unreadable(const char *path);
_Noreturn void machine_malformed(const char *path, const char *fault);

uint64_t clock_ns(clockid_t clock);

/* The time on the module's scale: CLOCK_MONOTONIC, outside any time namespace. */
uint64_t machine_time_ns(void);

#endif
