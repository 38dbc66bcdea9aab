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

enum { KEPT_MPERF_HZ, KEPT_TSC_HZ, KEPT_INTERVAL_MS, KEPT_STAT, KEPT_FILES };

/* Starts as zeroes. */
struct machine {
	struct snapshot snapshot;
	struct reading reading;
	/* Kept open: that is cheaper, and they stop working when the module is unloaded. */
	int kept[KEPT_FILES];
	/* How many loads of the module have been seen. */
	unsigned int loads;
	/* Set by the caller, or by machine_read() for one who has no right to new samples. */
	bool background;
};

struct topology {
	/* -1 where unknown, as for a CPU that is offline. */
	int package, die, core;
	char core_type[24];
};

void machine_read(struct machine *machine);

uint64_t machine_sampling_ns(void);

void machine_topology(int cpu, struct topology *topology);

/* For a file of the module that could not be read, by errno, or not be understood. */
_Noreturn void machine_unreadable(const char *path);
_Noreturn void machine_malformed(const char *path, const char *fault);

uint64_t clock_ns(clockid_t clock);

/* A time of CLOCK_REALTIME as programs get it: in seconds, cut to the millisecond. */
double epoch_seconds(uint64_t realtime_ns);

/* The time on the module's scale: CLOCK_MONOTONIC, outside any time namespace. */
uint64_t machine_time_ns(void);

#endif
