/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a subcommand that may run a command puts its own results. */
#ifndef CPUCLK_OUTPUT_H
#define CPUCLK_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/*
 * If stdin, stdout or stderr is closed, the next file that is opened would take its place.
 * /dev/null takes it instead, and is closed again at the exec, so the command sees no change.
 */
void reserve_standard_fds(void);

/* "-" is standard output. What the file holds is kept, and the program ends if it cannot write. */
FILE *output_open(const char *path);

/* Empties it, unless it is standard output or error by another name. False with errno set. */
bool output_empty(FILE *file, const char *path);

/*
 * Replaces what it holds by what @print writes, in the same cases. Where that fails, the old
 * contents stay if a new file could be made beside it. False with errno set.
 */
bool output_replace(FILE *file, const char *path, void (*print)(const void *data, FILE *file), const void *data);

#endif
