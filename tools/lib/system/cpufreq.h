/* SPDX-License-Identifier: MIT */
/* What Linux's sysfs tells anyone of a CPU's clock: cpufreq's policy, and the thermal counts. */
#ifndef CPUCLK_CPUFREQ_H
#define CPUCLK_CPUFREQ_H

#include <stdbool.h>
#include <stdint.h>

/* A number is 0, and a name empty, where there is no such file. */
struct cpufreq_policy {
	char driver[24], governor[24], preference[24];
	/* The highest clock that the policy allows, and the highest that it could. */
	uint64_t allowed_khz, ceiling_khz;
	/* Whether the driver has a list of clocks to choose from. */
	bool has_table;
	uint64_t firmware_khz, max_perf_percent;
	/* Where turbo is off, the file that says so and its value; else NULL. */
	const char *turbo_off;
};

/* Of the core and of its package together, since boot. */
struct thermal_counts {
	uint64_t episodes, ms;
};

void cpufreq_read(int cpu, struct cpufreq_policy *policy);
struct thermal_counts thermal_counts_read(int cpu);

/* The rated clocks, or 0. */
uint64_t cpufreq_base_khz(int cpu);
uint64_t cpufreq_max_khz(int cpu);

#endif
