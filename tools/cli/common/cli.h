/* SPDX-License-Identifier: GPL-2.0-only */
/* What every subcommand of cpuclk shares. */
#ifndef CPUCLK_CLI_H
#define CPUCLK_CLI_H

#include <getopt.h>
#include <stddef.h>

#include "options.h"

#define EXIT_USAGE 2

/* Each is in its cmd_NAME.c. */
extern const struct command stat_command, top_command, info_command, resets_command,
	metrics_command, run_command, events_command, tsc_command, measure_command,
	why_command, dips_command, compare_command,
	turbostat_command;

/* As errx(1, ...), but first calls before_dying, with which top gives the terminal back. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern void (*before_dying)(void);

/*
 * As getopt_long(), but ends the program with status 2 on a bad option. With
 * next_option_long_only(), as in turbostat, a long option may have a single dash.
 */
int next_option(const char *command, int argc, char **argv, const char *letters,
		const struct option *options);
int next_option_long_only(const char *command, int argc, char **argv, const char *letters,
			  const struct option *options);

/* For an option that getopt has refused, and for words left over after the options. */
_Noreturn void refuse_option(const char *command);
void refuse_operands(const char *command, int argc, char **argv);

/* Dies where the output is lost, so that a full disk is not a success. */
void flush_output(void);

/*
 * For --follow: waits until it is time to look again. False once the output's reader has gone, as
 * after "| grep -m1": the next line, and with it SIGPIPE, might never come.
 */
bool keep_following(void);

/* reallocarray(), which dies where there is no memory. */
void *resize_array(void *array, size_t count, size_t size);

#endif
