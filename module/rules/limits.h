/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which registers tell what limits a CPU's clock, and what their bits mean. Pure. */
#ifndef CPUCLK_LIMITS_H
#define CPUCLK_LIMITS_H

#include "tsc_rules.h"

/* A set of limits has a bit for each. */
enum cpuclk_limit {
	CPUCLK_THERMAL,
	CPUCLK_PROCHOT,
	CPUCLK_POWER,
	CPUCLK_CURRENT,
	CPUCLK_MODULATION,
	CPUCLK_LIMITS
};

/* Only in a dip's set: the clock stood at a cap that software had set. */
#define CPUCLK_CAPPED		0x20
/* In a set, where the processor does not say. */
#define CPUCLK_LIMITS_UNKNOWN	0x80
#define CPUCLK_LIMITS_ROOM	sizeof("thermal,prochot,power,current,modulation,capped")

/* What a processor says of itself. A leaf that it lacks is 0. */
struct cpuclk_identity {
	enum cpuclk_vendor vendor;
	u32 family, model;
	bool guest;
	u32 leaf1_edx, leaf6_eax;
	u32 ext7_edx, ext8_ebx;
};

struct cpuclk_limit_register {
	u32 msr;			/* 0 for no register */
	u16 bits[CPUCLK_LIMITS];	/* the status bits that mean each limit */
	u16 any;			/* all of them: most reads need no decoding */
};

#define CPUCLK_LIMIT_REGISTERS	2

struct cpuclk_limit_plan {
	struct cpuclk_limit_register cpu[CPUCLK_LIMIT_REGISTERS];
	struct cpuclk_limit_register package[CPUCLK_LIMIT_REGISTERS];
	u32 smi_count;			/* an MSR, or 0 */
};

/* Whether it is of family 6, and one of @models, which end with 0. */
bool cpuclk_is_intel_model(const struct cpuclk_identity *identity, const u8 *models);
void cpuclk_limits_plan(const struct cpuclk_identity *identity, struct cpuclk_limit_plan *plan);
unsigned int cpuclk_limits_decode(const struct cpuclk_limit_register *reg, u64 value);
/* The limits' names, "none", or "-" where they are unknown. */
const char *cpuclk_limits_text(unsigned int limits, char separator, char text[CPUCLK_LIMITS_ROOM]);

#endif
