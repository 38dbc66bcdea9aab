/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of the files in /proc/cpuclk; docs/ABI/procfs-cpuclk describes it. */
#ifndef CPUCLK_TABLES_H
#define CPUCLK_TABLES_H

#include <linux/types.h>

struct cpuclk_table {
	const char *name;
	bool (*may_open)(void);		/* NULL: anyone */
	size_t (*room)(void);
	/* Writes one snapshot into @room() bytes at @text, and returns its length. */
	size_t (*write)(char *text, size_t room);
};

/* Ends with an entry that has no name. */
extern const struct cpuclk_table cpuclk_tables[];

#endif
