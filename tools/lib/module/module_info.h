/* SPDX-License-Identifier: MIT */
/* What the module says of itself: its source, its rates, its parameters and what it has tried. */
#ifndef CPUCLK_MODULE_INFO_H
#define CPUCLK_MODULE_INFO_H

#include <stdint.h>

#include "system/method.h"

/* One of the module's files, under its name. */
struct module_setting {
	const char *name;
	enum { SETTING_UNKNOWN, SETTING_NUMBER, SETTING_SWITCH, SETTING_WORD } kind;
	uint64_t number;
	const char *word;
};

/* A row of /proc/cpuclk/probe. @hz is 0 and @reason NULL where there is none. */
struct probe_row {
	const char *subject, *rule, *verdict, *reason;
	uint64_t hz;
};

/*
 * Each calls back for one after the other, with strings that last only for that call. Both return
 * 0, or a negative errno value: -ENODEV where the module is missing.
 */
int module_settings_read(void (*take)(const struct module_setting *setting, void *context),
			 void *context, struct refusal *refusal);
int module_probe_read(void (*take)(const struct probe_row *row, void *context), void *context,
		      struct refusal *refusal);

#endif
