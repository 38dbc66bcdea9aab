/* SPDX-License-Identifier: MIT */
/* What Linux's sysfs tells anyone of a CPU's clock: cpufreq's policy, and the thermal counts. */
#ifndef CPUCLK_CPUFREQ_H
#define CPUCLK_CPUFREQ_H

#include <stdbool.h>
#include <stdint.h>

/* A number is 0, and a name empty, where there is no such file. */
struct cpufreq_policy {
	char driver[24], governor[24], preference[24], profile[24];
	/* The lowest and the highest clock that the policy allows, and the highest that it could. */
	uint64_t lowest_khz, allowed_khz, ceiling_khz;
	/* This core's own base clock, and the clock that it would reach with turbo on. */
	uint64_t own_base_khz, turbo_khz;
	/* A preferred core has a higher rank. */
	uint64_t rank;
	/* Whether the driver has a list of clocks to choose from. */
	bool has_table;
	uint64_t firmware_khz, max_perf_percent;
	/* Where turbo is off, the file that says so; else NULL. */
	const char *turbo_off;
};

/* Some drivers interrupt the CPU to answer. */
void cpufreq_read(int cpu, struct cpufreq_policy *policy);

/* Grows whenever the core or its package is throttled for heat. */
uint64_t thermal_throttle_total(int cpu);

/* The rated clocks, or 0. An isolated CPU is not asked for its base clock. Not for several threads. */
uint64_t cpufreq_base_khz(int cpu);
uint64_t cpufreq_max_khz(int cpu);

#endif
