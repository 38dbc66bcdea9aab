// SPDX-License-Identifier: GPL-2.0-only
/* The two sources that are MSRs: the architectural pair, and AMD's read-only copy. */
#include <asm/processor.h>

#include "compat.h"
#include "source.h"

/* AMD64 APM volume 2, "Determining Processor Effective Frequency". */
#define AMD_MPERF_READ_ONLY	0xc00000e7
#define AMD_APERF_READ_ONLY	0xc00000e8
#define CPUID_80000007_EDX_RO	BIT(10)

/* Knights Landing and Knights Mill count once in 1024 clocks, as turbostat knows. */
static unsigned int clocks_per_count_shift(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;

	return unlikely(cpu->x86_model == 0x57 || cpu->x86_model == 0x85) && cpu->x86 == 6 &&
	       cpu->x86_vendor == X86_VENDOR_INTEL ? 10 : 0;
}

/* Always fault-safe: a guest can be moved to a host that refuses the read. */
static bool read_pair(u32 mperf_msr, u32 aperf_msr, struct cpuclk_pair *raw)
{
	return !rdmsrq_safe(mperf_msr, &raw->mperf) && !rdmsrq_safe(aperf_msr, &raw->aperf);
}

static const char *writable_start(void)
{
	/* The kernel's flag, not CPUID: it is cleared where the counts are known to be wrong. */
	return boot_cpu_has(X86_FEATURE_APERFMPERF) ? NULL : "CPUID leaf 6 does not announce them";
}

static bool writable_read(struct cpuclk_pair *raw)
{
	if (!read_pair(MSR_IA32_MPERF, MSR_IA32_APERF, raw))
		return false;
	raw->aperf <<= clocks_per_count_shift();
	raw->mperf <<= clocks_per_count_shift();
	return true;
}

static u32 writable_plain_msr(void)
{
	return clocks_per_count_shift() ? 0 : MSR_IA32_MPERF;
}

const struct cpuclk_source cpuclk_source_msr = {
	.start = writable_start,
	.read = writable_read,
	.plain_msr = writable_plain_msr,
};

static const char *amd_ro_start(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;

	if (cpu->x86_vendor != X86_VENDOR_AMD && cpu->x86_vendor != X86_VENDOR_HYGON)
		return "not an AMD or Hygon processor";
	if (cpu->extended_cpuid_level < 0x80000007 ||
	    !(cpuid_edx(0x80000007) & CPUID_80000007_EDX_RO))
		return "CPUID leaf 0x80000007 does not announce them";
	return NULL;
}

static bool amd_ro_read(struct cpuclk_pair *raw)
{
	return read_pair(AMD_MPERF_READ_ONLY, AMD_APERF_READ_ONLY, raw);
}

static u32 amd_ro_plain_msr(void)
{
	return AMD_MPERF_READ_ONLY;
}

const struct cpuclk_source cpuclk_source_amd_ro = {
	.start = amd_ro_start,
	.read = amd_ro_read,
	.plain_msr = amd_ro_plain_msr,
};
