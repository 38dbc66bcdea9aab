// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* docs/reference.md lists the rules. They follow Linux's tsc.c and tsc_msr.c, and cpupower. */
#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "tsc_rules.h"

#define MHZ	1000000ULL

/* A rule's answer; with no rate, @reason says why there is none. */
struct answer {
	u64 hz;
	u64 crystal_hz;
	const char *reason;
};

#define DECLINE(why)	((struct answer) { .reason = (why) })
#define MSRS_DENIED	"which only root can read, with the msr driver"

/* A bus clock, as a fraction of 100 MHz. */
struct bus {
	u8 times, over;
};

/* MSR 0xCD picks one of @choices, where @mask is not 0. */
struct bus_table {
	u8 mask;
	struct bus choices[16];
};

static const struct bus_table bus_133 = { 0, { { 4, 3 } } };
static const struct bus_table bus_100 = { 0, { { 1, 1 } } };
static const struct bus_table bus_silvermont = {
	0x7, { { 5, 6 }, { 1, 1 }, { 4, 3 }, { 7, 6 }, { 4, 5 } }
};

static const struct bus_table bus_airmont = {
	0xf, { { 5, 6 }, { 1, 1 }, { 4, 3 }, { 7, 6 }, { 4, 5 },
	       { 14, 15 }, { 9, 10 }, { 8, 9 }, { 7, 8 } }
};

static const struct bus_table bus_merrifield = { 0x7, { {}, { 1, 1 }, { 4, 3 } } };
static const struct bus_table bus_moorefield = { 0xf, { { 5, 6 }, { 1, 1 }, { 4, 3 }, { 1, 1 } } };

/* Intel's family 6. A model that names its crystal in leaf 0x15 needs no row. */
static const struct intel_model {
	u8 model;
	u32 crystal_hz;
	const struct bus_table *bus;
} intel_models[] = {
	{ 0x1a, .bus = &bus_133 },		/* Nehalem */
	{ 0x1e, .bus = &bus_133 },
	{ 0x1f, .bus = &bus_133 },
	{ 0x2e, .bus = &bus_133 },
	{ 0x25, .bus = &bus_133 },		/* Westmere */
	{ 0x2c, .bus = &bus_133 },
	{ 0x2f, .bus = &bus_133 },
	{ 0x2a, .bus = &bus_100 },		/* Sandy Bridge */
	{ 0x2d, .bus = &bus_100 },
	{ 0x3a, .bus = &bus_100 },		/* Ivy Bridge */
	{ 0x3e, .bus = &bus_100 },
	{ 0x3c, .bus = &bus_100 },		/* Haswell */
	{ 0x3f, .bus = &bus_100 },
	{ 0x45, .bus = &bus_100 },
	{ 0x46, .bus = &bus_100 },
	{ 0x3d, .bus = &bus_100 },		/* Broadwell */
	{ 0x47, .bus = &bus_100 },
	{ 0x4f, .bus = &bus_100 },
	{ 0x56, .bus = &bus_100 },
	{ 0x57, .bus = &bus_100 },		/* Knights Landing */
	{ 0x85, .bus = &bus_100 },		/* Knights Mill */
	{ 0x37, .bus = &bus_silvermont },	/* Bay Trail */
	{ 0x4d, .bus = &bus_silvermont },	/* Avoton */
	{ 0x4c, .bus = &bus_airmont },		/* Cherry Trail, Braswell */
	{ 0x4a, .bus = &bus_merrifield },
	{ 0x5a, .bus = &bus_moorefield },
	{ 0x4e, .crystal_hz = 24000000 },	/* Skylake client */
	{ 0x5e, .crystal_hz = 24000000 },
	{ 0x8e, .crystal_hz = 24000000 },	/* Kaby Lake, Coffee Lake */
	{ 0x9e, .crystal_hz = 24000000 },
	{ 0xa5, .crystal_hz = 24000000 },	/* Comet Lake */
	{ 0xa6, .crystal_hz = 24000000 },
	{ 0x5f, .crystal_hz = 25000000 },	/* Denverton */
	{ 0x5c, .crystal_hz = 19200000 },	/* Goldmont */
	{ 0x7a, .crystal_hz = 19200000 },	/* Goldmont Plus */
};

static const struct intel_model *intel_model(const struct cpuclk_tsc_regs *regs)
{
	static const struct intel_model unlisted;
	size_t i;

	for (i = 0; regs->family == 6 && i < ARRAY_SIZE(intel_models); i++)
		if (intel_models[i].model == regs->model)
			return &intel_models[i];
	return &unlisted;
}

static bool within(u64 value, u64 reference, unsigned int parts)
{
	return max(value, reference) - min(value, reference) <= div_u64(reference, parts);
}

static struct answer by_hypervisor(const struct cpuclk_tsc_regs *regs)
{
	static const char * const with_timing_leaf[] = {
		"VMwareVMware", "KVMKVMKVM", "VBoxVBoxVBox", "ACRNACRNACRN",
	};
	size_t i;

