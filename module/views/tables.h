/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of the files in /proc/cpuclk; docs/ABI/procfs-cpuclk describes it. */
#ifndef CPUCLK_TABLES_H
#define CPUCLK_TABLES_H

#include "text.h"

/* For a table of which each open file has something of its own. */
struct cpuclk_table_state {
	void *(*open)(void);		/* or an ERR_PTR() */
	void (*close)(void *state);
	long (*ioctl)(void *state, unsigned int command, void __user *argument);
};

struct cpuclk_table {
	const char *name;
	bool (*may_open)(void);		/* NULL: anyone */
	/* Writes one snapshot, and is called again with more room if that did not fit. */
	int (*write)(struct cpuclk_text *text, void *state);
	size_t (*room)(void);		/* NULL: a page, to begin with */
	const struct cpuclk_table_state *state;
	/* Optional: what a read of no bytes does, in place of @write. */
	int (*refresh)(void);
	/* Optional: in place of @write, where the opener was privileged. */
	int (*write_privileged)(struct cpuclk_text *text, void *state);
};

/* Ends with an entry that has no name. */
extern const struct cpuclk_table cpuclk_tables[];

#endif
