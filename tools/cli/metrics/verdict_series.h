/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: what "why" finds in one watch, as series. */
#ifndef CPUCLK_VERDICT_SERIES_H
#define CPUCLK_VERDICT_SERIES_H

#include "why/account.h"

/* As a new string. A setting that was not read in this watch is taken out of the @accounts. */
char *verdict_series(const struct scene *scene, struct account *accounts);

#endif