	if (!regs->guest)
		return DECLINE("not a guest");
	if (regs->hyperv_hz)
		return (struct answer) { regs->hyperv_hz, 0, "Hyper-V's MSR 0x40000022" };
	if (regs->msrs_denied &&
	    !strncmp(regs->hypervisor, "Microsoft Hv", sizeof(regs->hypervisor)))
		return DECLINE("needs MSR 0x40000022, " MSRS_DENIED);
	for (i = 0; i < ARRAY_SIZE(with_timing_leaf); i++)
		if (!strncmp(regs->hypervisor, with_timing_leaf[i], sizeof(regs->hypervisor)) &&
		    regs->max_hypervisor_leaf >= 0x40000010 && regs->hypervisor_khz)
			return (struct answer) { regs->hypervisor_khz * 1000ULL, 0,
						 "the hypervisor's leaf 0x40000010" };
	return DECLINE("the hypervisor does not tell");
}

/* Intel answers a leaf that is too high with the data of its highest one. */
static const char *leaf15_fault(const struct cpuclk_tsc_regs *regs)
{
	if (regs->max_leaf < 0x15)
		return "leaf 0x15 is above the highest leaf";
	if (!regs->leaf15_eax || !regs->leaf15_ebx)
		return "leaf 0x15 gives no ratio";
	return NULL;
}

static struct answer from_crystal(const struct cpuclk_tsc_regs *regs, u32 hz, const char *reason)
{
	u64 tsc_hz = div_u64((u64)hz * regs->leaf15_ebx, regs->leaf15_eax);

	return (struct answer) { tsc_hz, hz, reason };
}

static struct answer by_cpuid15(const struct cpuclk_tsc_regs *regs)
{
	if (leaf15_fault(regs))
		return DECLINE(leaf15_fault(regs));
	if (!regs->leaf15_ecx)
		return DECLINE("leaf 0x15 names no crystal");
	return from_crystal(regs, regs->leaf15_ecx, "the crystal and the ratio in leaf 0x15");
}

static struct answer by_cpuid16(const struct cpuclk_tsc_regs *regs)
{
	if (regs->max_leaf < 0x16)
		return DECLINE("leaf 0x16 is above the highest leaf");
	if (!(u16)regs->leaf16_eax)
		return DECLINE("leaf 0x16 is empty");
	return (struct answer) { (u16)regs->leaf16_eax * MHZ, 0,
				 "the base clock, which is only near the TSC's rate" };
}

static struct answer by_cpuid15_model(const struct cpuclk_tsc_regs *regs)
{
	u32 crystal_hz = intel_model(regs)->crystal_hz;
	struct answer answer;

	if (leaf15_fault(regs))
		return DECLINE(leaf15_fault(regs));
	if (regs->leaf15_ecx)
		return DECLINE("not needed: leaf 0x15 names its crystal");
	if (crystal_hz)
		return from_crystal(regs, crystal_hz, "this model's crystal and leaf 0x15's ratio");

	/* Model 0x55 comes with either crystal; the base clock tells which. */
	for (crystal_hz = 24 * MHZ; crystal_hz <= 25 * MHZ; crystal_hz += MHZ) {
		answer = from_crystal(regs, crystal_hz,
				      "the crystal that fits leaf 0x16, and leaf 0x15's ratio");
		if (within(by_cpuid16(regs).hz, answer.hz, 100))
			return answer;
	}
	return DECLINE("no known crystal fits");
}

static struct answer by_platform_info(const struct cpuclk_tsc_regs *regs)
{
	const struct bus_table *table = intel_model(regs)->bus;
	u64 ratio = FIELD_GET(GENMASK_ULL(15, 8), regs->platform_info);
	struct bus bus;

	if (!table)
		return DECLINE("this model's TSC does not follow a known bus clock");
	if (regs->msrs_denied)
		return DECLINE("needs MSR 0xCE, " MSRS_DENIED);
	if (!ratio)
		return DECLINE("MSR 0xCE gives no ratio");
	bus = table->choices[regs->fsb_freq & table->mask];
	if (!bus.times || (table->mask && !regs->has_fsb_freq))
		return DECLINE("MSR 0xCD gives no bus clock");
	return (struct answer) { DIV_ROUND_CLOSEST_ULL(ratio * 100 * MHZ * bus.times, bus.over), 0,
				 "MSR 0xCE's ratio times the bus clock" };
}

