/* SPDX-License-Identifier: GPL-2.0-only */
/* An episode: a time in which some CPUs, or a cgroup under its quota, were slow. And its row in the file. */
#ifndef CPUCLK_EPISODE_H
#define CPUCLK_EPISODE_H

#include "store.h"
#include "why/account.h"
#include "workloads.h"

#define EPISODE_WORKLOADS 16

/* A weighted mean, to which an unknown adds nothing. Starts as zeroes. */
struct mean {
	double sum, weight;
};

static inline void mean_add(struct mean *mean, double value, double weight)
{
	mean->sum += isnan(value) || !(weight > 0) ? 0 : value * weight;
	mean->weight += isnan(value) || !(weight > 0) ? 0 : weight;
}

static inline double mean_of(struct mean mean)
{
	return mean.weight ? mean.sum / mean.weight : NAN;
}

/* How slow some time was, and why. Starts as zeroes. */
struct slowness {
	/* Summed over the CPUs. The means are weighted by it. */
	double cpu_seconds;
	struct mean mhz, expected_mhz, lost, busy;
	double min_mhz;		/* 0 where unknown */
	/* The CPU time that each reason took, or a token where it has no size. */
	double reasons[REASONS];
	/* Of the reason that took the most in any one part. */
	char evidence[200], advice[120];
	double evidence_share;
};

/* Starts as zeroes. */
struct episode {
	int64_t id, start_ms, end_ms, recorded_ms;
	/* How many episodes were merged into this one. */
	int64_t parts;
	struct cpu_list cpus;
	struct slowness slowness;
	struct workloads workloads;
};

void slowness_add(struct slowness *sum, const struct slowness *more);
/* Sets the reasons, the largest first, and returns how many there are. */
int slowness_reasons(const struct slowness *slowness, enum reason reasons[REASONS]);
json_t *slowness_reasons_json(const struct slowness *slowness);

void episode_merge(struct episode *episode, const struct episode *more);

void episode_write(const struct episode *episode);
/* From a row of "SELECT * FROM episodes". It clears the episode's old workloads. */
void episode_read(struct episode *episode, sqlite3_stmt *row);

#endif
