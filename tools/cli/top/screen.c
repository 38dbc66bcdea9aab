// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>

#include "screen.h"
#include "terminal.h"

void screen_set_page(struct screen *screen, int rows, int room)
{
	screen->rows = rows;
	screen->page = MIN(room, rows);
	screen->first = MAX(MIN(screen->first, rows - screen->page), 0);
}

static void draw_title(const struct screen *screen, struct group_status all)
{
	char text[sizeof(screen->title) + 64], *end = stpcpy(text, screen->title);

	if (all.base_hz)
		end += sprintf(end, "  base %.0f", all.base_hz / 1e6);
	if (all.top_hz)
		sprintf(end, "  top %.0f", all.top_hz / 1e6);
	draw_line(TITLE_LINE, A_NORMAL, 0, text);
}

static void draw_total(const struct groups *groups, const struct group *all)
{
	const struct cpu *low = group_extreme(all, -1), *high = group_extreme(all, 1);
	struct rates rates = group_rates(groups, all, 0);
	char text[160] = "Measuring...";

	if (groups->intervals && low)
		snprintf(text, sizeof(text),
			 "%.0f MHz  %.1f%% busy%c lowest %.0f MHz (CPU %d)  highest %.0f MHz (CPU %d)",
			 rates.busy_hz / 1e6, rates.busy * 100, mark_of_notes(rates.notes),
			 low->track.rates.busy_hz / 1e6, low->number,
			 high->track.rates.busy_hz / 1e6, high->number);
	else if (groups->intervals)
		strcpy(text, rates.known ? "None of these CPUs ran for long enough to show a clock" :
		       "None of these CPUs has a clock to show");
	draw_line(TOTAL_LINE, A_BOLD, 0, text);
}

static void draw_keys(const struct screen *screen, const char *of_view)
{
	char text[256], *end = text;

	if (screen->page < screen->rows)
		end += sprintf(end, "%d-%d of %d PgUp/PgDn  ", screen->first + 1,
			       screen->first + screen->page, screen->rows);
	sprintf(end, "q quit  s sort: %s  r reverse%s  %s", sort_names[screen->order.key],
		screen->order.reversed ? "d" : "", of_view);
	draw_line(LINES - 1, A_DIM, 0, text);
}

void screen_draw(struct screen *screen, const struct groups *groups, const struct marks *marks,
		 const struct tasks *tasks)
{
	const struct group all = { .members = groups->cpus, .count = groups->cpu_count };
	const char *keys = NULL;

	erase();
	if (getmaxy(stdscr) >= FIRST_LINE + 2)
		keys = tasks ? view_tasks(screen, tasks) : view_cpus(screen, groups, marks);
	if (keys) {
		draw_title(screen, marks_of(marks, &all));
		draw_total(groups, &all);
		draw_line(NOTICE_LINE, A_BOLD, COLOR_YELLOW, screen->notice);
		draw_keys(screen, keys);
	} else {
		draw_line(0, A_NORMAL, 0, "Too small");
	}
	refresh();
}
