// SPDX-License-Identifier: GPL-2.0-only
/* Event names as people type them. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/system/scan.h"
#include "names.h"

/* Without the blanks around it, and at most MAX_NAME characters. */
static void fold(const char *name, char folded[MAX_NAME + 1])
{
	int length = 0;
	bool in_brackets = false;

	for (name += strspn(name, BLANKS); *name && length < MAX_NAME; name++) {
		in_brackets = *name == '[' || (in_brackets && *name != ']');
		folded[length++] = *name == '.' ? ':' :
				   *name == '-' && !in_brackets ? '_' : tolower((unsigned char)*name);
	}
	while (length && strchr(BLANKS, folded[length - 1]))
		length--;
	folded[length] = '\0';
}

bool name_matches(const char *pattern, const char *name)
{
	char folded[MAX_NAME + 1], anywhere[MAX_NAME + 3];

	fold(pattern, folded);
	snprintf(anywhere, sizeof(anywhere), "*%s*", folded);
	fold(name, folded);
	return !fnmatch(anywhere, folded, 0);
}

/* The edits that turn @typed into @name, or into its closest @part. A swap of neighbours is one. */
static int edits(const char *typed, const char *name, bool part)
{
	int rows[3][MAX_NAME + 1] = { 0 }, length = strlen(name), least, i;

	for (int j = 0; j <= length; j++)
		rows[0][j] = part ? 0 : j;
	for (i = 1; typed[i - 1]; i++) {
		int *row = rows[i % 3], *above = rows[(i - 1) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (int j = 1; j <= length; j++) {
			row[j] = MIN(above[j - 1] + (typed[i - 1] != name[j - 1]),
				     MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	least = rows[(i - 1) % 3][length];
	for (int j = 0; part && j < length; j++)
		least = MIN(least, rows[(i - 1) % 3][j]);
	return least;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	char typed[MAX_NAME + 1], real[MAX_NAME + 1];
	int distance, at;

	fold(nearest->typed, typed);
	fold(name, real);
	/* People leave out parts of long names, so the closest part decides, and then the whole. */
	distance = edits(typed, real, true) * (MAX_NAME + 1) + edits(typed, real, false);
	for (at = nearest->count; at && distance < nearest->best[at - 1].distance; at--)
		if (at < NEAREST_NAMES)
			nearest->best[at] = nearest->best[at - 1];
	if (at == NEAREST_NAMES)
		return;
	nearest->best[at].distance = distance;
	snprintf(nearest->best[at].name, sizeof(nearest->best[at].name), "%s", name);
	nearest->count = MIN(nearest->count + 1, NEAREST_NAMES);
}
