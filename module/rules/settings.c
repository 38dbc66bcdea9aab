// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From Intel's SDM, volume 4, and from how Linux's intel_pstate and amd-pstate use these MSRs. */
#include <linux/bits.h>
#include <linux/kernel.h>

#include "settings.h"

#define PLATFORM_INFO		0xce
#define  HAS_TDP_LEVELS		GENMASK_ULL(34, 33)
#define MISC_ENABLE		0x1a0
#define  TURBO_DISABLED		BIT_ULL(38)
#define TURBO_RATIOS		0x1ad
#define TURBO_CORES		0x1ae
#define EFFICIENT_TURBO_RATIOS	0x650
#define CONFIG_TDP_NOMINAL	0x648
#define CONFIG_TDP_CONTROL	0x64b
#define PM_ENABLE		0x770
#define HWP_CAPABILITIES	0x771
#define HWP_REQUEST_PKG		0x772
#define HWP_REQUEST		0x774
#define  FROM_PACKAGE		BIT_ULL(42)
#define  OWN_MAXIMUM		BIT_ULL(62)
#define LEAF6_EAX_TURBO		BIT(1)
#define LEAF6_EAX_HWP		BIT(7)
#define LEAF6_EAX_HWP_PACKAGE	BIT(11)

#define AMD_HWCR		0xc0010015
#define  BOOST_DISABLED		BIT_ULL(25)
#define AMD_PSTATE_LIMIT	0xc0010061
#define AMD_CPPC_CAP1		0xc00102b0
#define AMD_CPPC_ENABLE		0xc00102b1
#define AMD_CPPC_REQ		0xc00102b3
#define EXT7_EDX_PSTATES	BIT(7)
#define EXT7_EDX_BOOST		BIT(9)
#define EXT8_EBX_CPPC		BIT(27)

/* A ratio's unit wherever there are TDP levels or HWP, and the most that an HWP level can be. */
#define BUS_KHZ			100000

/* Xeons from Skylake on. Speed Select can give their cores base clocks of their own. */
static const u8 servers[] = { 0x55, 0x6a, 0x6c, 0x8f, 0xcf, 0xad, 0xae, 0xaf, 0 };
static const u8 goldmonts[] = { 0x5c, 0x5f, 0 };
/* Their turbo tables have another layout, or count in another bus clock. So do all before 0x2a. */
static const u8 odd_turbo_tables[] = { 0x2c, 0x2e, 0x2f, 0x37, 0x4c, 0x4d, 0x57, 0x85, 0 };

static u32 byte_of(u64 value, unsigned int index)
{
	return value >> 8 * index & 0xff;
}

static u32 least_known(u32 a, u32 b)
{
	return a && b ? min(a, b) : a | b;
}

/* HWP's other registers fault until it is switched on. */
static bool read_hwp_levels(const struct cpuclk_core *core, u32 *highest, u32 *guaranteed)
{
	u64 value;

	if (!(core->identity->leaf6_eax & LEAF6_EAX_HWP) || !core->read_msr(PM_ENABLE, &value) ||
	    !(value & 1) || !core->read_msr(HWP_CAPABILITIES, &value))
		return false;
	*highest = byte_of(value, 0);
	*guaranteed = byte_of(value, 1);
	return *highest;
}

/* A laptop's base clock is that of its TDP level: 1400 MHz on a 155H, whose MPERF runs at 3000. */
static u32 tdp_base_khz(const struct cpuclk_core *core)
{
	u64 info, level, value;

	/* TDP levels came with Ivy Bridge. */
	if (core->identity->family == 15 ||
	    (core->identity->family == 6 && core->identity->model < 0x3a))
		return 0;
	if (!core->read_msr(PLATFORM_INFO, &info) || !(info & HAS_TDP_LEVELS) ||
	    !core->read_msr(CONFIG_TDP_CONTROL, &level) || (level & 3) == 3 ||
	    !core->read_msr(CONFIG_TDP_NOMINAL + (level & 3), &value))
		return 0;
	return byte_of(value, level & 3 ? 2 : 0) * BUS_KHZ;
}

/*
 * The bytes of CPPC's registers are in the opposite order to HWP's. With preferred cores, which
 * never have 255, "highest" is only a rank. Linux's amd_get_boost_ratio_numerator() has the level.
 */
static bool read_cppc_levels(const struct cpuclk_core *core, u32 *highest, u32 *nominal)
{
	const struct cpuclk_identity *identity = core->identity;
	bool is_mobile = (identity->family == 0x19 && identity->model >> 4 == 7) ||
			 (identity->family == 0x1a && identity->model >> 4 == 2);
	u64 value;

	if (!(identity->ext8_ebx & EXT8_EBX_CPPC) || !core->read_msr(AMD_CPPC_ENABLE, &value) ||
	    !(value & 1) || !core->read_msr(AMD_CPPC_CAP1, &value))
		return false;
	*highest = byte_of(value, 3);
	*nominal = byte_of(value, 2);
	if (*highest != 255)
		*highest = min_t(u32, *highest, is_mobile ? 196 : 166);
	return *nominal;
}

