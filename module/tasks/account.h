/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cycles of a process or a cgroup, to which several CPUs may add at once.
 * Unlike a tally, an account does not wrap, and knows whether it lacks cycles.
 */
#ifndef CPUCLK_ACCOUNT_H
#define CPUCLK_ACCOUNT_H

#include "rules/wide.h"
#include "tally.h"
#include "uapi/cpuclk.h"

#define CPUCLK_LACKS_ISOLATED	BIT(0)	/* what it ran on an isolated CPU */
#define CPUCLK_LACKS_OVERFLOW	BIT(1)	/* a descendant that got no row */

struct cpuclk_account {
	atomic64_t low[CPUCLK_TOTALS];
	atomic_t flips[CPUCLK_TOTALS];	/* see rules/wide.h */
	atomic_t lacks;
};

/* What one or more accounts held when they were read. */
struct cpuclk_sum {
	cpuclk_wide_t totals[CPUCLK_TOTALS];
	unsigned int lacks;
};

static inline void cpuclk_account_add_to(struct cpuclk_account *account,
					 enum cpuclk_total total, u64 gain)
{
	if (unlikely(cpuclk_wide_flips(atomic64_fetch_add(gain, &account->low[total]), gain)))
		atomic_inc(&account->flips[total]);
}

static inline void cpuclk_account_add(struct cpuclk_account *account,
				      const struct cpuclk_counts *gain)
{
	cpuclk_account_add_to(account, CPUCLK_TOTAL_APERF, gain->total.aperf);
	cpuclk_account_add_to(account, CPUCLK_TOTAL_MPERF, gain->total.mperf);
	if (unlikely(gain->estimated.aperf | gain->estimated.mperf)) {
		cpuclk_account_add_to(account, CPUCLK_TOTAL_APERF_ESTIMATED, gain->estimated.aperf);
		cpuclk_account_add_to(account, CPUCLK_TOTAL_MPERF_ESTIMATED, gain->estimated.mperf);
	}
}

/* For good. Only the first call writes, so that later ones leave the cache line shared. */
static inline void cpuclk_account_mark(struct cpuclk_account *account, unsigned int lacks)
{
	if (lacks & ~atomic_read(&account->lacks))
		atomic_or(lacks, &account->lacks);
}

/* Adds @account to @sum, the estimates first: then they never exceed the totals. */
static inline void cpuclk_account_sum(const struct cpuclk_account *account, struct cpuclk_sum *sum)
{
	int i;

	for (i = CPUCLK_TOTALS - 1; i >= 0; i--) {
		u32 flips = atomic_read_acquire(&account->flips[i]);

		sum->totals[i] += cpuclk_wide_total(flips, atomic64_read(&account->low[i]));
	}
	sum->lacks |= atomic_read(&account->lacks);
}

/* Adds @sum to @account, which may be charged meanwhile, but not read. */
static inline void cpuclk_account_merge(struct cpuclk_account *account,
					const struct cpuclk_sum *sum)
{
	int i;

	for (i = 0; i < CPUCLK_TOTALS; i++) {
		u64 flips = sum->totals[i] >> 63;

		atomic_add(flips, &account->flips[i]);
		atomic64_add(flips << 63, &account->low[i]);
		cpuclk_account_add_to(account, i, sum->totals[i] & S64_MAX);
	}
	cpuclk_account_mark(account, sum->lacks);
}

/* A row of /proc/cpuclk/processes or cgroups. */
struct cpuclk_task_row {
	struct cpuclk_sum sum;
	u64 id;			/* or CPUCLK_NO_ID */
	const char *name;	/* NULL if unknown */
};

#define CPUCLK_NO_ID	U64_MAX

/* Is given each row in turn, and must not sleep. */
typedef void cpuclk_show_row_t(void *data, const struct cpuclk_task_row *row);

/* The last row of both tables, once it has something to show. */
static inline void cpuclk_show_overflow(const struct cpuclk_sum *sum, cpuclk_show_row_t *show,
					void *data)
{
	if (sum->totals[CPUCLK_TOTAL_MPERF] || sum->lacks)
		show(data, &(struct cpuclk_task_row) { *sum, CPUCLK_NO_ID, "overflow" });
}

#endif
