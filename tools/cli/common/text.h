/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes text of bytes that someone else chose, such as a process name. */
#ifndef CPUCLK_TEXT_H
#define CPUCLK_TEXT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/system/scan.h"

/* For json_dump*(): with it no escape code reaches a terminal, not even in UTF-8. */
#define JSON_SAFE JSON_ENSURE_ASCII

/* A new string of printable ASCII: every other byte, and the backslash, becomes \xNN. */
char *text_for_terminal(const char *bytes);
/* text_for_terminal() that needs no free(). Valid until the next call. */
const char *printable(const char *bytes);

/* Whether it is UTF-8, with no control character of either range. */
bool text_is_printable(const char *text);
/* The bytes if they are that, and else printable() of them. */
const char *text_if_printable(const char *bytes);

/* text_for_terminal() of a file's first line, or NULL with errno set. */
char *text_from_file(const char *path);

/* A JSON string: of the bytes where they are UTF-8, else of text_for_terminal(). */
json_t *text_for_json(const char *bytes);

/* A time of CLOCK_REALTIME as programs get it: in seconds, cut to the millisecond. */
static inline double epoch_seconds(uint64_t realtime_ns)
{
	return realtime_ns / 1000000 / 1e3;
}

/* "2026-01-31T12:00:00.123+0100", in local time. Valid until the next call. */
const char *text_of_time(uint64_t realtime_ns);

/* "0-3,8", which scan_cpus() reads; and for people "CPUs 0-3,8", cut short where it is long. Valid until the next call. */
const char *text_of_cpus(const struct cpu_list *cpus);
const char *name_of_cpus(const struct cpu_list *cpus);

/* Prints the label, and beside it the text, wrapped between column @indent and 80. */
void print_wrapped(const char *label, int indent, const char *text);

/* Prints the value on one line of standard output, and frees it. */
void print_json_line(json_t *value);

#endif
