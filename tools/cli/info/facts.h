/* SPDX-License-Identifier: GPL-2.0-only */
/* What cpuclk info reports, gathered and explained as one JSON object. */
#ifndef CPUCLK_FACTS_H
#define CPUCLK_FACTS_H

#include <jansson.h>
#include <stdint.h>

/* cpuclk.1 lists the keys. Every string in it is safe to print. */
json_t *facts_gather(void);

/* An entry for the list "rules". @hz may be 0, and @reason NULL. */
json_t *facts_rule(const char *subject, const char *rule, const char *verdict, uint64_t hz,
		   const char *reason, uint64_t tsc_hz);

/* Adds the keys "current_clocksource" and "warnings", which follow from the others. */
void facts_add_kernel(json_t *facts);

/* "" where the key has no string. */
const char *facts_string(const json_t *object, const char *key);

/* Leaves out what cpuclk tsc does not gather: MPERF and the source. */
void facts_print(const json_t *facts);

#endif
