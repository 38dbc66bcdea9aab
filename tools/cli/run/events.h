/* SPDX-License-Identifier: GPL-2.0-only */
/* This processor's hardware events by name, from libpfm4. */
#ifndef CPUCLK_EVENTS_H
#define CPUCLK_EVENTS_H

#include "lib/system/counters.h"

struct processor {
	const char *name;	/* NULL if libpfm4 does not know it */
	int general_counters, fixed_counters;
};

typedef void event_visitor(const char *name, const char *description, void *context);

/* Ends the program if the kernel has no hardware counters. */
void events_init(void);
struct processor events_processor(void);

/* Perf's generic names, less those that the kernel says it lacks, and then the processor's own. */
void events_each(event_visitor *visit, void *context);

/* For completion: those names, one to a line. */
void events_print_names(void);

/* "; the nearest are A, B, C", in a static buffer. */
const char *events_nearest(const char *typed);

/* Defines a counter. A name that is no hardware event ends the program, with status 2. */
void events_define(struct counters *counters, int number, const char *name, bool with_kernel);

#endif
