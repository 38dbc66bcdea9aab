/* SPDX-License-Identifier: GPL-2.0-only */
/* "cpuclk compare --together". */
#ifndef CPUCLK_TOGETHER_H
#define CPUCLK_TOGETHER_H

#include "compare.h"
#include "run/run.h"

/* One run of a command, or why it could not be counted. */
struct turn {
	bool counted;
	struct outcome outcome;
	struct refusal refusal;
};

/* For cpuclk and all that it starts from now on. */
void stay_on_this_cpu(void);

/* Starts the commands in @order. Returns a turn for each, which lasts until the next call. */
struct turn *run_together(const struct contest *contest, const int *order, const struct plan *plan, const int *files);

#endif
