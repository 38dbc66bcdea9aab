// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

void table_open(struct table *table, char *text, const char *const names[])
{
	char *header = strsep(&text, "\n");

	*table = (struct table){ .rest = text };
	while (names[table->count])
		table->places[table->count++] = -1;
	for (int place = 0; header; place++) {
		const char *name = strsep(&header, " ");

		for (int i = 0; names[i]; i++)
			if (table->places[i] < 0 && !strcmp(name, names[i] + (*names[i] == '?')))
				table->places[i] = place;
	}
	for (int i = 0; names[i] && !*table->fault; i++)
		if (table->places[i] < 0 && *names[i] != '?')
			snprintf(table->fault, sizeof(table->fault), "has no column '%s'",
				 names[i]);
}

bool table_next(struct table *table, char *cells[])
{
	int taken = 0;
	char *row;

	if (*table->fault || !table->rest || !*table->rest)
		return false;
	row = strsep(&table->rest, "\n");
	for (int i = 0; i < table->count; i++) {
		cells[i] = "-";
		taken += table->places[i] < 0;
	}
	for (int place = 0; row; place++) {
		char *cell = strsep(&row, " ");

		for (int i = 0; i < table->count; i++) {
			if (table->places[i] == place) {
				cells[i] = cell;
				taken++;
			}
		}
	}
	/* A row without its newline may end in the middle of a number. */
	if (taken < table->count || !table->rest)
		strcpy(table->fault, "has a row that is cut short");
	return !*table->fault;
}

char *table_unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		int byte = 0;

		if (!strncmp(from, "\\x", 2) && isxdigit((unsigned char)from[2]) &&
		    isxdigit((unsigned char)from[3]))
			byte = strtol((char []){ from[2], from[3], '\0' }, NULL, 16);
		*to = byte ? byte : *from;
		from += byte ? 4 : 1;
	}
	*to = '\0';
	return text;
}
