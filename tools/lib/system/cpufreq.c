// SPDX-License-Identifier: MIT
/* The files are those of Linux's Documentation/admin-guide/pm. */
#include <stdio.h>
#include <stdlib.h>

#include "cpufreq.h"
#include "file.h"

#define CPU_DIR "/sys/devices/system/cpu/"

static char *text_of(int cpu, const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), CPU_DIR "cpu%d/%s", cpu, name);
	return file_text(path);
}

/* The largest number in the file, or 0. */
static uint64_t number_of(int cpu, const char *name)
{
	char *text = text_of(cpu, name), *end;
	uint64_t largest = 0;

	for (char *at = text; at; at = end == at ? NULL : end) {
		uint64_t number = strtoull(at, &end, 10);

		largest = number > largest ? number : largest;
	}
	free(text);
	return largest;
}

/* Only characters that are safe to print. */
static void read_name(int cpu, const char *name, char word[24])
{
	char *text = text_of(cpu, name);

	if (!text || sscanf(text, "%23[a-z0-9_-]", word) != 1)
		*word = '\0';
	free(text);
}

uint64_t cpufreq_max_khz(int cpu)
{
	return number_of(cpu, "cpufreq/cpuinfo_max_freq");
}

uint64_t cpufreq_base_khz(int cpu)
{
	return number_of(cpu, "cpufreq/base_frequency") ?:
	       number_of(cpu, "acpi_cppc/nominal_freq") * 1000;
}

void cpufreq_read(int cpu, struct cpufreq_policy *policy)
{
	uint64_t table_khz = number_of(cpu, "cpufreq/scaling_available_frequencies");

	*policy = (struct cpufreq_policy){
		.allowed_khz = number_of(cpu, "cpufreq/scaling_max_freq"),
		/* Under acpi-cpufreq boost lies above the table, where no policy can reach. */
		.ceiling_khz = table_khz ?: cpufreq_max_khz(cpu),
		.has_table = table_khz,
		.firmware_khz = number_of(cpu, "cpufreq/bios_limit"),
	};
	read_name(cpu, "cpufreq/scaling_driver", policy->driver);
	read_name(cpu, "cpufreq/scaling_governor", policy->governor);
	read_name(cpu, "cpufreq/energy_performance_preference", policy->preference);
	if (!file_number(CPU_DIR "intel_pstate/max_perf_pct", &policy->max_perf_percent))
		policy->max_perf_percent = 0;
	if (file_switch(CPU_DIR "intel_pstate/no_turbo") == 1)
		policy->turbo_off = CPU_DIR "intel_pstate/no_turbo is 1";
	else if (file_switch(CPU_DIR "cpufreq/boost") == 0)
		policy->turbo_off = CPU_DIR "cpufreq/boost is 0";
}

struct thermal_counts thermal_counts_read(int cpu)
{
	return (struct thermal_counts){
		.episodes = number_of(cpu, "thermal_throttle/core_throttle_count") +
			    number_of(cpu, "thermal_throttle/package_throttle_count"),
		.ms = number_of(cpu, "thermal_throttle/core_throttle_total_time_ms") +
		      number_of(cpu, "thermal_throttle/package_throttle_total_time_ms"),
	};
}
