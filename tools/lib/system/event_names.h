/* SPDX-License-Identifier: MIT */
/* Event names in perf's own syntax, which needs no tables of a processor's events. */
#ifndef CPUCLK_EVENT_NAMES_H
#define CPUCLK_EVENT_NAMES_H

#include "counters.h"

#define MAX_NAME 255

/*
 * Cuts @list at commas and blanks, but not within "PMU/.../", and appends its names to the
 * *@count in @names. Returns NULL, or what is wrong with the list.
 */
const char *split_names(char *list, char **names, int *count, int most);

/* Of "cpu_atom/BODY/", returns the kind of core and sets @body. Else returns -1. */
int event_kind(const struct counters *counters, const char *name, char body[MAX_NAME + 1]);

/* Sets the type and config from terms such as "event=0x24,umask=0x3f". False for other text. */
bool event_from_terms(const struct core_kind *kind, const char *terms, struct perf_event_attr *attr);

/*
 * Defines a counter by a generic name such as "branch-misses", a raw code such as "r01c2", or
 * either or terms in "PMU/.../". False for any other name.
 */
bool event_define(struct counters *counters, int number, const char *name, bool with_kernel);

#endif
