/* SPDX-License-Identifier: MIT */
/* Finds perf's PMUs in sysfs, for the library and the command. Not installed. */
#ifndef CPUCLK_PMU_H
#define CPUCLK_PMU_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PMU_FOLDER "/sys/bus/event_source/devices/"
#define MAX_CORE_KINDS 4

/* The module has all four events, and the hardware at most the first two. */
enum { CYCLES, REF_CYCLES, ESTIMATED_CYCLES, ESTIMATED_REF_CYCLES, CLOCK_EVENTS };

struct core_kind {
	char name[32];
	int type;	/* 0 where all cores are alike */
};

/* Reads the number that follows @prefix in the file @name of a PMU, such as "events/aperf". */
bool pmu_number(const char *pmu, const char *name, const char *prefix, int *number);

/* A hybrid processor has a PMU for each kind of core. Returns how many are online, at least 1. */
int pmu_find_core_kinds(struct core_kind kinds[MAX_CORE_KINDS]);

/* A generic event names its PMU in the upper half of its config (linux/perf_event.h). */
static inline uint64_t pmu_generic_config(const struct core_kind *kind, uint64_t config)
{
	return (uint64_t)kind->type << 32 | config;
}

#endif
