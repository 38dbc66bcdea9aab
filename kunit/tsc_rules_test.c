// SPDX-License-Identifier: GPL-2.0-only
/*
 * The TSC rules, a processor at a time. The registers and measured rates of the
 * real ones come from InstLatx64's dumps; the answers are worked out by hand.
 */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../module/rules/tsc_rules.c"

#define INTEL(model_, max)	.vendor = CPUCLK_INTEL, .family = 6, .model = model_, \
				.max_leaf = max
#define LEAF15(a, b, c)		.leaf15_eax = a, .leaf15_ebx = b, .leaf15_ecx = c
#define RATIO(ratio)		.platform_info = 0xc00f0010000 | (ratio) << 8
#define BUS(choice)		.has_fsb_freq = true, .fsb_freq = choice
#define AMD(family_, edx, p0)	.vendor = CPUCLK_AMD, .family = family_, .hwcr = 0x1000011, \
				.max_ext_leaf = 0x8000001b, .ext7_edx = edx, .pstate[0] = p0
#define GUEST(name, max, khz)	.guest = true, .hypervisor = name, .max_hypervisor_leaf = max, \
				.hypervisor_khz = khz

static const struct processor {
	const char *name;
	u32 kernel_khz;
	const char *rule;
	u64 hz;
	u32 crystal_hz;
	struct cpuclk_tsc_regs regs;
} processors[] = {
	{ "Pentium 4 Prescott", 3200000, "none", 0, 0,
	  { .vendor = CPUCLK_INTEL, .family = 15, .model = 4, .max_leaf = 5 } },
	{ "Core 2 X6800, whose MSR 0xCE holds no ratio", 2937000, "none", 0, 0,
	  { INTEL(0x0f, 0xa), RATIO(7) } },
	{ "Xeon W3670", 3192360, "platform_info", 3200000000, 0, { INTEL(0x2c, 0xb), RATIO(24) } },
	{ "Core i7-3930K", 3209500, "platform_info", 3200000000, 0,
	  { INTEL(0x2d, 0xd), RATIO(32) } },
	{ "Ivy Bridge-EP, with junk above its highest leaf", 0, "platform_info", 2000000000, 0,
	  { INTEL(0x3e, 0xd), LEAF15(7, 0x340, 0x340), .leaf16_eax = 7, RATIO(20) } },
	{ "Core i5-5250U", 1596250, "platform_info", 1600000000, 0,
	  { INTEL(0x3d, 0x14), RATIO(16) } },
	{ "Xeon Phi 7210", 0, "platform_info", 1300000000, 0, { INTEL(0x57, 0xd), RATIO(13) } },
	{ "Celeron J1900", 0, "platform_info", 2000000000, 0,
	  { INTEL(0x37, 0xb), RATIO(24), BUS(0) } },
	{ "Atom C2750", 0, "platform_info", 2400000000, 0,
	  { INTEL(0x4d, 0xb), RATIO(24), BUS(1) } },
	{ "Celeron N3150", 0, "platform_info", 1600000000, 0,
	  { INTEL(0x4c, 0xb), RATIO(20), BUS(4) } },
	{ "Silvermont whose MSR 0xCD faults", 0, "none", 0, 0, { INTEL(0x37, 0xb), RATIO(24) } },
	{ "Silvermont with a reserved bus", 0, "none", 0, 0,
	  { INTEL(0x37, 0xb), RATIO(24), BUS(7) } },
	{ "Core i7-6700K", 4008070, "cpuid15_model", 4008000000, 24000000,
	  { INTEL(0x5e, 0x16), LEAF15(2, 334, 0), .leaf16_eax = 4000, RATIO(40) } },
	{ "Core i3-10110U", 2592080, "cpuid15_model", 2592000000, 24000000,
	  { INTEL(0x8e, 0x16), LEAF15(2, 216, 0), .leaf16_eax = 2600, RATIO(26) } },
	{ "Core i7-7800X, model 0x55 with 24 MHz", 3504020, "cpuid15_model", 3504000000, 24000000,
	  { INTEL(0x55, 0x16), LEAF15(2, 292, 0), .leaf16_eax = 3500, RATIO(35) } },
	{ "Xeon 8160, model 0x55 with 25 MHz", 2099900, "cpuid15_model", 2100000000, 25000000,
	  { INTEL(0x55, 0x16), LEAF15(2, 168, 0), .leaf16_eax = 2100, RATIO(21) } },
	{ "Xeon 8351N", 0, "cpuid15_model", 2400000000, 25000000,
	  { INTEL(0x6a, 0x1b), LEAF15(2, 192, 0), .leaf16_eax = 2400, RATIO(24) } },
	{ "Atom C3958", 2000000, "cpuid15_model", 2000000000, 25000000,
	  { INTEL(0x5f, 0x15), LEAF15(3, 240, 0), RATIO(20) } },
	{ "Celeron J4105", 0, "cpuid15", 1497600000, 19200000,
	  { INTEL(0x7a, 0x18), LEAF15(3, 234, 19200000), RATIO(15) } },
	{ "Core i5-1135G7", 2419120, "cpuid15", 2419200000, 38400000,
	  { INTEL(0x8c, 0x1b), LEAF15(2, 126, 38400000), .leaf16_eax = 2400, RATIO(24) } },
	{ "Core Ultra 7 265K, whose product needs 64 bits",
	  3878400, "cpuid15", 3878400000, 38400000,
	  { INTEL(0xc6, 0x23), LEAF15(2, 202, 38400000), .leaf16_eax = 3900 } },
	{ "a later family with a model number from the table", 0, "cpuid16", 2000000000, 0,
	  { .vendor = CPUCLK_INTEL, .family = 19, .model = 0x5e, .max_leaf = 0x24,
	    LEAF15(2, 100, 0), .leaf16_eax = 2000 } },
	{ "Sandy Bridge with its bus overclocked", 3502000, "none", 0, 0,
	  { INTEL(0x2a, 0xd), RATIO(34) } },
	{ "a worse rule is not taken because it agrees", 1500000, "none", 0, 0,
	  { INTEL(0x8e, 0x16), LEAF15(2, 126, 0), .leaf16_eax = 1500 } },
	{ "an absurd crystal", 0, "none", 0, 0,
	  { INTEL(0x97, 0x20), LEAF15(1, U32_MAX, U32_MAX) } },

	{ "Phenom II X4 940", 3000000, "amd_pstate", 3000000000, 0,
	  { AMD(0x10, 0x1f9, 0x8000001a3c00200e) } },
	{ "Phenom II X6 1055T, boost states unknown", 0, "none", 0, 0,
	  { AMD(0x10, 0x3f9, 0x8000019e40000c11) } },
	{ "Phenom II X6 1055T, one boost state", 2812000, "amd_pstate", 2800000000, 0,
	  { AMD(0x10, 0x3f9, 0x8000019e40000c11), .pstate[1] = 0x800000000000000c,
	    .has_boost_control = true, .boost_control = 0x80000007 } },
	{ "family 11h", 0, "amd_pstate", 2200000000, 0, { AMD(0x11, 0x1f9, 0x800000000000000e) } },
	{ "A8-3850", 2899000, "amd_pstate", 2900000000, 0,
	  { AMD(0x12, 0x1f9, 0x800001c1000018d0) } },
	{ "E-350", 0, "none", 0, 0, { AMD(0x14, 0x1f9, 0x8000012600002810) } },
	{ "Ryzen 7 3700X", 3593000, "amd_pstate", 3600000000, 0,
	  { AMD(0x17, 0x6799, 0x8000000049120890) } },
	{ "Threadripper 1920X, whose P0 was rewritten", 3493000, "none", 0, 0,
	  { AMD(0x17, 0x6599, 0x8000000048c508a0) } },
	{ "EPYC 7763", 2450000, "amd_pstate", 2450000000, 0,
	  { AMD(0x19, 0x6799, 0x8000000046120862) } },
	{ "Ryzen 9 9950X", 4291920, "amd_pstate", 4300000000, 0,
	  { AMD(0x1a, 0x6599, 0x800000004ab2435c) } },
	{ "Zen with a zero divisor", 0, "none", 0, 0, { AMD(0x17, 0x6799, 0x8000000000000090) } },
	{ "Zen with P0 disabled", 0, "none", 0, 0, { AMD(0x17, 0x6799, 0x49120890) } },
	{ "Zen whose TSC is not tied to P0", 0, "none", 0, 0,
	  { .vendor = CPUCLK_AMD, .family = 0x17, .pstate[0] = 0x8000000049120890 } },
	{ "an AMD family that is not out yet", 0, "none", 0, 0,
	  { AMD(0x1b, 0x6599, 0x800000004ab2435c) } },
	{ "KX-7000", 0, "none", 0, 0, { .family = 7, .model = 0x6b, .max_leaf = 0x1f } },

	{ "KVM with a scaled TSC", 2394454, "hypervisor", 2394454000, 0,
	  { INTEL(0x55, 0x16), LEAF15(2, 216, 0), .leaf16_eax = 2700,
	    GUEST("KVMKVMKVM", 0x40000010, 2394454) } },
	{ "KVM without the leaf, and MSR 0xCE empty", 0, "none", 0, 0,
	  { INTEL(0x3f, 0xd), GUEST("KVMKVMKVM", 0x40000001, 832000) } },
	{ "a hypervisor with another use for the leaf", 0, "none", 0, 0,
	  { GUEST("Unheard of", 0x40000010, 2000000) } },
	{ "Hyper-V", 2445426, "hypervisor", 2445425000, 0,
	  { .guest = true, .hyperv_hz = 2445425000 } },
};

