// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "diagnosis.h"

/* Below this load the clock says nothing of what a CPU can do. */
#define IDLE_SHARE 0.1
/* Linux's governors raise the clock to its top at about this load. */
#define FULL_LOAD_SHARE 0.8
/* A limit that shows in fewer samples is the brief regulation that any processor does. */
#define MIN_LIMIT_SHARE 0.05
/* A driver's rounding between levels and clocks is worth up to this. */
#define UNCAPPED_PERCENT 97
/* A cap explains a clock that is at least this share of it. */
#define NEAR_CAP_SHARE 0.85

static const struct {
	const char *seen, *advice;
} limits[LIMITS] = {
	[LIMIT_THERMAL] = { "the processor or its voltage regulator is too hot",
			    "check the fans, the heat sink and the air flow" },
	[LIMIT_PROCHOT] = { "another part of the machine asserts PROCHOT",
			    "check the charger or the power supplies, the battery, and the BMC's log" },
	[LIMIT_POWER] = { "the processor is at a power limit",
			  "see the limits in /sys/class/powercap, and any cap in the firmware or the BMC" },
	[LIMIT_CURRENT] = { "the processor is at an electrical limit",
			    "usual under wide vector code on all cores; else see the firmware's IccMax" },
	[LIMIT_MODULATION] = { "clock modulation (MSR 0x19A) skips cycles",
			       "firmware or a thermal daemon set it; check the charger and the BIOS" },
};

const char *reason_name(int reason)
{
	static const char *const others[] = { "turbo_off", "capped", "governor", "unknown" };

	return reason < LIMITS ? limit_names[reason] : others[reason - LIMITS];
}

static void __attribute__((format(printf, 3, 4)))
find(struct finding *finding, const char *advice, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(finding->seen, sizeof(finding->seen), format, arguments);
	va_end(arguments);
	finding->advice = advice;
}

static enum pace pace_of(const struct evidence *cpu)
{
	if (cpu->offline)
		return PACE_OFFLINE;
	if (!cpu->measured)
		return PACE_UNMEASURED;
	if (cpu->busy < IDLE_SHARE)
		return PACE_IDLE;
	if (!cpu->khz)
		return PACE_UNMEASURED;
	if (!cpu->clocks.base_khz)
		return PACE_UNRATED;
	return cpu->khz < cpu->slow_share * cpu->clocks.base_khz ? PACE_SLOW : PACE_FULL;
}

/* Each of the next three returns true where what it found explains a slow clock. */
static bool find_limits(const struct evidence *cpu, struct finding *findings)
{
	bool found = false;

	for (int i = 0; cpu->limits.busy_ns && i < LIMITS; i++) {
		double share = (double)cpu->limits.limited_ns[i] / cpu->limits.busy_ns;

		if (share >= MIN_LIMIT_SHARE) {
			find(&findings[i], limits[i].advice, "%s", limits[i].seen);
			findings[i].share = share;
			found = true;
		}
	}
	if (!findings[LIMIT_THERMAL].advice && (cpu->thermal.episodes || cpu->thermal.ms)) {
		find(&findings[LIMIT_THERMAL], limits[LIMIT_THERMAL].advice,
		     "the kernel's thermal_throttle counts rose meanwhile");
		found = true;
	}
	return found;
}

