/* SPDX-License-Identifier: GPL-2.0-only */
/* What every subcommand of cpuclk shares. */
#ifndef CPUCLK_CLI_H
#define CPUCLK_CLI_H

#include <stddef.h>
#include <stdio.h>

#include "options.h"

#define EXIT_USAGE	2
/* For a check that has found a loss of speed, and for one that cannot tell. */
#define EXIT_SLOW	3
#define EXIT_UNKNOWN	4

/* As errx(1, ...), but first calls before_dying, with which top gives the terminal back. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern void (*before_dying)(void);

/* Dies where the output is lost, so that a full disk is not a success. */
void flush_output(void);

/*
 * For --follow: waits until it is time to look again. False once the output's reader has gone, as
 * after "| grep -m1": the next line, and with it SIGPIPE, might never come.
 */
bool keep_following(void);

/* The bare command where no counter can be watched. It is in cmd_measure.c. */
int measure_overview(void);

/* asprintf(), which dies where there is no memory. */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* open_memstream() and fclose(), which die where there is no memory. The second returns the new string. */
struct memory_file {
	FILE *out;
	char *text;
	size_t size;
};

FILE *memory_open(struct memory_file *file);
char *memory_close(struct memory_file *file);

/* reallocarray(), which dies where there is no memory. */
void *resize_array(void *array, size_t count, size_t size);

#endif
