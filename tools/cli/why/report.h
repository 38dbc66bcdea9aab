/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the answer, for people or as JSON. */
#ifndef CPUCLK_WHY_REPORT_H
#define CPUCLK_WHY_REPORT_H

#include <jansson.h>

#include "account.h"

struct why_report {
	const struct scene *scene;
	const struct account *accounts;
	struct answer answer;
	/* Sentences on the past, on settings that did not act, and on what could not be seen. */
	json_t *notes;
};

/* In notes.c. Adds to them, the most useful first. */
void why_add_notes(struct why_report *report);

void why_print_text(const struct why_report *report);
void why_print_json(const struct why_report *report);

#endif
