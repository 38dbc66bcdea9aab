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
	bool base_may_sink;	/* it is HWP's guaranteed level, which a limit lowers */
};

#define CPUCLK_TURBO_STEPS	8

struct cpuclk_settings {
	/* Each of these three may be CPUCLK_NOT_TOLD. */
	s8 turbo;
	s8 cap_percent;		/* the highest level allowed, of the highest that can be had */
	s8 pstate_limit;	/* AMD's fastest P-state allowed */
	/* The highest clock with up to so many active cores of this kind. Zeroes end it. */
	struct cpuclk_turbo_step {
		u32 cores, khz;
	} turbo_table[CPUCLK_TURBO_STEPS];
};

#define CPUCLK_NO_SETTINGS \
	((struct cpuclk_settings) { CPUCLK_NOT_TOLD, CPUCLK_NOT_TOLD, CPUCLK_NOT_TOLD })

struct cpuclk_clocks cpuclk_core_clocks(const struct cpuclk_core *core, u32 mperf_khz);
struct cpuclk_settings cpuclk_core_settings(const struct cpuclk_core *core);

/* A driver's rounding between levels and clocks is worth up to this. */
#define CPUCLK_UNCAPPED_PERCENT	97

/* Whether a CPU keeps under a cap, and whether that cap also explains its clock. */
static inline bool cpuclk_obeys_cap(u32 khz, u32 cap_khz)
{
	return khz && khz <= cap_khz + cap_khz / 20;
}

static inline bool cpuclk_runs_at_cap(u32 khz, u32 cap_khz)
{
	return cpuclk_obeys_cap(khz, cap_khz) && khz >= cap_khz / 20 * 17;
}

#endif
