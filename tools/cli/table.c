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
	int taken = 0, count = table->count;

	if (*table->fault || !cell || !*cell)
		return false;
	/* A row without its newline may end in the middle of a number. */
	end = strchr(cell, '\n');
	for (int place = 0; end && cell < end && taken < count; place++) {
		char *after = cell;
		uint64_t number = 0, digit;

		/* Finding the ends of the cells and reading them in one pass halves the cost. */
		for (; (digit = *after - (uint64_t)'0') < 10; after++)
			number = number * 10 + digit;
		if (after == cell || after - cell > 19 || (*after != ' ' && after != end)) {
			number = TABLE_NO_NUMBER;
			while (*after != ' ' && after != end)
				after++;
		}
		*after = '\0';
		if (table->wanted[taken].place == place) {
			int index = table->wanted[taken++].index;

			cells[index] = cell;
			table->numbers[index] = number;
		}
		cell = after + 1;
	}
	if (taken < count) {
		strcpy(table->fault, "has a row that is cut short");
		return false;
	}
	table->rest = end + 1;
	return true;
}
