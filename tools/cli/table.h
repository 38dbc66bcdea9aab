/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: splits a table of /proc/cpuclk in place, and finds its columns by name. */
#ifndef CPUCLK_TABLE_H
#define CPUCLK_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#define TABLE_MAX_WANTED 16
#define TABLE_NO_NUMBER UINT64_MAX

struct table {
	char *rest;
	int count;
	/* The wanted columns in the table's order: place in a row, and index among the names. */
	struct {
		int place, index;
	} wanted[TABLE_MAX_WANTED];
	/* For each cell of the row: its value, or TABLE_NO_NUMBER unless it is 1 to 19 digits. */
	uint64_t numbers[TABLE_MAX_WANTED];
	/* Empty, or why the table cannot be read. */
	char fault[64];
};

/* The names end with NULL. */
void table_open(struct table *table, char *text, const char *const names[]);

/* Sets a cell for each name, in their order. False at the end and after a fault. */
bool table_next(struct table *table, char *cells[]);

#endif
