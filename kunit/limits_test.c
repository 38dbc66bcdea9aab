// SPDX-License-Identifier: GPL-2.0-only
/*
 * Limits, rated clocks and settings, a processor at a time. The values of the
 * Core Ultra 7 155H's first CPU come from InstLatx64's dump; the rest are made up.
 */
#include <kunit/test.h>

#include "../module/rules/limits.c"
#include "../module/rules/settings.c"

#define THERMAL		BIT(CPUCLK_THERMAL)
#define PROCHOT		BIT(CPUCLK_PROCHOT)
#define POWER		BIT(CPUCLK_POWER)
#define CURRENT		BIT(CPUCLK_CURRENT)
#define MODULATION	BIT(CPUCLK_MODULATION)
#define NOT_READ	U32_MAX

static struct cpuclk_identity intel(u32 model, u32 leaf6_eax)
{
	return (struct cpuclk_identity) {
		CPUCLK_INTEL, 6, model, .leaf1_edx = 0xbfebfbff, .leaf6_eax = leaf6_eax
	};
}

static unsigned int says(struct cpuclk_identity identity, u32 msr, u64 value)
{
	struct cpuclk_limit_plan plan;
	unsigned int i;

	cpuclk_limits_plan(&identity, &plan);
	for (i = 0; i < CPUCLK_LIMIT_REGISTERS; i++) {
		if (plan.cpu[i].msr == msr)
			return cpuclk_limits_decode(&plan.cpu[i], value & plan.cpu[i].any);
		if (plan.package[i].msr == msr)
			return cpuclk_limits_decode(&plan.package[i], value & plan.package[i].any);
	}
	return NOT_READ;
}

/* A letter for each of bits 0 to 15: thermal, "h" for PROCHOT, power, current or modulation. */
static void expect_bits(struct kunit *test, struct cpuclk_identity identity, u32 msr,
			const char *letters)
{
	static const char order[] = "thpcm";
	unsigned int bit;

	for (bit = 0; bit < 64; bit++) {
		const char *letter = bit < 16 ? strchr(order, letters[bit]) : NULL;

		KUNIT_EXPECT_EQ_MSG(test, says(identity, msr, BIT_ULL(bit)),
				    letter ? BIT(letter - order) : 0,
				    "model %#x, MSR %#x, bit %u", identity.model, msr, bit);
	}
}

static void only_status_bits_count(struct kunit *test)
{
	expect_bits(test, intel(0xaa, 0xdfcff7), 0x19c, "t.h.t.....p.c...");
	expect_bits(test, intel(0xaa, 0xdfcff7), 0x1b1, "t.h.t.....p.....");
	expect_bits(test, intel(0xaa, 0xdfcff7), 0x19a, "....m...........");
	/* The 155H at rest has logs of power, current and heat. */
	KUNIT_EXPECT_EQ(test, says(intel(0xaa, 0xdfcff7), 0x19c, 0x883c2800), 0);
	KUNIT_EXPECT_EQ(test, says(intel(0xaa, 0xdfcff7), 0x1b1, 0x88370802), 0);
	KUNIT_EXPECT_EQ(test, says(intel(0xaa, 0xdfcff7), 0x19c, 0x405), THERMAL | PROCHOT | POWER);
}

static void each_model_has_its_own_reasons(struct kunit *test)
{
	expect_bits(test, intel(0x3c, 0x77), 0x690, "ht....t.cppp....");
	expect_bits(test, intel(0x4f, 0x77), 0x690, "htp...t.c.......");
	expect_bits(test, intel(0x57, 0x77), 0x690, "ht....t.c.......");
	expect_bits(test, intel(0x5c, 0x77), 0x64f, "htpp.....pt.c...");
	expect_bits(test, intel(0x9e, 0x77), 0x64f, "ht...ttcc.pp....");
	expect_bits(test, intel(0x97, 0x77), 0x64f, "ht...ttcc.pp....");
}

static void reasons_are_not_read_where_their_layout_is_unknown(struct kunit *test)
{
	struct cpuclk_identity later = intel(0x3c, 0x77);

	KUNIT_EXPECT_EQ(test, says(intel(0x9e, 0x77), 0x690, 1), NOT_READ);
	KUNIT_EXPECT_EQ(test, says(intel(0x55, 0x77), 0x690, 1), NOT_READ);
	KUNIT_EXPECT_EQ(test, says(intel(0x55, 0x77), 0x64f, 1), NOT_READ);
	later.family = 19;
	KUNIT_EXPECT_EQ(test, says(later, 0x690, 1), NOT_READ);
}

