/* SPDX-License-Identifier: MIT */
/* Follows the clock that another process meets, by short visits to the CPUs on which it runs. Not installed. */
#ifndef CPUCLK_FOLLOW_H
#define CPUCLK_FOLLOW_H

#include "system/process.h"
#include "timed.h"

#define MAX_PROBES 25

/* The times are of CLOCK_MONOTONIC. */
struct follower {
	uint64_t start_ns, last_ns, next_ns;
	unsigned int visits;
	/* Of each visit's clock, weighted by the running time that it stands for; and of the weights. */
	double weighted_hz, weight;
	/* The caller sets @probes, to have interruptions measured meanwhile where that is in nobody's way. */
	bool probes;
	int probe_count;
	double interrupted[MAX_PROBES];
};

void follower_begin(struct follower *follower);

/* Makes a visit if one is due. @known is an earlier measurement that gave a figure. */
void follower_poll(struct follower *follower, const struct process *process, const struct timed_clock *known);

/* The share of CPU time that interruptions leave to a process. It first probes until it has enough. */
double follower_working_share(struct follower *follower, const struct timed_clock *known);

/* The mean clock so far, or 0. */
static inline double follower_hz(const struct follower *follower)
{
	return follower->weight ? follower->weighted_hz / follower->weight : 0;
}

#endif
