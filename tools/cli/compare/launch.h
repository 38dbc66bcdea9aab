/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one step of a contender, with the input, output and environment that it should have. */
#ifndef CPUCLK_LAUNCH_H
#define CPUCLK_LAUNCH_H

#include "compare.h"
#include "run/run.h"

/* One run, or why it could not be counted. */
struct turn {
	bool refused;
	struct outcome outcome;
	struct refusal refusal;
};

/* Before the first launch. */
void launch_init(const struct contest *contest, const struct schedule *schedule, const struct plan *plan);

/* For the commands' HYPERFINE_ITERATION. The warm-ups have the rounds below 0. */
void launch_set_round(int round);

/* A step that the contender lacks succeeds at once. One that is not counted may leave a server running. */
void launch(const struct contender *c, enum run_step step, bool counted, struct turn *turn);

#endif
