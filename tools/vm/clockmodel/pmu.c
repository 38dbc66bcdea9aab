// SPDX-License-Identifier: GPL-2.0-only
/* Intel's and AMD's performance counters, without interrupts. */
#include "core.h"

enum { EVTSEL0 = 0x186, FIXED_CTRL = 0x38d, GLOBAL_CTRL = 0x38f };
#define AMD_EVTSEL0 0xc0010000
#define AMD_PMC0 0xc0010004

/* What the event with this unit mask and code has gained. */
static uint64_t event_gain(struct core *c, uint16_t event, const uint64_t gained[2])
{
	uint64_t code = event & 0xff, clocks = c->control[APERF];

	if (code == 0x3c || code == 0x76) {
		int which = event > 0xff ? MPERF : APERF;

		return c->control[CTL_PMU_DEAD] & BIT(which) ? 0 : gained[which];
	}
	/* A rate of its own for each event, so that a test can tell them apart. */
	return pmu_events ? clocks * code / 256 - (clocks - gained[APERF]) * code / 256 : 0;
}

void count_pmu(struct core *c, const uint64_t gained[2])
{
	static const uint16_t fixed_events[] = { 0xc0, 0x3c, 0x13c };

	for (int i = 0; i < GP_COUNTERS; i++) {
		if ((c->global_ctrl & BIT(i)) && (c->evtsel[i] & BIT(22)))
			c->pmc[i] += event_gain(c, c->evtsel[i], gained);
	}
	for (int i = 0; i < COMMON_FIXED; i++) {
		if ((c->global_ctrl & BIT_ULL(32 + i)) && (c->fixed_ctrl >> 4 * i & 3))
			c->pmc[GP_COUNTERS + i] += event_gain(c, fixed_events[i], gained);
	}
}

uint64_t *pmu_register(struct core *c, uint32_t msr)
{
	unsigned int general = c->more_counters ? GP_COUNTERS : COMMON_GP;

	if (!has_pmu)
		return NULL;
	if (msr - AMD_PMC0 < COMMON_GP)
		return &c->pmc[msr - AMD_PMC0];
	if (msr - AMD_EVTSEL0 < COMMON_GP) {
		c->global_ctrl = BIT(COMMON_GP) - 1;    /* AMD's have no common switch */
		return &c->evtsel[msr - AMD_EVTSEL0];
	}
	if (msr - PMC0 < general)
		return &c->pmc[msr - PMC0];
	if (msr - FIXED0 < COMMON_FIXED + c->more_counters)
		return &c->pmc[GP_COUNTERS + msr - FIXED0];
	if (msr - EVTSEL0 < general)
		return &c->evtsel[msr - EVTSEL0];
	return msr == FIXED_CTRL ? &c->fixed_ctrl :
		   msr == GLOBAL_CTRL ? &c->global_ctrl : NULL;
}
