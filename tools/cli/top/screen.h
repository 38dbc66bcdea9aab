/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws top's screen: three lines on the machine, a view, and a line of keys. */
#ifndef CPUCLK_SCREEN_H
#define CPUCLK_SCREEN_H

#include "groups.h"
#include "marks.h"
#include "tasks.h"

enum { TITLE_LINE, TOTAL_LINE, NOTICE_LINE, HEADING_LINE, FIRST_LINE };

struct screen {
	char title[96], notice[192];
	struct order order;
	/* The first row shown; drawing keeps it in range. */
	int first;
	/* Set by drawing: how many rows fit, and how many there are. */
	int page, rows;
	/* Where only one history fits, it is that of the busy share and not of the clock. */
	bool busy_history;
};

/* With @tasks it shows those, and else the groups. */
void screen_draw(struct screen *screen, const struct groups *groups, const struct marks *marks,
		 const struct tasks *tasks);

/* The views. Each returns its part of the line of keys, or NULL where it does not fit. */
const char *view_cpus(struct screen *screen, const struct groups *groups, const struct marks *marks);
const char *view_tasks(struct screen *screen, const struct tasks *tasks);

/* For the views: of @rows, @room fit. */
void screen_set_page(struct screen *screen, int rows, int room);

/* What follows a busy share. */
static inline char mark_of_notes(unsigned int notes)
{
	return notes & NOTE_ESTIMATED ? '~' : notes ? '?' : ' ';
}

#endif
