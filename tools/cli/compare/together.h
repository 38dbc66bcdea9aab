/* SPDX-License-Identifier: GPL-2.0-only */
/* "cpuclk compare --together". */
#ifndef CPUCLK_TOGETHER_H
#define CPUCLK_TOGETHER_H

#include "launch.h"

/* For cpuclk and all that it starts from now on. */
void stay_on_this_cpu(void);

/* Starts the commands in @order. Returns a turn for each, which lasts until the next call. */
struct turn *run_together(const struct contest *contest, const int *order);

#endif
