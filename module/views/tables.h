/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of the files in /proc/cpuclk; docs/ABI/procfs-cpuclk describes it. */
#ifndef CPUCLK_TABLES_H
#define CPUCLK_TABLES_H

#include "text.h"

struct cpuclk_table {
	const char *name;
	bool (*may_open)(void);		/* NULL: anyone */
	/* Writes one snapshot, and is called again with more room if that did not fit. */
	int (*write)(struct cpuclk_text *text, void *state);
	size_t (*room)(void);		/* NULL: a page, to begin with */
};

/* Ends with an entry that has no name. */
extern const struct cpuclk_table cpuclk_tables[];

#endif
