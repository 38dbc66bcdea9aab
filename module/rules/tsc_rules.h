/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The nominal rate of the TSC, from what a processor says of itself. Pure. */
#ifndef CPUCLK_TSC_RULES_H
#define CPUCLK_TSC_RULES_H

#include "verdict.h"

#define CPUCLK_AMD_PSTATES	8

enum cpuclk_vendor { CPUCLK_OTHER, CPUCLK_INTEL, CPUCLK_AMD /* and Hygon */ };

/* Raw answers: a leaf may be junk from above the highest one. An MSR that faults is 0. */
struct cpuclk_tsc_regs {
	enum cpuclk_vendor vendor;
	u32 family, model;
	u32 max_leaf;
	u32 leaf15_eax, leaf15_ebx, leaf15_ecx;
	u32 leaf16_eax;
	u32 max_ext_leaf;
	u32 ext7_edx;

	bool guest;
	char hypervisor[12];		/* leaf 0x40000000's signature */
	u32 max_hypervisor_leaf;
	u32 hypervisor_khz;		/* leaf 0x40000010 */
	u64 hyperv_hz;			/* MSR 0x40000022, where announced */

	bool msrs_denied;		/* the reader may read no MSR, so all are 0 */
	u64 platform_info;		/* MSR 0xCE */
	bool has_fsb_freq;
	u64 fsb_freq;			/* MSR 0xCD */

	u64 hwcr;			/* MSR 0xC0010015 */
	u64 pstate[CPUCLK_AMD_PSTATES];	/* MSRs from 0xC0010064 */
	bool has_boost_control;
	u32 boost_control;		/* PCI 00:18.4, offset 0x15C */
};

#define CPUCLK_TSC_RULES	6

struct cpuclk_tsc_nominal {
	u64 hz;			/* 0 where declined */
	u64 crystal_hz;		/* 0 where unknown */
	const char *rule;	/* or "none" */
	struct cpuclk_verdict verdicts[CPUCLK_TSC_RULES];
};

/* @kernel_hz is the kernel's figure, or 0. */
void cpuclk_tsc_judge(const struct cpuclk_tsc_regs *regs, u64 kernel_hz,
		      struct cpuclk_tsc_nominal *nominal);

#endif
