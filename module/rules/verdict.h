/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Why a source, a rule or a hook was taken or not: a row of /proc/cpuclk/probe. */
#ifndef CPUCLK_VERDICT_H
#define CPUCLK_VERDICT_H

#include <linux/types.h>

enum cpuclk_outcome {
	CPUCLK_REJECTED,
	CPUCLK_UNUSED,		/* it works, but another was taken */
	CPUCLK_TAKEN,
};

struct cpuclk_verdict {
	const char *rule;
	enum cpuclk_outcome outcome;
	u64 hz;			/* or 0 */
	const char *reason;	/* no underscores: in the file they stand for spaces */
};

#endif
