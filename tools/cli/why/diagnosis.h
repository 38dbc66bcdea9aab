/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: from the evidence on one CPU to what holds it back. No reason is given without evidence. */
#ifndef CPUCLK_DIAGNOSIS_H
#define CPUCLK_DIAGNOSIS_H

#include "lib/module/history.h"
#include "lib/system/cpufreq.h"

/* The first reasons are those of enum limit. */
enum { REASON_TURBO_OFF = LIMITS, REASON_CAPPED, REASON_GOVERNOR, REASON_UNKNOWN, REASONS };

struct evidence {
	int cpu;
	bool offline;
	/* Whether @busy, a share from 0 to 1, and @khz were measured. @khz is 0 if it never ran. */
	bool measured;
	double busy, khz;
	struct cpu_clocks clocks;
	/* Below this share of its base clock a CPU is slow. */
	double slow_share;
	/* What these two gained in the interval. */
	struct cpu_limits limits;
	struct thermal_counts thermal;
	struct cpu_settings settings;
	struct cpufreq_policy policy;
};

enum pace { PACE_OFFLINE, PACE_UNMEASURED, PACE_IDLE, PACE_UNRATED, PACE_SLOW, PACE_FULL };

struct finding {
	/* What was seen. It is the same for CPUs that agree, and empty for no finding. */
	char seen[160];
	/* For a limit from the module: its share of the busy time. */
	double share;
	const char *advice;
};

struct diagnosis {
	struct evidence evidence;
	enum pace pace;
	struct finding findings[REASONS];
};

const char *reason_name(int reason);

/* Fills in the rest from @diagnosis->evidence. */
void diagnose(struct diagnosis *diagnosis);

#endif
