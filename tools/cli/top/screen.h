/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws top's screen with ncurses. */
#ifndef CPUCLK_SCREEN_H
#define CPUCLK_SCREEN_H

#include "groups.h"

struct screen {
	char title[96], notice[192];
	/* The first group shown; drawing keeps it in range. */
	int first;
	/* Set by drawing: how many groups fit. */
	int page;
	/* Where only one history fits, it is that of the busy share and not of the clock. */
	bool busy_history;
};

/* Dies where there is no terminal to draw on. Any later death gives the terminal back. */
void screen_open(void);
void screen_close(void);

void screen_draw(struct screen *screen, const struct groups *groups);

#endif