static void cpuid_gates_each_register_and_bit(struct kunit *test)
{
	struct cpuclk_identity identity = intel(0x37, 0x05);

	expect_bits(test, identity, 0x19c, "t.h.t...........");
	KUNIT_EXPECT_EQ(test, says(identity, 0x1b1, 1), NOT_READ);
	expect_bits(test, intel(0x2a, 0x45), 0x1b1, "t.h.t...........");
	identity.guest = true;
	KUNIT_EXPECT_EQ(test, says(identity, 0x19c, 1), NOT_READ);
	identity.guest = false;
	identity.vendor = CPUCLK_AMD;
	KUNIT_EXPECT_EQ(test, says(identity, 0x19c, 1), NOT_READ);
	identity.vendor = CPUCLK_INTEL;
	identity.leaf1_edx &= ~BIT(22);
	KUNIT_EXPECT_EQ(test, says(identity, 0x19c, 1), NOT_READ);
}

static void limits_have_names(struct kunit *test)
{
	char text[CPUCLK_LIMITS_ROOM];

	KUNIT_EXPECT_STREQ(test, cpuclk_limits_text(0, ' ', text), "none");
	KUNIT_EXPECT_STREQ(test, cpuclk_limits_text(CPUCLK_LIMITS_UNKNOWN, ' ', text), "-");
	KUNIT_EXPECT_STREQ(test, cpuclk_limits_text(PROCHOT | CURRENT, ' ', text),
			   "prochot current");
	KUNIT_EXPECT_STREQ(test, cpuclk_limits_text(2 * CPUCLK_CAPPED - 1, ',', text),
			   "thermal,prochot,power,current,modulation,capped");
}

/* The MSRs of the processor in hand. Any other faults. */
static struct {
	u32 msr;
	u64 value;
} msrs[16];

static unsigned int faults;

static void set(u32 msr, u64 value)
{
	unsigned int i = 0;

	while (msrs[i].msr && msrs[i].msr != msr)
		i++;
	msrs[i].msr = msr;
	msrs[i].value = value;
}

static bool read_msr(u32 msr, u64 *value)
{
	unsigned int i;

	for (i = 0; msrs[i].msr; i++) {
		*value = msrs[i].value;
		if (msrs[i].msr == msr)
			return true;
	}
	faults++;
	return false;
}

static struct cpuclk_identity identity;

static struct cpuclk_core bare(struct cpuclk_identity who)
{
	memset(msrs, 0, sizeof(msrs));
	faults = 0;
	identity = who;
	return (struct cpuclk_core) { &identity, .read_msr = read_msr };
}

static struct cpuclk_core meteor_lake(void)
{
	struct cpuclk_core core = bare(intel(0xaa, 0xdfcff7));

	core.leaf16_ebx = 4800;
	set(0xce, 0x0804043df0811e00);
	set(0x1a0, 0x850089);
	set(0x648, 0xe);
	set(0x649, 0xa00a0);
	set(0x64a, 0x1e0208);
	set(0x64b, 0);
	set(0x770, 1);
	set(0x771, 0x1191239);
	set(0x772, 0x8000ff01);
	set(0x774, 0x19e00003911);
	return core;
}

static void base_clock_follows_the_tdp_level(struct kunit *test)
{
	struct cpuclk_core core = meteor_lake();

	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).base_khz, 1400000);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).max_khz, 4800000);
	set(0x64b, 1);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).base_khz, 1000000);
	set(0xce, 0x0804043900811e00);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 2999870).base_khz, 3000000);
	KUNIT_EXPECT_EQ(test, faults, 0);
}

static void efficient_cores_have_their_own_base_or_none(struct kunit *test)
{
	struct cpuclk_core core = meteor_lake();

	core.efficient = true;
	core.leaf16_ebx = 3800;
	set(0x771, 0x10c0926);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).base_khz, 900000);
	set(0x771, 0x1090719);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).base_khz, 700000);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).max_khz, 2500000);
	/* Levels of less than 100 MHz. */
	set(0x771, 0x10c134c);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).base_khz, 950000);
	set(0x770, 0);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3000000).base_khz, 0);
}

static void hwp_is_left_alone_while_it_is_off(struct kunit *test)
{
	struct cpuclk_core core = bare(intel(0x55, 0xd7));

	set(0xce, 0x1b00);
	set(0x1a0, 1);
	set(0x1ad, 0);
	set(0x1ae, 0);
	set(0x770, 0);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 2700000).base_khz, 2700000);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, CPUCLK_NOT_TOLD);
	KUNIT_EXPECT_EQ(test, faults, 0);
}

static void turbo_is_off_although_cpuid_hides_it(struct kunit *test)
{
	struct cpuclk_core core = meteor_lake();

	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).turbo, 1);
	identity.leaf6_eax &= ~BIT(1);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).turbo, CPUCLK_NOT_TOLD);
	set(0x1a0, BIT_ULL(38));
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).turbo, 0);
	/* A request for the base level is then no cap. */
	set(0x774, 0x1204);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 100);
}

