// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The registers are those of Intel's SDM, volume 4. Only status bits are used:
 * a log bit stays set until someone clears it, so it may be months old.
 * AMD has no MSR that gives a reason.
 */
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "limits.h"

#define LEAF1_EDX_THERMAL_MSRS		BIT(22)
#define LEAF6_EAX_POWER_STATUS		BIT(4)
#define LEAF6_EAX_PACKAGE_STATUS	BIT(6)
#define LEAF6_EAX_HWP			BIT(7)

/* Bit 4 is the critical temperature. Bits 6 and 8 are software's alarms, which slow nothing. */
static const struct cpuclk_limit_register therm_status = { 0x19c, {
	[CPUCLK_THERMAL] = BIT(0) | BIT(4),
	[CPUCLK_PROCHOT] = BIT(2),
	[CPUCLK_POWER] = BIT(10),
	[CPUCLK_CURRENT] = BIT(12),
} };

static const struct cpuclk_limit_register package_therm_status = { 0x1b1, {
	[CPUCLK_THERMAL] = BIT(0) | BIT(4),
	[CPUCLK_PROCHOT] = BIT(2),
	[CPUCLK_POWER] = BIT(10),
} };

/* Only the enable bit: older processors keep a duty cycle here while it is off. */
static const struct cpuclk_limit_register clock_modulation = { 0x19a, {
	[CPUCLK_MODULATION] = BIT(4),
} };

/*
 * CORE_PERF_LIMIT_REASONS. A hot voltage regulator counts as heat. The bits for
 * the turbo table, damping and low load are left out: a healthy machine sets them.
 */
static const struct cpuclk_limit_register haswell_client = { 0x690, {
	[CPUCLK_THERMAL] = BIT(1) | BIT(6),
	[CPUCLK_PROCHOT] = BIT(0),
	[CPUCLK_POWER] = BIT(9) | BIT(10) | BIT(11),
	[CPUCLK_CURRENT] = BIT(8),
} };

static const struct cpuclk_limit_register haswell_server = { 0x690, {
	[CPUCLK_THERMAL] = BIT(1) | BIT(6),
	[CPUCLK_PROCHOT] = BIT(0),
	[CPUCLK_POWER] = BIT(2),
	[CPUCLK_CURRENT] = BIT(8),
} };

static const struct cpuclk_limit_register xeon_phi = { 0x690, {
	[CPUCLK_THERMAL] = BIT(1) | BIT(6),
	[CPUCLK_PROCHOT] = BIT(0),
	[CPUCLK_CURRENT] = BIT(8),
} };

static const struct cpuclk_limit_register goldmont = { 0x64f, {
	[CPUCLK_THERMAL] = BIT(1) | BIT(10),
	[CPUCLK_PROCHOT] = BIT(0),
	[CPUCLK_POWER] = BIT(2) | BIT(3) | BIT(9),
	[CPUCLK_CURRENT] = BIT(12),
} };

static const struct cpuclk_limit_register skylake_client = { 0x64f, {
	[CPUCLK_THERMAL] = BIT(1) | BIT(5) | BIT(6),
	[CPUCLK_PROCHOT] = BIT(0),
	[CPUCLK_POWER] = BIT(10) | BIT(11),
	[CPUCLK_CURRENT] = BIT(7) | BIT(8),
} };

/*
 * Family 6. No CPUID bit announces this register, and on other models its
 * numbers read without a fault as something else, or in a layout not known here.
 */
static const struct {
	u8 model;
	const struct cpuclk_limit_register *reasons;
} models[] = {
	{ 0x3c, &haswell_client }, { 0x45, &haswell_client }, { 0x46, &haswell_client },
	{ 0x3f, &haswell_server }, { 0x4f, &haswell_server }, { 0x56, &haswell_server },
	{ 0x57, &xeon_phi }, { 0x85, &xeon_phi },
	{ 0x5c, &goldmont },
	{ 0x4e, &skylake_client }, { 0x5e, &skylake_client }, { 0x66, &skylake_client },
	{ 0x8e, &skylake_client }, { 0x9e, &skylake_client },
};

static void gather_bits(struct cpuclk_limit_register *reg)
{
	unsigned int i;

	for (i = 0; i < CPUCLK_LIMITS; i++)
		reg->any |= reg->bits[i];
}

void cpuclk_limits_plan(const struct cpuclk_identity *identity, struct cpuclk_limit_plan *plan)
{
	size_t i;

	*plan = (struct cpuclk_limit_plan) {};
	/* A hypervisor makes up these registers: its zeroes would pass for "no limit". */
	if (identity->vendor != CPUCLK_INTEL || identity->guest ||
	    !(identity->leaf1_edx & LEAF1_EDX_THERMAL_MSRS))
		return;

	plan->cpu[0] = therm_status;
	plan->cpu[1] = clock_modulation;
	if (identity->leaf6_eax & LEAF6_EAX_PACKAGE_STATUS)
		plan->package[0] = package_therm_status;
	if (!(identity->leaf6_eax & LEAF6_EAX_POWER_STATUS)) {
		plan->cpu[0].bits[CPUCLK_POWER] = 0;
		plan->package[0].bits[CPUCLK_POWER] = 0;
	}
	if (!(identity->leaf6_eax & LEAF6_EAX_HWP))
		plan->cpu[0].bits[CPUCLK_CURRENT] = 0;
	for (i = 0; identity->family == 6 && i < ARRAY_SIZE(models); i++)
		if (models[i].model == identity->model)
			plan->package[1] = *models[i].reasons;
	for (i = 0; i < CPUCLK_LIMIT_REGISTERS; i++) {
		gather_bits(&plan->cpu[i]);
		gather_bits(&plan->package[i]);
	}
}

unsigned int cpuclk_limits_decode(const struct cpuclk_limit_register *reg, u64 value)
{
	unsigned int limits = 0, i;

	for (i = 0; i < CPUCLK_LIMITS; i++)
		if (value & reg->bits[i])
			limits |= BIT(i);
	return limits;
}

const char *cpuclk_limits_text(unsigned int limits, char separator, char text[CPUCLK_LIMITS_ROOM])
{
	static const char * const names[CPUCLK_LIMITS] = {
		"thermal", "prochot", "power", "current", "modulation",
	};
	char *end = text;
	unsigned int i;

	if (limits & CPUCLK_LIMITS_UNKNOWN)
		return "-";
	for (i = 0; i < CPUCLK_LIMITS; i++) {
		if (limits & BIT(i)) {
			end = (char *)memcpy(end, names[i], strlen(names[i])) + strlen(names[i]);
			*end++ = separator;
		}
	}
	if (end == text)
		return "none";
	end[-1] = '\0';
	return text;
}