KUNIT_ARRAY_PARAM_DESC(processors, processors, name);

static void processor_gets_its_rate_or_none(struct kunit *test)
{
	const struct processor *processor = test->param_value;
	struct cpuclk_tsc_nominal nominal;

	cpuclk_tsc_judge(&processor->regs, processor->kernel_khz * 1000ULL, &nominal);
	KUNIT_EXPECT_STREQ(test, nominal.rule, processor->rule);
	KUNIT_EXPECT_EQ(test, nominal.hz, processor->hz);
	KUNIT_EXPECT_EQ(test, nominal.crystal_hz, processor->crystal_hz);
}

static void random_registers_never_contradict_the_kernel(struct kunit *test)
{
	struct cpuclk_tsc_nominal nominal;
	struct cpuclk_tsc_regs regs;
	struct rnd_state random;
	int i, rule;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 3000; i++) {
		prandom_bytes_state(&random, &regs, sizeof(regs));
		regs.vendor = i % 3;
		regs.family = regs.vendor == CPUCLK_INTEL ? 6 : 0x10 + regs.family % 12;
		regs.model %= 0x100;
		regs.max_leaf %= 0x18;
		regs.leaf15_eax %= 3;
		regs.guest = false;
		regs.msrs_denied = false;
		regs.has_fsb_freq = true;
		regs.has_boost_control = true;
		cpuclk_tsc_judge(&regs, 2000000000, &nominal);
		KUNIT_ASSERT_TRUE(test, !nominal.hz ||
				  abs((s64)nominal.hz - 2000000000) <= 10000000);
		for (rule = 0; rule < CPUCLK_TSC_RULES; rule++)
			KUNIT_ASSERT_NOT_NULL(test, nominal.verdicts[rule].reason);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(processor_gets_its_rate_or_none, processors_gen_params),
	KUNIT_CASE(random_registers_never_contradict_the_kernel),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_tsc_rules", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's TSC rules");
MODULE_LICENSE("GPL");
