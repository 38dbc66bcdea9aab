/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a CPU should reach, and what software has asked of it. Pure: the caller
 * supplies the reader of MSRs, so that a test can see which ones are read.
 */
#ifndef CPUCLK_SETTINGS_H
#define CPUCLK_SETTINGS_H

#include "limits.h"

#define CPUCLK_NOT_TOLD	-1

struct cpuclk_core {
	const struct cpuclk_identity *identity;
	bool efficient;		/* the slower kind of core in a hybrid processor */
	u32 leaf16_ebx;		/* as this core answers */
	bool (*read_msr)(u32 msr, u64 *value);
};

/* The processor's claims, not measurements. 0 is unknown. */
struct cpuclk_clocks {
	u32 base_khz;
	u32 max_khz;
};

/* Each may be CPUCLK_NOT_TOLD. */
struct cpuclk_settings {
	s8 turbo;
	s8 cap_percent;		/* the highest level allowed, of the highest that can be had */
	s8 pstate_limit;	/* AMD's fastest P-state allowed */
};

struct cpuclk_clocks cpuclk_core_clocks(const struct cpuclk_core *core, u32 mperf_khz);
struct cpuclk_settings cpuclk_core_settings(const struct cpuclk_core *core);

#endif
