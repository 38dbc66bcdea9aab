/* SPDX-License-Identifier: MIT */
/* Pure: splits a table of /proc/cpuclk in place, and finds its columns by name. */
#ifndef CPUCLK_TABLE_H
#define CPUCLK_TABLE_H

#include <stdbool.h>

#define TABLE_MAX_WANTED 16

struct table {
	char *rest;
	int count;
	/* Where in a row each wanted column is. */
	int places[TABLE_MAX_WANTED];
	/* Empty, or why the table cannot be read. */
	char fault[64];
};

/* The names end with NULL. A column whose name starts with "?" may be missing, and is then "-". */
void table_open(struct table *table, char *text, const char *const names[]);

/* Sets a cell for each name, in their order. False at the end and after a fault. */
bool table_next(struct table *table, char *cells[]);

/* Turns each \xNN of a name back into its byte, in place. \x00 stays as it is. */
char *table_unescape(char *text);

#endif
