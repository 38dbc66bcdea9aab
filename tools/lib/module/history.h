/* SPDX-License-Identifier: MIT */
/* What each CPU should reach, when it did not, and what held it back: the module's tables. */
#ifndef CPUCLK_HISTORY_H
#define CPUCLK_HISTORY_H

#include "system/method.h"
#include "system/scan.h"

enum limit { LIMIT_THERMAL, LIMIT_PROCHOT, LIMIT_POWER, LIMIT_CURRENT, LIMIT_MODULATION, LIMITS };

/* Only a dip has this one: its clock stood at a cap that software had set. */
#define LIMIT_CAPPED LIMITS

extern const char *const limit_names[LIMITS + 1];

struct cpu_clocks {
	/* 0 where unknown. They are the processor's own claims, and no measurements. */
	uint64_t base_khz, max_khz;
	/* False where the module cannot find this CPU's dips. */
	bool has_dips;
	/* These never fall while the module is loaded, and include a dip that still lasts. */
	uint64_t dips, dip_ns;
	/* The least that its history and its base clock lead to expect now, and what it has kept under such a load; or 0. */
	uint64_t expected_khz, usual_khz;
	/* The SMIs since boot, and when they were counted; 0 for never. */
	uint64_t smis, smis_ns;
};

struct cpu_limits {
	/* False where the processor does not say. */
	bool known;
	/* These never fall while the module is loaded. */
	uint64_t busy_ns, limited_ns[LIMITS];
};

/* What software has asked of the processor, as its registers hold it. */
struct cpu_settings {
	bool turbo_off;
	/* The highest clock allowed, as a share of the highest there is; 0 where unknown. */
	unsigned int cap_percent;
	/* AMD's fastest P-state allowed: 0 is no limit. */
	unsigned int pstate_limit;
	/* A bit for each enum limit that acts at this moment, where the processor says. */
	bool has_limits;
	unsigned int limits;
	/* The highest clock with up to so many active cores. Zeroes end it. */
	struct {
		unsigned int cores, khz;
	} turbo_table[8];
};

struct dip {
	uint64_t seq, cpu, start_ns, duration_ns, min_khz, mean_khz;
	/* False for an ordinary reader, and where the processor does not say. */
	bool has_limits;
	/* A bit for each enum limit. */
	unsigned int limits;
};

/*
 * Each fills an array that is indexed by CPU and starts as zeroes, with zeroes where it has nothing
 * to say, also after a failure. Each returns 0, or a negative errno as refuse_unreadable() does. The last two
 * need privilege, and settings_read() interrupts each CPU that is not isolated.
 */
int clocks_read(struct cpu_clocks cpus[MAX_CPUS], struct refusal *refusal);
int limits_read(struct cpu_limits cpus[MAX_CPUS], struct refusal *refusal);
int settings_read(struct cpu_settings cpus[MAX_CPUS], struct refusal *refusal);

/* Takes from cpufreq whichever of the two clocks is still unknown. It needs no module. */
void clocks_complete(int cpu, struct cpu_clocks *clocks);

/* Sets a new array, oldest first, and returns its length; or a negative errno. */
int dips_read(struct dip **dips, struct refusal *refusal);

#endif
