/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the module's files into plain structs. A failure ends the program, and names its fix. */
#ifndef CPUCLK_MACHINE_H
#define CPUCLK_MACHINE_H

#include <time.h>

#include "lib/module_files.h"
#include "lib/topology.h"
#include "rates.h"
#include "snapshot.h"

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

void machine_read(struct machine *machine);

uint64_t machine_sampling_ns(void);

/* For a file of the module that could not be read, by errno, or not be understood. */
_Noreturn void machine_unreadable(const char *path);
_Noreturn void machine_malformed(const char *path, const char *fault);

uint64_t clock_ns(clockid_t clock);

/* A time of CLOCK_REALTIME as programs get it: in seconds, cut to the millisecond. */
double epoch_seconds(uint64_t realtime_ns);

/* The time on the module's scale: CLOCK_MONOTONIC, outside any time namespace. */
uint64_t machine_time_ns(void);

#endif
