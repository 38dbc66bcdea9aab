/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the diagnoses, for people or as JSON. */
#ifndef CPUCLK_WHY_REPORT_H
#define CPUCLK_WHY_REPORT_H

#include <jansson.h>

#include "diagnosis.h"

struct why_report {
	struct diagnosis *cpus;
	int count;
	/* METHOD_AUTO where nothing could measure. */
	enum method method;
	/* Sentences on the past, and on what could not be seen. */
	json_t *notes;
};

void why_print_text(const struct why_report *report);
void why_print_json(const struct why_report *report);

#endif
