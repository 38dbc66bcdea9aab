// SPDX-License-Identifier: GPL-2.0-only
/* Pure: what software's settings mean for a CPU's clock. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "account.h"
#include "rules/settings.h"

#define TO_PERFORMANCE "run 'sudo cpupower frequency-set -g performance'"

/* Keeps the lowest. Of two that are about alike the first stays, as the second may be its effect. */
static void __attribute__((format(printf, 4, 5)))
offer(struct ceiling *ceiling, double khz, const char *advice, const char *format, ...)
{
	va_list arguments;

	if (ceiling->advice && khz > ceiling->khz * 0.9)
		return;
	va_start(arguments, format);
	vsnprintf(ceiling->seen, sizeof(ceiling->seen), format, arguments);
	va_end(arguments);
	ceiling->khz = khz;
	ceiling->advice = advice;
}

/* A cap that the CPU runs above is not in force, and must not hide one that is. */
static bool is_cap(const struct evidence *cpu, double khz, double uncapped_khz)
{
	return khz && khz < uncapped_khz && (!cpu->khz || cpuclk_obeys_cap(cpu->khz, khz));
}

static void find_cap(const struct evidence *cpu, bool turbo_off, struct ceiling *cap)
{
	const struct cpufreq_policy *policy = &cpu->policy;
	double top_khz = turbo_off ? cpu->base_khz : cpu->top_khz ?: cpu->base_khz;
	double request_khz = top_khz * cpu->settings.cap_percent / 100, uncapped_khz = policy->ceiling_khz;

	/* A policy that ends at the base clock takes nothing more from a CPU without turbo. */
	if (turbo_off && cpu->base_khz)
		uncapped_khz = fmin(uncapped_khz, cpu->base_khz);
	/* In a table, the entry for turbo is only 1 MHz above the next. */
	if (!policy->has_table)
		uncapped_khz *= CPUCLK_UNCAPPED_PERCENT / 100.0;

	if (is_cap(cpu, policy->firmware_khz, uncapped_khz))
		offer(cap, policy->firmware_khz, "see the power profile in the firmware's setup",
		      "firmware allows %.0f MHz (cpufreq's bios_limit)", policy->firmware_khz / 1e3);
	if (is_cap(cpu, policy->allowed_khz, uncapped_khz) && policy->max_perf_percent % 100)
		offer(cap, policy->allowed_khz, "write 100 to /sys/devices/system/cpu/intel_pstate/max_perf_pct",
		      "intel_pstate's max_perf_pct allows %.0f MHz", policy->allowed_khz / 1e3);
	if (is_cap(cpu, policy->allowed_khz, uncapped_khz))
		offer(cap, policy->allowed_khz,
		      "raise it with 'sudo cpupower frequency-set -u'; if it comes back, see tuned and thermald",
		      "cpufreq's scaling_max_freq is %.0f MHz", policy->allowed_khz / 1e3);
	if (is_cap(cpu, request_khz, top_khz * CPUCLK_UNCAPPED_PERCENT / 100))
		offer(cap, request_khz,
		      "firmware or another program set it; see the firmware's power profile, tuned and thermald",
		      "the processor is asked for at most %u%% of its top level", cpu->settings.cap_percent);
	if (is_cap(cpu, cpu->agent_cap_khz, INFINITY))
		offer(cap, cpu->agent_cap_khz, "see the boost limit that the BMC or E-SMI has set",
		      "HSMP reports a limit of %.0f MHz", cpu->agent_cap_khz / 1e3);
}

/* For these drivers "powersave" is no fixed clock: it follows the load. */
static bool keeps_lowest_clock(const struct cpufreq_policy *policy)
{
	return !strcmp(policy->governor, "powersave") && strcmp(policy->driver, "intel_pstate") &&
	       strcmp(policy->driver, "amd-pstate-epp");
}

static int highest_first(const void *a, const void *b)
{
	return ((const struct ceiling *)a)->khz < ((const struct ceiling *)b)->khz ? 1 : -1;
}

int find_ceilings(const struct evidence *cpu, struct ceiling ceilings[MAX_CEILINGS])
{
	struct ceiling all[MAX_CEILINGS] = { { .reason = REASON_TURBO_OFF },
					     { .reason = REASON_CAPPED },
					     { .reason = REASON_GOVERNOR } };
	const struct cpufreq_policy *policy = &cpu->policy;
	int count = 0;

	if (policy->turbo_off)
		offer(&all[0], cpu->base_khz,
		      "change that file; if it refuses, turn turbo on in the firmware's setup",
		      "turbo is off in %s", policy->turbo_off);
	else if (cpu->settings.turbo_off)
		offer(&all[0], cpu->base_khz,
		      "turn it on in the firmware's setup, unless a program has turned it off",
		      "the processor's switch for turbo is off");
	find_cap(cpu, all[0].advice, &all[1]);
	if (keeps_lowest_clock(policy))
		offer(&all[2], policy->lowest_khz ?: cpu->khz, TO_PERFORMANCE,
		      "the governor is powersave, which keeps the lowest clock");
	for (int i = 0; i < MAX_CEILINGS; i++)
		if (all[i].advice)
			ceilings[count++] = all[i];
	qsort(ceilings, count, sizeof(*ceilings), highest_first);
	return count;
}

/* As a number, balance_performance is 128 and balance_power 192. */
bool find_saving(const struct evidence *cpu, struct ceiling *choice)
{
	const struct cpufreq_policy *policy = &cpu->policy;

	*choice = (struct ceiling){ .reason = REASON_GOVERNOR };
	if (!strcmp(policy->governor, "userspace"))
		offer(choice, 1, TO_PERFORMANCE, "the governor is userspace, so a program chooses the clock");
	if (!strcmp(policy->profile, "low-power") || !strcmp(policy->profile, "quiet") ||
	    !strcmp(policy->profile, "cool"))
		offer(choice, 1, "write balanced or performance to /sys/firmware/acpi/platform_profile",
		      "the platform profile is '%s'", policy->profile);
	if (!strcmp(policy->preference, "power") || !strcmp(policy->preference, "balance_power") ||
	    atoi(policy->preference) > 160)
		offer(choice, 1,
		      "run 'powerprofilesctl set performance', or write that to cpufreq's energy_performance_preference",
		      "the energy preference is '%s'", policy->preference);
	return choice->advice;
}

bool follows_load(const struct evidence *cpu)
{
	const char *governor = cpu->policy.governor;

	return *governor && strcmp(governor, "performance") && strcmp(governor, "userspace") &&
	       !keeps_lowest_clock(&cpu->policy);
}
