/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of rated clocks, dips, limits and settings. */
#ifndef CPUCLK_HISTORY_TABLES_H
#define CPUCLK_HISTORY_TABLES_H

#include "text.h"

int cpuclk_write_clocks(struct cpuclk_text *text, void *unused);
int cpuclk_write_dips(struct cpuclk_text *text, void *unused);
int cpuclk_write_dips_with_limits(struct cpuclk_text *text, void *unused);
int cpuclk_write_limits(struct cpuclk_text *text, void *unused);
int cpuclk_write_settings(struct cpuclk_text *text, void *unused);

#endif
