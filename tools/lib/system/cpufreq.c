// SPDX-License-Identifier: MIT
/* The files are those of Linux's Documentation/admin-guide/pm. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cpufreq.h"
#include "file.h"
#include "topology.h"

#define CPU_DIR "/sys/devices/system/cpu/"

/* The largest number in the file, or 0. */
static uint64_t number_of(int cpu, const char *name)
{
	char *text = file_text_at(CPU_DIR "cpu%d/%s", cpu, name), *end;
	uint64_t largest = 0;

	for (char *at = text; at; at = end == at ? NULL : end) {
		uint64_t number = strtoull(at, &end, 10);

		largest = number > largest ? number : largest;
	}
	free(text);
	return largest;
}

/* Frees @text. Takes only characters that are safe to print. */
static void take_name(char *text, char word[24])
{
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
	static struct cpu_list isolated;
	static bool knows_isolated;

	if (!knows_isolated)
		cpus_isolated(&isolated);
	knows_isolated = true;
	if (isolated.has[cpu])
		return 0;
	return number_of(cpu, "cpufreq/base_frequency") ?: number_of(cpu, "acpi_cppc/nominal_freq") * 1000;
}

/* With boost off, amd-pstate lowers cpuinfo_max_freq to the base clock. */
static uint64_t turbo_khz(int cpu, bool turbo_off)
{
	uint64_t nominal_khz = number_of(cpu, "acpi_cppc/nominal_freq") * 1000, khz;

	if (!turbo_off)
		return cpufreq_max_khz(cpu);
	khz = MAX(cpufreq_max_khz(cpu), number_of(cpu, "cpufreq/amd_pstate_max_freq"));
	if (khz > nominal_khz * 1.03 || !number_of(cpu, "acpi_cppc/nominal_perf"))
		return khz;
	return nominal_khz *
	       (number_of(cpu, "cpufreq/amd_pstate_highest_perf") ?: number_of(cpu, "acpi_cppc/highest_perf")) /
	       (number_of(cpu, "acpi_cppc/nominal_perf") ?: 1);
}

void cpufreq_read(int cpu, struct cpufreq_policy *policy)
{
	uint64_t table_khz = number_of(cpu, "cpufreq/scaling_available_frequencies");

	*policy = (struct cpufreq_policy){
		.lowest_khz = number_of(cpu, "cpufreq/scaling_min_freq"),
		.allowed_khz = number_of(cpu, "cpufreq/scaling_max_freq"),
		/* Under acpi-cpufreq boost lies above the table, where no policy can reach. */
		.ceiling_khz = table_khz ?: cpufreq_max_khz(cpu),
		.own_base_khz = number_of(cpu, "cpufreq/base_frequency"),
		.rank = number_of(cpu, "cpufreq/amd_pstate_prefcore_ranking") ?:
				number_of(cpu, "acpi_cppc/highest_perf"),
		.has_table = table_khz,
		.firmware_khz = number_of(cpu, "cpufreq/bios_limit"),
	};
	take_name(file_text_at(CPU_DIR "cpu%d/cpufreq/scaling_driver", cpu), policy->driver);
	take_name(file_text_at(CPU_DIR "cpu%d/cpufreq/scaling_governor", cpu), policy->governor);
	take_name(file_text_at(CPU_DIR "cpu%d/cpufreq/energy_performance_preference", cpu), policy->preference);
	take_name(file_text("/sys/firmware/acpi/platform_profile"), policy->profile);
	if (!file_number(CPU_DIR "intel_pstate/max_perf_pct", &policy->max_perf_percent))
		policy->max_perf_percent = 0;
	if (file_value_at(CPU_DIR "intel_pstate/no_turbo") == 1)
		policy->turbo_off = CPU_DIR "intel_pstate/no_turbo";
	else if (file_value_at(CPU_DIR "cpufreq/boost") == 0)
		policy->turbo_off = CPU_DIR "cpufreq/boost";
	else if (file_value_at(CPU_DIR "cpu%d/cpufreq/boost", cpu) == 0)
		policy->turbo_off = CPU_DIR "cpufreq/policy*/boost";
	policy->turbo_khz = turbo_khz(cpu, policy->turbo_off);
}

uint64_t thermal_throttle_total(int cpu)
{
	return number_of(cpu, "thermal_throttle/core_throttle_count") +
	       number_of(cpu, "thermal_throttle/package_throttle_count") +
	       number_of(cpu, "thermal_throttle/core_throttle_total_time_ms") +
	       number_of(cpu, "thermal_throttle/package_throttle_total_time_ms");
}
