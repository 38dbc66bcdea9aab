/* SPDX-License-Identifier: GPL-2.0-only */
/* What top's views draw with: the terminal, styles, bars and lines of text. */
#ifndef CPUCLK_TERMINAL_H
#define CPUCLK_TERMINAL_H

#include <curses.h>

/* Dies where there is no terminal to draw on. Any later death gives the terminal back. */
void terminal_open(void);
void terminal_close(void);

/* Colour 0 is the terminal's own. */
void set_style(int attributes, int colour);

/* Cut, and not wrapped, at the right edge. */
void draw_line(int line, int attributes, int colour, const char *text);

/* Five cells: the clock in MHz, or "-". */
void draw_clock(double hz);

/* Shares of a bar's width, from 0 to 1. */
struct bar {
	/* It is solid this far, shaded on to @busy, and empty after that. */
	double solid, busy;
	/* A tick stands here, unless the solid part covers it; 0 for none. */
	double tick;
	/* Then it is red. */
	bool slow;
	/* Written over its right end. */
	const char *label;
};

void draw_bar(const struct bar *bar, int width);

/* One cell of a history. Even a share of 0 shows, unless it is not @known. */
void draw_spark(double share, bool known);

#endif
