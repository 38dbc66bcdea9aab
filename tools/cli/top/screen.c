// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/cli.h"
#include "screen.h"

enum { TITLE_LINE, TOTAL_LINE, NOTICE_LINE, HEADING_LINE, FIRST_LINE };

/* Widths: of " 3900 100.0~", of " 3900 3900 " and of the space between two columns of groups. */
#define FIGURES_WIDTH 12
#define RANGE_WIDTH 10
#define GUTTER 2
#define MIN_GRAPHS_WIDTH 9
#define TWO_HISTORIES_WIDTH 48

#define STEPS 8

struct glyphs {
	/* From nothing to a full cell: across, and upwards. */
	const char *bar[STEPS + 1], *spark[STEPS + 1], *empty;
};

static const struct glyphs blocks = {
	{ "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" },
	{ " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	"·",
}, ascii = {
	{ "", "|", "|", "|", "|", "#", "#", "#", "#" },
	{ " ", "_", ".", ",", "-", "=", "+", "*", "#" },
	".",
};

static const struct glyphs *glyphs;
static bool coloured;

/* How each group is laid out. A part that does not fit has the width 0. */
struct geometry {
	int label, range, bar, clocks, shares, width;
	int lines, columns;
	/* The clock that fills a cell of the history. */
	double top_hz;
};

void screen_close(void)
{
	endwin();
}

void screen_open(void)
{
	const char *no_colour = getenv("NO_COLOR");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; for a pipe or a file, use 'cpuclk stat'");
	/* Only the encoding: numbers look the same in every locale. */
	setlocale(LC_CTYPE, "");
	glyphs = strcmp(nl_langinfo(CODESET), "UTF-8") ? &ascii : &blocks;
	if (!newterm(NULL, stdout, stdin))
		die("this type of terminal is unknown here; set TERM, for example to xterm");
	before_dying = screen_close;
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

static void set_style(int attributes, int colour)
{
	attrset(attributes | (coloured ? COLOR_PAIR(colour) : 0));
}

/* Cut, and not wrapped, at the right edge. */
static void draw_line(int line, int attributes, int colour, const char *text)
{
	set_style(attributes, colour);
	mvprintw(line, 0, "%-*.*s", COLS, COLS, text);
}

static double highest_ever_hz(const struct groups *groups, const struct group *all)
{
	double hz = 1;

	for (int i = 0; groups->intervals && i < all->count; i++)
		for (int age = 0; age < HISTORY_LENGTH; age++)
			hz = fmax(hz, groups->history[all->members[i]->number][age].busy_hz);
	return hz;
}

/* As few columns as show every group, but never so many that the graphs do not fit. */
static struct geometry plan(const struct screen *screen, const struct groups *groups)
{
	struct geometry at = {
		.label = strlen(grouping_names[groups->grouping]),
		.range = groups->grouping == BY_CPU ? 0 : RANGE_WIDTH,
		.lines = MAX(LINES - FIRST_LINE - 1, 1),
	};
	int fixed, graphs;

	for (int i = 0; i < groups->count; i++)
		at.label = MAX(at.label, (int)strlen(groups->list[i].label));
	fixed = at.label + FIGURES_WIDTH + at.range;
	at.columns = MIN(howmany(groups->count, at.lines),
			 (COLS + GUTTER) / (fixed + MIN_GRAPHS_WIDTH + GUTTER));
	at.columns = MAX(at.columns, 1);
	at.lines = MAX(MIN(at.lines, howmany(groups->count, at.columns)), 1);
	at.width = (COLS + GUTTER) / at.columns - GUTTER;
	graphs = at.width - fixed;
	if (graphs >= TWO_HISTORIES_WIDTH) {
		at.clocks = MIN(graphs / 3 - 1, HISTORY_LENGTH);
		at.shares = at.clocks;
		at.bar = graphs - 2 * at.clocks - 2;
	} else if (graphs >= MIN_GRAPHS_WIDTH) {
		*(screen->busy_history ? &at.shares : &at.clocks) = graphs / 2;
		at.bar = graphs - graphs / 2 - 1;
	} else {
		at.bar = MAX(graphs, 0);
	}
	return at;
}

static int to_steps(double share, int cells)
{
	return lround(fmin(share, 1) * cells * STEPS);
}

static void draw_bar(double busy, int width)
{
	int colour = busy < 0.6 ? COLOR_GREEN : busy < 0.9 ? COLOR_YELLOW : COLOR_RED;

	for (int steps = to_steps(busy, width); width--; steps -= STEPS) {
		set_style(steps > 0 ? A_NORMAL : A_DIM, steps > 0 ? colour : 0);
		addstr(steps > 0 ? glyphs->bar[MIN(steps, STEPS)] : glyphs->empty);
	}
}

/* Of the clock, up to top_hz, or where that is 0 of the busy share. The newest is on the right. */
static void draw_history(const struct groups *groups, const struct group *group, int width,
			 double top_hz)
{
	if (width)
		addch(' ');
	set_style(A_NORMAL, top_hz ? COLOR_CYAN : COLOR_MAGENTA);
	while (width--) {
		struct rates rates = group_rates(groups, group, width);
		int steps = to_steps(top_hz ? rates.busy_hz / top_hz : rates.busy, 1);
		bool known = top_hz ? rates.busy_hz > 0 : rates.known;

		addstr(glyphs->spark[known ? MAX(steps, 1) : 0]);
	}
}

static void draw_clock(double hz)
{
	if (hz > 0 && hz < 1e11)
		printw("%5.0f", hz / 1e6);
	else
		addstr("    -");
}

static char mark_of(unsigned int notes)
{
	return notes & NOTE_ESTIMATED ? '~' : notes ? '?' : ' ';
}

static void draw_group(const struct groups *groups, const struct group *group,
		       const struct geometry *at)
{
	struct rates rates = group_rates(groups, group, 0);
	const struct cpu *first = group->members[0];

	set_style(A_BOLD, 0);
	printw("%*s", at->label, group->label);
	set_style(rates.known ? A_NORMAL : A_DIM, 0);
	if (!rates.known) {
		bool waits = !groups->intervals || first->track.rates.notes;

		printw("  %.*s", MAX(at->width - at->label - 2, 0),
		       rates.notes & NOTE_RESET ? "reset" :
		       waits ? "..." : first->track.sample.state);
		return;
	}
	draw_clock(rates.busy_hz);
	for (int sign = -1; at->range && sign <= 1; sign += 2) {
		const struct cpu *extreme = group_extreme(group, sign);

		draw_clock(extreme ? extreme->track.rates.busy_hz : 0);
	}
	printw(" %5.1f%c", fmin(rates.busy * 100, 999), mark_of(rates.notes));
	draw_bar(rates.busy, at->bar);
	draw_history(groups, group, at->clocks, at->top_hz);
	draw_history(groups, group, at->shares, 0);
}

static void draw_history_heading(const char *name, int width)
{
	char text[32];

	snprintf(text, sizeof(text), "%s%s", name, width >= 13 ? " history" : "");
	if (width)
		printw(" %*.*s", width, width, text);
}

static void draw_heading(const struct groups *groups, const struct geometry *at)
{
	set_style(A_REVERSE, 0);
	printw("%*s  MHz%s Busy%% %*s", at->label, grouping_names[groups->grouping],
	       at->range ? "  Low High" : "", at->bar, "");
	draw_history_heading("MHz", at->clocks);
	draw_history_heading("Busy%", at->shares);
}

static void draw_total(const struct groups *groups, const struct group *all)
{
	const struct cpu *low = group_extreme(all, -1), *high = group_extreme(all, 1);
	struct rates rates = group_rates(groups, all, 0);
	char text[160] = "Measuring...";

	if (groups->intervals && low)
		snprintf(text, sizeof(text),
			 "%.0f MHz  %.1f%% busy%c lowest %.0f MHz (CPU %d)  highest %.0f MHz (CPU %d)",
			 rates.busy_hz / 1e6, rates.busy * 100, mark_of(rates.notes),
			 low->track.rates.busy_hz / 1e6, low->number,
			 high->track.rates.busy_hz / 1e6, high->number);
	else if (groups->intervals)
		strcpy(text, "None of these CPUs has a clock to show");
	draw_line(TOTAL_LINE, A_BOLD, 0, text);
}

static void draw_keys(const struct screen *screen, const struct groups *groups,
		      const struct geometry *at)
{
	char text[160], *end = text;

	if (screen->page < groups->count)
		end += sprintf(end, "%d-%d of %d PgUp/PgDn  ", screen->first + 1,
			       screen->first + screen->page, groups->count);
	sprintf(end, "q quit  g group  %s~ estimated  ? incomplete",
		at->clocks && at->shares ? "" : "h history  ");
	draw_line(LINES - 1, A_DIM, 0, text);
}

void screen_draw(struct screen *screen, const struct groups *groups)
{
	const struct group all = { .members = groups->cpus, .count = groups->cpu_count };
	struct geometry at = plan(screen, groups);

	at.top_hz = highest_ever_hz(groups, &all);
	screen->page = MIN(at.lines * at.columns, groups->count);
	screen->first = MAX(MIN(screen->first, groups->count - screen->page), 0);
	erase();
	if (LINES < FIRST_LINE + 2 || COLS < at.label + FIGURES_WIDTH + at.range) {
		draw_line(0, A_NORMAL, 0, "Too small");
		refresh();
		return;
	}
	draw_line(TITLE_LINE, A_NORMAL, 0, screen->title);
	draw_total(groups, &all);
	if (*screen->notice)
		draw_line(NOTICE_LINE, A_BOLD, COLOR_YELLOW, screen->notice);
	for (int i = 0; i < screen->page; i++) {
		int left = i / at.lines * (at.width + GUTTER);

		if (i % at.lines == 0) {
			move(HEADING_LINE, left);
			draw_heading(groups, &at);
		}
		move(FIRST_LINE + i % at.lines, left);
		draw_group(groups, &groups->list[screen->first + i], &at);
	}
	draw_keys(screen, groups, &at);
	refresh();
}
