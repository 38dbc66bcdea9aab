/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the contenders of a comparison from what the user has typed. Wrong usage ends the program. */
#ifndef CPUCLK_COMMANDS_H
#define CPUCLK_COMMANDS_H

#include "compare.h"

/* The arguments of an option that is given several times. */
struct texts {
	const char **items;
	int count;
};

struct typed {
	struct texts lines[STEPS], names, outputs;
	const char *reference, *reference_name;
	const char *shell;	/* or NULL */
	/* Of --parameter-scan. */
	const char *scan_name, *scan_min, *scan_max, *scan_step;
	struct parameter {
		const char *name;
		struct texts values;
	} parameters[MAX_PARAMETERS];
	int parameter_count;
};

void texts_add(struct texts *texts, const char *text);

/* @list has commas between its values; "\," is a comma and "\\" a backslash. */
void typed_add_list(struct typed *typed, const char *name, const char *list);

/* Each command with each combination of the parameters' values. Nothing is ever freed. */
void contest_fill(struct contest *contest, struct typed *typed);

#endif
