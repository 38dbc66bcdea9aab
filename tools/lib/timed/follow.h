/* SPDX-License-Identifier: MIT */
/* Follows the clock that another process meets, by short visits to the CPUs on which it runs. Not installed. */
#ifndef CPUCLK_FOLLOW_H
#define CPUCLK_FOLLOW_H

#include "system/process.h"
#include "timed.h"

/* The times are of CLOCK_MONOTONIC. */
struct follower {
	uint64_t start_ns, last_ns, next_ns;
	unsigned int visits;
	/* Of each visit's clock, weighted by the running time that it stands for; and of the weights. */
	double weighted_hz, weight;
};

void follower_begin(struct follower *follower);

/* Makes a visit if one is due. @known is an earlier measurement that gave a figure. */
void follower_poll(struct follower *follower, const struct process *process, const struct timed_clock *known);

/* The mean clock so far, or 0. */
static inline double follower_hz(const struct follower *follower)
{
	return follower->weight ? follower->weighted_hz / follower->weight : 0;
}

#endif
