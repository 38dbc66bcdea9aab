/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each CPU's public samples add up to: its time at each clock, its time under
 * each limit, and its dips. They change under that CPU's lock in publisher.c; anyone
 * copies them, from any context but an NMI.
 */
#ifndef CPUCLK_HISTORY_H
#define CPUCLK_HISTORY_H

#include "rules/dip.h"
#include "rules/row.h"
#include "rules/settings.h"
#include "rules/time_in_state.h"
#include "slots.h"

/* For each CPU, so that one which flaps pushes out only its own. */
#define CPUCLK_DIPS_KEPT	32

struct cpuclk_history_totals {
	struct cpuclk_clocks clocks;
	struct cpuclk_usual_clocks usual;
	s64 smis;		/* or CPUCLK_NOT_TOLD */
	u64 smis_ns;		/* when they were counted */
	u64 dips, dip_ns;
	u64 busy_ns, limited_ns[CPUCLK_LIMITS];
	u8 limits;		/* at the latest busy sample */
};

/* What the CPU has yet to tell its tracepoints. */
struct cpuclk_history_news {
	u8 limits;
	bool dip_began, dip_ended;
	struct cpuclk_dip dip;		/* only with one of those two */
};

int cpuclk_history_init(void);
void cpuclk_history_exit(void);

/*
 * These three are for the calling CPU. The first also reads its rated clocks now and then, and
 * counts its SMIs, which anyone may see, only in a sample that @is_due to be published.
 */
void cpuclk_history_read_limits(u64 time_ns, u32 mperf_khz, bool is_due);
void cpuclk_history_take_news(struct cpuclk_history_news *news);
/* During a dip, finds out whether software has capped the clock. From a timer, under no lock. */
void cpuclk_history_look_for_cap(void);
/* @has_limits says that they were read in @span, and @after_gap that nothing is known of it. */
void cpuclk_history_add(unsigned int cpu, const struct cpuclk_span *span, bool has_limits,
			bool after_gap);
/* The CPU has run for @ns since its public sample, which only privileged readers are to see. */
void cpuclk_history_add_early(unsigned int cpu, u32 khz, u64 ns);

void cpuclk_history_totals(unsigned int cpu, struct cpuclk_history_totals *totals);
/* The present load of @cpu's package, as a level for cpuclk_expected_khz(). */
unsigned int cpuclk_history_load_level(unsigned int cpu);
u64 cpuclk_history_time_in_step(enum cpuclk_audience audience, unsigned int cpu, unsigned int step);
/* Returns how many there are, in no order. */
unsigned int cpuclk_history_dips(unsigned int cpu, struct cpuclk_dip dips[CPUCLK_DIPS_KEPT]);

#endif
