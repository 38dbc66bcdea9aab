// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "table.h"

void table_open(struct table *table, char *text, const char *const names[])
{
	bool found[TABLE_MAX_WANTED] = {};
	char *header = strsep(&text, "\n");

	*table = (struct table){ .rest = text };
	for (int place = 0; header; place++) {
		const char *name = strsep(&header, " ");

		for (int i = 0; names[i]; i++) {
			if (found[i] || strcmp(name, names[i]))
				continue;
			found[i] = true;
			table->wanted[table->count].place = place;
			table->wanted[table->count++].index = i;
		}
	}
	for (int i = 0; names[i] && !*table->fault; i++)
		if (!found[i])
			snprintf(table->fault, sizeof(table->fault), "has no column '%s'",
				 names[i]);
}

bool table_next(struct table *table, char *cells[])
{
	char *cell = table->rest, *end;
	int taken = 0;

	if (*table->fault || !cell || !*cell)
		return false;
	/* A row without its newline may end in the middle of a number. */
	end = strchr(cell, '\n');
	for (int place = 0; end && cell < end && taken < table->count; place++) {
		char *after = memchr(cell, ' ', end - cell) ?: end;

		*after = '\0';
		if (table->wanted[taken].place == place)
			cells[table->wanted[taken++].index] = cell;
		cell = after + 1;
	}
	if (taken < table->count) {
		strcpy(table->fault, "has a row that is cut short");
		return false;
	}
	table->rest = end + 1;
	return true;
}
