/* SPDX-License-Identifier: GPL-2.0-only */
/* What cpuclk info and cpuclk tsc report, gathered and explained. */
#ifndef CPUCLK_FACTS_H
#define CPUCLK_FACTS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* One way to a rate or to the counters, and what became of it. */
struct rule {
	char subject[16], name[32], verdict[16], reason[160];
	/* Each is 0 where it is not known. @tsc_hz is the TSC's rate, to compare @hz with. */
	uint64_t hz, tsc_hz;
};

struct facts {
	/* An object, whose keys cpuclk.1 lists. Every string in it is safe to print. */
	json_t *values;
	struct rule *rules;
	int count;
};

/* Adds the module's settings and rules. False where it is not loaded. */
bool facts_read_module(struct facts *facts);

/* @hz may be 0, and @reason NULL. */
void facts_add_rule(struct facts *facts, const char *subject, const char *name,
		    const char *verdict, uint64_t hz, const char *reason);

/* Adds the keys "current_clocksource" and "warnings", which follow from the others. */
void facts_add_kernel(json_t *values);

/* How a rule arrives at the TSC's rate, or NULL. */
const char *facts_explain(const struct rule *rule);

/* The module writes 0 for a rate that it does not know, which becomes null. */
json_t *facts_rate(uint64_t hz);

/* As JSON, with the key "method" unless that is NULL; or as text. */
void facts_print(const struct facts *facts, bool as_json, const char *method);

#endif