/* The rate in a P-state MSR, or 0. */
static u64 amd_decode(u32 family, u64 pstate)
{
	static const u8 llano_half_divisors[16] = { 2, 3, 4, 6, 8, 12, 16, 24, 32 };
	u32 divisor;

	switch (family) {
	case 0x10:
	case 0x11:
	case 0x15:
	case 0x16:
		divisor = FIELD_GET(GENMASK_ULL(8, 6), pstate);
		return 100 * MHZ * ((pstate & 0x3f) + (family == 0x11 ? 8 : 16)) >> divisor;
	case 0x12:
		divisor = llano_half_divisors[pstate & 0xf];
		pstate = FIELD_GET(GENMASK_ULL(8, 4), pstate);
		return divisor ? div_u64(200 * MHZ * (pstate + 16), divisor) : 0;
	case 0x17 ... 0x19:
		divisor = FIELD_GET(GENMASK_ULL(13, 8), pstate);
		return divisor ? div_u64(200 * MHZ * (pstate & 0xff), divisor) : 0;
	case 0x1a:
		return 5 * MHZ * (pstate & 0xfff);
	default:
		return 0;
	}
}

#define HWCR_TSC_FREQ_SEL	BIT_ULL(24)
#define PSTATE_ENABLED		BIT_ULL(63)
#define EXT7_EDX_BOOST		BIT(9)

static struct answer by_amd_pstate(const struct cpuclk_tsc_regs *regs)
{
	unsigned int p0 = 0;
	u64 hz;

	if (regs->msrs_denied)
		return DECLINE("needs the P-state MSRs, " MSRS_DENIED);
	if (!(regs->hwcr & HWCR_TSC_FREQ_SEL))
		return DECLINE("HWCR does not tie the TSC to P0");
	/* Before Zen, the boost states come first among the MSRs. */
	if (regs->family < 0x17 && regs->max_ext_leaf >= 0x80000007 &&
	    (regs->ext7_edx & EXT7_EDX_BOOST)) {
		if (!regs->has_boost_control)
			return DECLINE("the number of boost states is unknown");
		p0 = FIELD_GET(GENMASK(4, 2), regs->boost_control);
	}
	if (!(regs->pstate[p0] & PSTATE_ENABLED))
		return DECLINE("P0 is not enabled");
	hz = amd_decode(regs->family, regs->pstate[p0]);
	if (!hz)
		return DECLINE("this family's P0 cannot be decoded");
	return (struct answer) { hz, 0, "the rate of P0" };
}

/* In order of trust. The hypervisor is first because it can scale a guest's TSC. */
static const struct {
	const char *name;
	enum cpuclk_vendor only;
	struct answer (*ask)(const struct cpuclk_tsc_regs *regs);
} rules[CPUCLK_TSC_RULES] = {
	{ "hypervisor", CPUCLK_OTHER, by_hypervisor },
	{ "cpuid15", CPUCLK_INTEL, by_cpuid15 },
	{ "cpuid15_model", CPUCLK_INTEL, by_cpuid15_model },
	{ "cpuid16", CPUCLK_INTEL, by_cpuid16 },
	{ "platform_info", CPUCLK_INTEL, by_platform_info },
	{ "amd_pstate", CPUCLK_AMD, by_amd_pstate },
};

/* Returns NULL, or why @hz cannot be the rate. Spread spectrum alone is worth 0.25%. */
static const char *objection(u64 hz, u64 kernel_hz)
{
	if (hz < 100 * MHZ || hz > 10000 * MHZ)
		return "no TSC runs at that rate";
	if (kernel_hz && !within(hz, kernel_hz, 200))
		return "the kernel's figure differs by over 0.5%";
	return NULL;
}

/*
 * The first rule that answers decides. If the kernel contradicts it, no later
 * one is taken: a worse rule that happens to agree is no evidence.
 */
void cpuclk_tsc_judge(const struct cpuclk_tsc_regs *regs, u64 kernel_hz,
		      struct cpuclk_tsc_nominal *nominal)
{
	bool decided = false;
	size_t i;

	*nominal = (struct cpuclk_tsc_nominal) { .rule = "none" };
	for (i = 0; i < ARRAY_SIZE(rules); i++) {
		struct cpuclk_verdict *verdict = &nominal->verdicts[i];
		struct answer answer = DECLINE("for another vendor's processors");
		const char *why_not;

		if (rules[i].only == CPUCLK_OTHER || rules[i].only == regs->vendor)
			answer = rules[i].ask(regs);
		why_not = answer.hz ? objection(answer.hz, kernel_hz) : answer.reason;
		*verdict = (struct cpuclk_verdict) {
			.rule = rules[i].name,
			.outcome = why_not ? CPUCLK_REJECTED :
				   decided ? CPUCLK_UNUSED : CPUCLK_TAKEN,
			.hz = answer.hz,
			.reason = why_not ?: answer.reason,
		};
		if (verdict->outcome == CPUCLK_TAKEN) {
			nominal->hz = answer.hz;
			nominal->rule = rules[i].name;
		}
		if (!why_not && answer.crystal_hz)
			nominal->crystal_hz = answer.crystal_hz;
		decided |= answer.hz != 0;
	}
}
