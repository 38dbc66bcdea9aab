/* SPDX-License-Identifier: GPL-2.0-only */
/* Says how good a count is. Every output of "run" and "compare" does so through these. */
#ifndef CPUCLK_QUALITY_H
#define CPUCLK_QUALITY_H

#include "common/text.h"
#include "lib/count.h"

/* For the line of the figure: " (estimated, incomplete)" or the like, or "". In a static buffer. */
const char *quality_text(struct count count);

/* Adds "method", "complete", "estimated" and "resolution_cycles" to @object, and returns that. */
json_t *quality_json(json_t *object, struct count count);

/* Says on stderr why work may be missing, if it may. @subject is such as "the counts". */
void quality_warn(const char *subject, struct count count);

/* A whole number, or null for NAN. */
json_t *json_count(double value);

#endif