struct cpuclk_clocks cpuclk_core_clocks(const struct cpuclk_core *core, u32 mperf_khz)
{
	struct cpuclk_clocks clocks = { .base_khz = (mperf_khz + 500) / 1000 * 1000 };
	const struct cpuclk_identity *identity = core->identity;
	u32 highest = 0, guaranteed = 0, own_khz = 0;

	if (identity->vendor == CPUCLK_INTEL && !identity->guest) {
		clocks.base_khz = least_known(clocks.base_khz, tdp_base_khz(core));
		clocks.max_khz = (u16)core->leaf16_ebx * 1000;
		/* Leaf 0x16 gives a low-power E-core the top clock of the other E-cores. */
		if (read_hwp_levels(core, &highest, &guaranteed) && clocks.max_khz) {
			clocks.max_khz = min(clocks.max_khz, highest * BUS_KHZ);
			own_khz = clocks.max_khz / 1000 * guaranteed / highest * 1000;
		}
		clocks.base_may_sink = guaranteed && cpuclk_is_intel_model(identity, servers);
		if (clocks.base_may_sink)
			clocks.base_khz = max(guaranteed * BUS_KHZ, clocks.base_khz / 4 * 3);
	} else if (identity->vendor == CPUCLK_AMD && !identity->guest && !core->efficient &&
		   read_cppc_levels(core, &highest, &guaranteed)) {
		clocks.max_khz = clocks.base_khz / 1000 * highest / guaranteed * 1000;
	}
	/* MPERF, leaf 0x16 and the TDP levels all give the base clock of the faster cores. */
	if (core->efficient) {
		clocks.base_khz = min(clocks.base_khz, own_khz);
		clocks.base_may_sink = true;
	}
	return clocks;
}

/* Byte i is the ratio for i + 1 cores, or for as many as byte i of a second register says. */
static void read_turbo_table(const struct cpuclk_core *core, struct cpuclk_turbo_step *table)
{
	const struct cpuclk_identity *identity = core->identity;
	u64 ratios, cores = 0x0807060504030201;
	unsigned int i;

	if (identity->family != 6 || identity->model < 0x2a ||
	    cpuclk_is_intel_model(identity, odd_turbo_tables) ||
	    !core->read_msr(core->efficient ? EFFICIENT_TURBO_RATIOS : TURBO_RATIOS, &ratios))
		return;
	if ((cpuclk_is_intel_model(identity, servers) ||
	     cpuclk_is_intel_model(identity, goldmonts)) && !core->read_msr(TURBO_CORES, &cores))
		return;
	for (i = 0; i < CPUCLK_TURBO_STEPS && byte_of(ratios, i) && byte_of(cores, i); i++)
		table[i] = (struct cpuclk_turbo_step) {
			byte_of(cores, i), byte_of(ratios, i) * BUS_KHZ
		};
}

static s8 percent(u32 allowed, u32 possible)
{
	return allowed && possible ? min(100 * allowed / possible, 100U) : CPUCLK_NOT_TOLD;
}

static void read_intel(const struct cpuclk_core *core, struct cpuclk_settings *settings)
{
	const struct cpuclk_identity *identity = core->identity;
	u32 highest, guaranteed;
	u64 value;

	/* CPUID stops announcing turbo while it is disabled, so it cannot gate this read. */
	if (core->read_msr(MISC_ENABLE, &value)) {
		if (value & TURBO_DISABLED)
			settings->turbo = 0;
		else if (identity->leaf6_eax & LEAF6_EAX_TURBO)
			settings->turbo = 1;
	}
	if (settings->turbo != CPUCLK_NOT_TOLD)
		read_turbo_table(core, settings->turbo_table);
	if (!read_hwp_levels(core, &highest, &guaranteed) || !core->read_msr(HWP_REQUEST, &value))
		return;
	if ((identity->leaf6_eax & LEAF6_EAX_HWP_PACKAGE) && (value & FROM_PACKAGE) &&
	    !(value & OWN_MAXIMUM) && !core->read_msr(HWP_REQUEST_PKG, &value))
		return;
	settings->cap_percent = percent(byte_of(value, 1), settings->turbo ? highest : guaranteed);
}

static void read_amd(const struct cpuclk_core *core, struct cpuclk_settings *settings)
{
	const struct cpuclk_identity *identity = core->identity;
	u32 highest, nominal;
	u64 value;

	if ((identity->ext7_edx & EXT7_EDX_BOOST) && core->read_msr(AMD_HWCR, &value))
		settings->turbo = !(value & BOOST_DISABLED);
	if ((identity->ext7_edx & EXT7_EDX_PSTATES) && core->read_msr(AMD_PSTATE_LIMIT, &value))
		settings->pstate_limit = value & 7;
	if (read_cppc_levels(core, &highest, &nominal) && core->read_msr(AMD_CPPC_REQ, &value))
		settings->cap_percent = percent(byte_of(value, 0),
						settings->turbo ? highest : nominal);
}

struct cpuclk_settings cpuclk_core_settings(const struct cpuclk_core *core)
{
	struct cpuclk_settings settings = CPUCLK_NO_SETTINGS;

	if (core->identity->guest)
		return settings;
	if (core->identity->vendor == CPUCLK_INTEL)
		read_intel(core, &settings);
	else if (core->identity->vendor == CPUCLK_AMD)
		read_amd(core, &settings);
	return settings;
}
