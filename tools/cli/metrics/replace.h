/* SPDX-License-Identifier: GPL-2.0-only */
/* Replaces a file whole or not at all. */
#ifndef CPUCLK_REPLACE_H
#define CPUCLK_REPLACE_H

#include "common/cli.h"

/*
 * Returns 0, or refuse(), with -EINVAL where something other than a plain file is in the way.
 * No temporary file stays, whatever signal comes. The mode is 0644 less the umask.
 */
int replace_file(const char *path, const struct memory_file *contents, struct refusal *refusal);

/* What the file holds, as a new string. NULL unless it is a plain file of this user's. */
char *replace_read_own(const char *path);

#endif
