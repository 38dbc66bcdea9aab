/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds perf's PMUs in sysfs, for the library and the command. Not installed. */
#ifndef CPUCLK_PMU_H
#define CPUCLK_PMU_H

#include <glob.h>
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

static inline bool pmu_number(const char *pmu, const char *name, const char *prefix, int *number)
{
	char path[128], format[16];
	bool found;
	FILE *file;

	snprintf(path, sizeof(path), PMU_FOLDER "%.31s/%s", pmu, name);
	snprintf(format, sizeof(format), "%s%%i", prefix);
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fscanf(file, format, number) == 1;
	fclose(file);
	return found;
}

/* A hybrid processor has a PMU for each kind of core. Returns how many are online, at least 1. */
static inline int pmu_find_core_kinds(struct core_kind kinds[MAX_CORE_KINDS])
{
	int count = 0, first_cpu;
	glob_t found = { 0 };

	glob(PMU_FOLDER "cpu_*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && count < MAX_CORE_KINDS; i++) {
		struct core_kind *kind = &kinds[count];

		snprintf(kind->name, sizeof(kind->name), "%s", found.gl_pathv[i] + strlen(PMU_FOLDER));
		count += pmu_number(kind->name, "cpus", "", &first_cpu) &&
			 pmu_number(kind->name, "type", "", &kind->type);
	}
	globfree(&found);
	if (!count)
		kinds[count++] = (struct core_kind){ .name = "cpu" };
	return count;
}

/* A generic event names its PMU in the upper half of its config (linux/perf_event.h). */
static inline uint64_t pmu_generic_config(const struct core_kind *kind, uint64_t config)
{
	return (uint64_t)kind->type << 32 | config;
}

#endif