static bool find_cap(const struct evidence *cpu, bool turbo_off, struct finding *finding)
{
	static const char other_software[] =
		"firmware or another program set it; see the BIOS's power profile, tuned and thermald";
	const struct cpufreq_policy *policy = &cpu->policy;
	const struct cpu_settings *settings = &cpu->settings;
	uint64_t ceiling_khz = policy->ceiling_khz, base_khz = cpu->clocks.base_khz;
	double cap_khz = policy->allowed_khz;

	/* A policy that ends at the base clock takes nothing more from a CPU without turbo. */
	if (turbo_off && base_khz && base_khz < ceiling_khz)
		ceiling_khz = base_khz;
	/* In a table, the entry for turbo is only 1 MHz above the next. */
	if (!policy->has_table)
		ceiling_khz = ceiling_khz * UNCAPPED_PERCENT / 100;

	if (policy->firmware_khz && policy->firmware_khz < ceiling_khz) {
		cap_khz = policy->firmware_khz;
		find(finding, "check the charger and the BIOS's power profile",
		     "firmware allows %.0f MHz (cpufreq's bios_limit)", cap_khz / 1000);
	} else if (cap_khz && cap_khz < ceiling_khz && policy->max_perf_percent % 100) {
		find(finding, "write 100 to /sys/devices/system/cpu/intel_pstate/max_perf_pct",
		     "intel_pstate's max_perf_pct is %" PRIu64 ", and cpufreq allows %.0f MHz",
		     policy->max_perf_percent, cap_khz / 1000);
	} else if (cap_khz && cap_khz < ceiling_khz) {
		find(finding, "raise it with 'cpupower frequency-set -u'; if it stays, see tuned and thermald",
		     "cpufreq's scaling_max_freq is %.0f MHz", cap_khz / 1000);
	} else if (settings->cap_percent && settings->cap_percent < UNCAPPED_PERCENT) {
		cap_khz = (turbo_off ? base_khz : cpu->clocks.max_khz ?: base_khz) *
			  settings->cap_percent / 100.0;
		find(finding, other_software, "the processor is asked for at most %u%% of its top level",
		     settings->cap_percent);
	} else if (settings->pstate_limit) {
		find(finding, "the processor does not say why; check cooling, power and the BMC",
		     "the processor is limited to P-state %u", settings->pstate_limit);
		return true;
	} else {
		return false;
	}
	return cpu->khz >= NEAR_CAP_SHARE * cap_khz;
}

static bool find_governor(const struct evidence *cpu, bool unexplained, struct finding *finding)
{
	static const char change[] = "for speed, run 'cpupower frequency-set -g performance'";
	const struct cpufreq_policy *policy = &cpu->policy;
	/* For these drivers "powersave" is no fixed clock: it follows the load. */
	bool own_governor = !strcmp(policy->driver, "intel_pstate") ||
			    !strcmp(policy->driver, "amd-pstate-epp");

	if (!strcmp(policy->governor, "powersave") && !own_governor)
		find(finding, change, "the governor is powersave, which keeps the lowest clock");
	else if (!unexplained || !*policy->governor || !strcmp(policy->governor, "performance"))
		return false;
	else if (!strcmp(policy->governor, "userspace"))
		find(finding, change, "the governor is userspace: a program chooses the clock");
	else if (!strcmp(policy->preference, "power"))
		find(finding, "write balance_performance to cpufreq/energy_performance_preference",
		     "the energy preference is 'power'");
	else if (cpu->busy < FULL_LOAD_SHARE)
		find(finding, change, "the governor, %s, saves power under a partial load",
		     policy->governor);
	return finding->advice;
}

void diagnose(struct diagnosis *diagnosis)
{
	const struct evidence *cpu = &diagnosis->evidence;
	struct finding *findings = diagnosis->findings;
	bool turbo_off = cpu->policy.turbo_off || cpu->settings.turbo_off, unexplained;

	memset(findings, 0, sizeof(diagnosis->findings));
	diagnosis->pace = pace_of(cpu);
	if (cpu->offline)
		return;
	if (turbo_off)
		find(&findings[REASON_TURBO_OFF],
		     cpu->settings.turbo_off ? "turn it on in the BIOS, unless a program has turned it off" :
					       "change that file; if it refuses, turn turbo on in the BIOS",
		     "%s", cpu->policy.turbo_off ?: "the processor's switch for turbo is off");

	/* Without turbo a CPU still reaches its base clock, so that explains no slow one. */
	unexplained = diagnosis->pace == PACE_SLOW;
	unexplained &= !find_limits(cpu, findings);
	unexplained &= !find_cap(cpu, turbo_off, &findings[REASON_CAPPED]);
	unexplained &= !find_governor(cpu, unexplained, &findings[REASON_GOVERNOR]);
	if (unexplained)
		find(&findings[REASON_UNKNOWN],
		     cpu->busy < FULL_LOAD_SHARE ? "a partial load may not need more; ask again under a full one" :
						   "see the BIOS's power profile, and the BMC's log",
		     "nothing that can be read here explains this clock");
}
