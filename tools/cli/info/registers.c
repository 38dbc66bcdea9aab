// SPDX-License-Identifier: GPL-2.0-only
/* The module's tsc.c does the same with the kernel's means, and names the manuals. */
#include <cpuid.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/system/file.h"
#include "registers.h"

#define MSR_FSB_FREQ		0xcd
#define MSR_PLATFORM_INFO	0xce
#define MSR_HYPERV_TSC_HZ	0x40000022
#define MSR_AMD_HWCR		0xc0010015
#define MSR_AMD_PSTATES		0xc0010064
#define AMD_LINK_CONFIG		"/sys/bus/pci/devices/0000:00:18.4/config"
#define AMD_BOOST_CONTROL	0x15c
#define AMD_PCI_VENDOR		0x1022

struct leaf {
	u32 eax, ebx, ecx, edx;
};

static struct leaf cpuid(u32 number)
{
	struct leaf leaf;

	__cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}

/* Leaves @value alone where the MSR faults. */
static bool read_msr(int device, u32 msr, u64 *value)
{
	return pread(device, value, sizeof(*value), msr) == sizeof(*value);
}

static void read_hypervisor(struct cpuclk_tsc_regs *regs, int device)
{
	struct leaf first = cpuid(0x40000000), features = cpuid(0x40000003);

	regs->max_hypervisor_leaf = first.eax;
	memcpy(regs->hypervisor, (u32[]){ first.ebx, first.ecx, first.edx }, 12);
	regs->hypervisor_khz = cpuid(0x40000010).eax;
	if (!memcmp(regs->hypervisor, "Microsoft Hv", 12) && first.eax >= 0x40000003 &&
	    features.eax >> 11 & 1 && features.edx >> 8 & 1)
		read_msr(device, MSR_HYPERV_TSC_HZ, &regs->hyperv_hz);
}

static void read_intel(struct cpuclk_tsc_regs *regs, int device)
{
	struct leaf ratio = cpuid(0x15);

	regs->vendor = CPUCLK_INTEL;
	regs->leaf15_eax = ratio.eax;
	regs->leaf15_ebx = ratio.ebx;
	regs->leaf15_ecx = ratio.ecx;
	regs->leaf16_eax = cpuid(0x16).eax;
	read_msr(device, MSR_PLATFORM_INFO, &regs->platform_info);
	regs->has_fsb_freq = read_msr(device, MSR_FSB_FREQ, &regs->fsb_freq);
}

static void read_amd(struct cpuclk_tsc_regs *regs, int device)
{
	int link = regs->family < 0x17 ? file_open(AMD_LINK_CONFIG) : -1;
	u16 vendor;

	regs->vendor = CPUCLK_AMD;
	read_msr(device, MSR_AMD_HWCR, &regs->hwcr);
	for (int i = 0; i < CPUCLK_AMD_PSTATES; i++)
		read_msr(device, MSR_AMD_PSTATES + i, &regs->pstate[i]);
	if (link < 0)
		return;
	regs->has_boost_control = pread(link, &vendor, 2, 0) == 2 && vendor == AMD_PCI_VENDOR &&
				  pread(link, &regs->boost_control, 4, AMD_BOOST_CONTROL) == 4 &&
				  regs->boost_control != ~0U;
	close(link);
}

void registers_read(struct cpuclk_tsc_regs *regs)
{
	struct leaf first = cpuid(0), identity = cpuid(1);
	u32 vendor[] = { first.ebx, first.edx, first.ecx }, signature = identity.eax;
	char path[32];
	int device;

	/* This CPU's, so that no other is interrupted. */
	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", sched_getcpu());
	device = file_open(path);
	*regs = (struct cpuclk_tsc_regs){
		.family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
		.model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0),
		.max_leaf = first.eax,
		.max_ext_leaf = cpuid(0x80000000).eax,
		.ext7_edx = cpuid(0x80000007).edx,
		.guest = identity.ecx >> 31,
		.msrs_denied = device < 0,
	};
	if (regs->guest)
		read_hypervisor(regs, device);
	if (!memcmp(vendor, "GenuineIntel", 12))
		read_intel(regs, device);
	else if (!memcmp(vendor, "AuthenticAMD", 12) || !memcmp(vendor, "HygonGenuine", 12))
		read_amd(regs, device);
	if (device >= 0)
		close(device);
}

/* From this bit Linux sets both constant_tsc and nonstop_tsc, which the module goes by. */
bool registers_invariant(const struct cpuclk_tsc_regs *regs)
{
	return regs->max_ext_leaf >= 0x80000007 && regs->ext7_edx >> 8 & 1;
}
