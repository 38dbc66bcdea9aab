/* SPDX-License-Identifier: MIT */
/* Reads every CPU's totals, by the module or by perf. Not installed. */
#ifndef CPUCLK_LIB_MACHINE_H
#define CPUCLK_LIB_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#include "method.h"

/* For cpuclk_machine_open(). */
#define CPUCLK_MACHINE_NOW	0x1u	/* have every CPU sampled at each read */
#define CPUCLK_MACHINE_PERF	0x2u	/* where the module cannot serve, use perf */

/* In cpuclk_cpu.flags. Later releases may set more. */
#define CPUCLK_CPU_COUNTED	0x1u	/* the totals are known */
#define CPUCLK_CPU_GAP		0x2u	/* do not compare them with those of the last read */
#define CPUCLK_CPU_RESET	0x4u	/* by perf: the gap is from a reset, or may be */

/* A row of /proc/cpuclk/stat. The size is fixed; later fields come out of "reserved". */
struct cpuclk_cpu {
	uint32_t cpu;
	uint32_t flags;
	char state[16];			/* "running", "idle", "stale", "offline", "unsupported"... */
	uint64_t time_ns;		/* of the sample, by CLOCK_MONOTONIC */
	uint64_t tsc;
	uint64_t aperf;			/* core clocks while the CPU ran */
	uint64_t mperf;			/* clocks at the rate mperf_hz while it ran */
	uint64_t freq_khz;		/* the clock at which it last ran, or 0 */
	uint64_t resets;
	uint64_t aperf_estimated;	/* the parts of the totals that were not read */
	uint64_t mperf_estimated;
	uint64_t mperf_hz;
	uint64_t reserved[4];
};

struct cpuclk_machine;

int cpuclk_machine_open(struct cpuclk_machine **machine, unsigned int flags);
int cpuclk_machine_read(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room);
void cpuclk_machine_close(struct cpuclk_machine *machine);

/* Only for machine_open(): the module will not do where it has no source. */
#define MACHINE_NEEDS_COUNTERS	0x80000000u

struct cpuclk_machine {
	/* As of the last read. A rate is 0 where it is unknown. */
	uint64_t mperf_hz, tsc_hz;
	/* Whether the TSC keeps that rate in every power state. */
	bool tsc_stable;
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
