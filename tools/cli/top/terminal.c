// SPDX-License-Identifier: GPL-2.0-only
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/cli.h"
#include "terminal.h"

#define STEPS 8

struct glyphs {
	/* From nothing to a full cell: across, and upwards. */
	const char *bar[STEPS + 1], *spark[STEPS + 1], *empty, *shade, *tick;
};

static const struct glyphs blocks = {
	{ "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" },
	{ " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	"·", "░", "│",
}, ascii = {
	{ "", "|", "|", "|", "|", "#", "#", "#", "#" },
	{ " ", "_", ".", ",", "-", "=", "+", "*", "#" },
	".", "-", ":",
};

static const struct glyphs *glyphs;
static bool coloured;

void terminal_close(void)
{
	endwin();
}

void terminal_open(void)
{
	const char *no_colour = getenv("NO_COLOR");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; for a pipe or a file, use 'cpuclk stat'");
	/* Only the encoding: numbers look the same in every locale. */
	setlocale(LC_CTYPE, "");
	glyphs = strcmp(nl_langinfo(CODESET), "UTF-8") ? &ascii : &blocks;
	if (!newterm(NULL, stdout, stdin))
		die("this type of terminal is unknown here; set TERM, for example to xterm");
	before_dying = terminal_close;
	if (!tigetstr("cup"))
		die("this terminal cannot move its cursor; set TERM, or use 'cpuclk stat'");
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK;
	if (coloured) {
		int background = use_default_colors() == OK ? -1 : COLOR_BLACK;

		for (int colour = COLOR_RED; colour <= COLOR_CYAN; colour++)
			init_pair(colour, colour, background);
	}
}

void set_style(int attributes, int colour)
{
	attrset(attributes | (coloured ? COLOR_PAIR(colour) : 0));
}

void draw_line(int line, int attributes, int colour, const char *text)
{
	set_style(attributes, colour);
	mvprintw(line, 0, "%-*.*s", COLS, COLS, text);
}

void draw_clock(double hz)
{
	if (hz > 0 && hz < 1e11)
		printw("%5.0f", hz / 1e6);
	else
		addstr("    -");
}

static int to_steps(double share, int cells)
{
	return lround(fmin(share, 1) * cells * STEPS);
}

void draw_bar(const struct bar *bar, int width)
{
	int colour = bar->slow ? COLOR_RED : COLOR_GREEN;
	int solid = to_steps(bar->solid, width), busy = to_steps(bar->busy, width);
	int tick = bar->tick ? (int)(fmin(bar->tick, 1) * width) : -1;
	int label = MIN((int)strlen(bar->label), width);

	for (int cell = 0; cell < width - label; cell++, solid -= STEPS, busy -= STEPS) {
		bool shaded = busy >= STEPS / 2;

		set_style(solid > 0 ? A_NORMAL : A_DIM, solid > 0 || shaded ? colour : 0);
		addstr(solid > 0 ? glyphs->bar[MIN(solid, STEPS)] : cell == tick ? glyphs->tick :
		       shaded ? glyphs->shade : glyphs->empty);
	}
	set_style(A_BOLD | A_REVERSE, COLOR_RED);
	addnstr(bar->label, label);
}

void draw_spark(double share, bool known)
{
	addstr(glyphs->spark[known ? MAX(to_steps(share, 1), 1) : 0]);
}
