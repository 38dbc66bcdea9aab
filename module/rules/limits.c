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

#define SMI_COUNT			0x34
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
	const struct cpuclk_limit_register *reasons;
	u8 models[28];
} layouts[] = {
	{ &haswell_client, { 0x3c, 0x45, 0x46 } },
	{ &haswell_server, { 0x3f, 0x4f, 0x56 } },
	{ &xeon_phi, { 0x57, 0x85 } },
	{ &goldmont, { 0x5c } },
	/* From Comet Lake to Panther Lake the layout is CoreFreq's and GEOPM's, not the SDM's. */
	{ &skylake_client, { 0x4e, 0x5e, 0x66, 0x8e, 0x9e, 0xa5, 0xa6, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7,
			     0x97, 0x9a, 0xbe, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5, 0xc5, 0xc6, 0xbd,
			     0xcc } },
};

bool cpuclk_is_intel_model(const struct cpuclk_identity *identity, const u8 *models)
{
	while (*models && *models != identity->model)
		models++;
	return *models && identity->family == 6;
}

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
	if (identity->vendor != CPUCLK_INTEL || identity->guest)
		return;
	/* No bit announces it. Before Nehalem it faults. */
	plan->smi_count = SMI_COUNT;
	if (!(identity->leaf1_edx & LEAF1_EDX_THERMAL_MSRS))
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
	for (i = 0; i < ARRAY_SIZE(layouts); i++)
		if (cpuclk_is_intel_model(identity, layouts[i].models))
			plan->package[1] = *layouts[i].reasons;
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
	static const char * const names[] = {
		"thermal", "prochot", "power", "current", "modulation", "capped",
	};
	char *end = text;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		if (limits & BIT(i)) {
			end = (char *)memcpy(end, names[i], strlen(names[i])) + strlen(names[i]);
			*end++ = separator;
		}
	}
	if (end == text)
		return limits & CPUCLK_LIMITS_UNKNOWN ? "-" : "none";
	end[-1] = '\0';
	return text;
}
