// SPDX-License-Identifier: GPL-2.0-only
/* Tells the kinds of core in a hybrid processor apart. */
#include <linux/percpu.h>
#include <asm/processor.h>

#include "compat.h"
#include "core_type.h"

#define INTEL_7_EDX_HYBRID		BIT(15)
#define INTEL_TYPE_ATOM			0x20
#define INTEL_TYPE_CORE			0x40
#define AMD_80000026_EAX_HETEROGENEOUS	BIT(30)
#define AMD_TYPE_PERFORMANCE		0
#define AMD_TYPE_EFFICIENCY		1
#define AMD_TYPE_LOW_POWER		2	/* the kernel's AMD_CPU_TYPE_LOW_POWER */

static DEFINE_PER_CPU(const char *, core_type);
static bool uniform;

static const char *name_of(u32 type, u32 performance, u32 efficiency)
{
	return type == performance ? "performance" : type == efficiency ? "efficiency" : NULL;
}

/* A low-power core counts as an efficiency core, as Intel's do, which have the type Atom. */
static const char *amd_name_of(u32 type)
{
	return name_of(type == AMD_TYPE_LOW_POWER ? AMD_TYPE_EFFICIENCY : type,
		       AMD_TYPE_PERFORMANCE, AMD_TYPE_EFFICIENCY);
}

void cpuclk_core_type_learn(void)
{
	u8 vendor = boot_cpu_data.x86_vendor;

	if (vendor == X86_VENDOR_INTEL && cpuid_eax(0) >= 0x1a &&
	    (cpuid_edx(7) & INTEL_7_EDX_HYBRID))
		this_cpu_write(core_type,
			       name_of(cpuid_eax(0x1a) >> 24, INTEL_TYPE_CORE, INTEL_TYPE_ATOM));
	else if (vendor == X86_VENDOR_AMD && cpuid_eax(0x80000000) >= 0x80000026 &&
		 (cpuid_eax(0x80000026) & AMD_80000026_EAX_HETEROGENEOUS))
		this_cpu_write(core_type, amd_name_of(cpuid_ebx(0x80000026) >> 28));
	else
		WRITE_ONCE(uniform, true);
}

const char *cpuclk_core_type(unsigned int cpu)
{
	return READ_ONCE(uniform) ? "uniform" : READ_ONCE(per_cpu(core_type, cpu));
}
