/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's parameters. The writable ones change at any time: read them with READ_ONCE(). */
#ifndef CPUCLK_PARAMS_H
#define CPUCLK_PARAMS_H

#include <linux/types.h>

/* The values of "source"; the real ones in order of preference. */
enum cpuclk_source_id {
	CPUCLK_SOURCE_AMD_RO,
	CPUCLK_SOURCE_MSR,
	CPUCLK_SOURCE_PMU,
	CPUCLK_SOURCE_NONE,
	CPUCLK_SOURCE_AUTO,
};

extern const char * const cpuclk_source_names[CPUCLK_SOURCE_AUTO + 1];

struct cpuclk_params {
	unsigned int interval_ms;
	unsigned int dip_percent;
	enum cpuclk_source_id source;
	bool sample_isolated;
	bool trace_writes;
	bool restricted;
	bool tasks;
	unsigned int tasks_max;
};

extern struct cpuclk_params cpuclk_params;

/*
 * @apply is called once, and after each change, with the parameters' lock held.
 * Its error fails this call, or the write, whose switch then keeps its old value.
 */
int cpuclk_params_subscribe(int (*apply)(bool loading));

#endif