static void hwp_request_may_be_the_packages(struct kunit *test)
{
	struct cpuclk_core core = meteor_lake();

	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 100);
	set(0x772, 0x1304);
	set(0x774, 0x2604);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 66);
	set(0x774, BIT_ULL(42) | 0x2604);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 33);
	set(0x774, BIT_ULL(62) | BIT_ULL(42) | 0x2604);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 66);
}

static void amd_has_its_own_order_and_ranks(struct kunit *test)
{
	struct cpuclk_core core = bare((struct cpuclk_identity) {
		CPUCLK_AMD, 0x19, 0x61, .ext7_edx = 0x280, .ext8_ebx = BIT(27) });

	set(0xc0010015, BIT(24));
	set(0xc0010061, 0x20);
	set(0xc00102b1, 1);
	set(0xc00102b0, 0xec78550c);
	set(0xc00102b3, 0x0ca6);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).turbo, 1);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).pstate_limit, 0);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 100);
	set(0xc00102b3, 0x0c53);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 50);
	set(0xc0010015, BIT(25));
	set(0xc0010061, 0x22);
	set(0xc00102b3, 0x0c78);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).turbo, 0);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).pstate_limit, 2);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 100);
	identity.ext8_ebx = 0;
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, CPUCLK_NOT_TOLD);
	KUNIT_EXPECT_EQ(test, faults, 0);
}

static void amd_s_top_level_depends_on_the_part(struct kunit *test)
{
	struct cpuclk_core core = bare((struct cpuclk_identity) {
		CPUCLK_AMD, 0x19, 0x74, .ext7_edx = 0x200, .ext8_ebx = BIT(27) });

	set(0xc0010015, 0);
	set(0xc00102b1, 1);
	set(0xc00102b0, 0xe87e2a10);
	set(0xc00102b3, 0x10a6);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 84);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 3300000).max_khz, 5133000);
	/* An EPYC has no preferred cores. */
	identity.model = 0x11;
	set(0xc00102b0, 0xffa57c1c);
	KUNIT_EXPECT_EQ(test, cpuclk_core_settings(&core).cap_percent, 65);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 2400000).max_khz, 3709000);
}

static void speed_select_gives_a_core_its_own_base_clock(struct kunit *test)
{
	struct cpuclk_core core = bare(intel(0x6a, 0xd7));

	set(0x770, 1);
	set(0x771, 0x1081323);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 2300000).base_khz, 1900000);
	set(0x771, 0x1081b23);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 2300000).base_khz, 2700000);
	/* So low a level is a limit's doing. */
	set(0x771, 0x1080823);
	KUNIT_EXPECT_EQ(test, cpuclk_core_clocks(&core, 2300000).base_khz, 1725000);
}

static void expect_step(struct kunit *test, const struct cpuclk_core *core, int index, u32 cores,
			u32 khz)
{
	struct cpuclk_settings settings = cpuclk_core_settings(core);

	KUNIT_EXPECT_EQ(test, settings.turbo_table[index].cores, cores);
	KUNIT_EXPECT_EQ(test, settings.turbo_table[index].khz, khz);
}

static void turbo_table_has_each_model_s_layout(struct kunit *test)
{
	struct cpuclk_core core = bare(intel(0x9e, 0x77));

	set(0x1a0, 1);
	set(0x1ad, 0x2c2c2d2e);
	set(0x1ae, 0x1c0c0402);
	set(0x650, 0x27);
	expect_step(test, &core, 1, 2, 4500000);
	expect_step(test, &core, 4, 0, 0);
	identity.model = 0x55;
	expect_step(test, &core, 3, 28, 4400000);
	identity.model = 0x57;
	expect_step(test, &core, 0, 0, 0);
	identity.model = 0x97;
	core.efficient = true;
	expect_step(test, &core, 0, 1, 3900000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_status_bits_count),
	KUNIT_CASE(each_model_has_its_own_reasons),
	KUNIT_CASE(reasons_are_not_read_where_their_layout_is_unknown),
	KUNIT_CASE(cpuid_gates_each_register_and_bit),
	KUNIT_CASE(limits_have_names),
	KUNIT_CASE(base_clock_follows_the_tdp_level),
	KUNIT_CASE(efficient_cores_have_their_own_base_or_none),
	KUNIT_CASE(hwp_is_left_alone_while_it_is_off),
	KUNIT_CASE(turbo_is_off_although_cpuid_hides_it),
	KUNIT_CASE(hwp_request_may_be_the_packages),
	KUNIT_CASE(amd_has_its_own_order_and_ranks),
	KUNIT_CASE(amd_s_top_level_depends_on_the_part),
	KUNIT_CASE(speed_select_gives_a_core_its_own_base_clock),
	KUNIT_CASE(turbo_table_has_each_model_s_layout),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_limits", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's rules for limits and settings");
MODULE_LICENSE("GPL");
