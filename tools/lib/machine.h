/* SPDX-License-Identifier: MIT */
/* Reads every CPU's totals, by the module or by perf. Not installed. */
#ifndef CPUCLK_LIB_MACHINE_H
#define CPUCLK_LIB_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#include "cpuclk.h"
#include "system/method.h"

/* Only for machine_open(): the module will not do where it has no source. */
#define MACHINE_NEEDS_COUNTERS	0x80000000u
/* Likewise: even a privileged caller gets the module's public samples, while @now is false. */
#define MACHINE_PUBLIC		0x40000000u

struct cpuclk_machine {
	/* As of the last read. A rate is 0 where it is unknown. */
	uint64_t mperf_hz, tsc_hz;
	/* Whether the TSC keeps that rate in every power state. */
	bool tsc_stable;
	/* Whether the module has restrict=1. Set with MACHINE_PUBLIC. */
	bool restricted;
	/* The module's sampling interval. 0 by perf, which takes new samples at each read. */
	uint64_t interval_ns;
	/* Whether the module is to take new samples. May be changed between reads. */
	bool now;
	/* See clock_namespace_offset_ns(). */
	int64_t offset_ns;
	/* Why the last read failed. */
	struct refusal refusal;

	/* Set by the method. */
	int (*read)(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room);
	void (*close)(void *reader);
	void *reader;
	unsigned int flags;
};

/* As cpuclk_machine_open(), by the @wanted method. @choice says which it was, or why none. */
int machine_open(struct cpuclk_machine **machine, unsigned int flags, enum method wanted,
		 struct method_choice *choice);

/* The methods' start functions, whose job is a struct cpuclk_machine. */
int machine_start_module(void *job, struct refusal *refusal);
int machine_start_perf(void *job, struct refusal *refusal);

#endif
