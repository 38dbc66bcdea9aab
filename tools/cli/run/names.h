/* SPDX-License-Identifier: GPL-2.0-only */
/* Event names as people type them: patterns and near misses. Pure. */
#ifndef CPUCLK_NAMES_H
#define CPUCLK_NAMES_H

#include "lib/system/event_names.h"

#define NEAREST_NAMES 3

/* Whether a part of @name matches the shell pattern. Letter case, ":" or ".", "_" or "-" are alike. */
bool name_matches(const char *pattern, const char *name);

/* Start with all but "typed" zero, and offer each real name. The best come first. */
struct nearest {
	const char *typed;
	int count;
	struct {
		int distance;
		char name[MAX_NAME + 1];
	} best[NEAREST_NAMES];
};

void nearest_offer(struct nearest *nearest, const char *name);

#endif
