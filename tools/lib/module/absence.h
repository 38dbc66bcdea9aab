/* SPDX-License-Identifier: MIT */
/* Why the module's files are missing, as far as an ordinary user can tell, and what helps here. */
#ifndef CPUCLK_ABSENCE_H
#define CPUCLK_ABSENCE_H

#include <stdbool.h>

#include "system/method.h"

/* The fix wherever no counter works. */
#define WITHOUT_COUNTERS "'cpuclk measure' gives the clock without them"

#define NO_SOURCE "the module has no working clock counters; 'cpuclk info' says why"

struct absence {
	/*
	 * For programs: no_counters, hidden, loading, no_modules, not_built, unsupported,
	 * secure_boot, signature or not_loaded.
	 */
	const char *kind;
	const char *cause, *fix;
};

const struct absence *absence_diagnose(void);

/* Sets the text to the cause and the fix, and returns -ENODEV. */
int refuse_absent_module(struct refusal *refusal);

/* Whether there is a pair of counters that give a clock: APERF and MPERF, or the PMU's. */
bool processor_shows_counters(void);

#endif
