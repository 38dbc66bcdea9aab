// SPDX-License-Identifier: GPL-2.0-only
/* top's view of processes or cgroups: a line for each. */
#include <math.h>
#include <string.h>

#include "common/text.h"
#include "screen.h"
#include "terminal.h"

/* Of "4194304", and of all that stands between that and the name. */
#define PID_WIDTH	7
#define FIGURES_WIDTH	37
#define MIN_NAME_WIDTH	8

/* A name that is too long loses its start, since the end of a cgroup's path says the most. */
static void draw_name(const struct task_row *row, int width)
{
	const char *name = printable(row->name ?: "(a path that is too long)");
	int length = strlen(name);

	if (length > width)
		printw("...%s", name + length - width + 3);
	else
		addstr(name);
}

static void draw_task(const struct task *task, int pid_width)
{
	const struct rates *rates = &task->rates;
	double gcycles = task->row->aperf / 1e9;

	set_style(rates->avg_hz ? A_NORMAL : A_DIM, 0);
	if (pid_width && task->row->id != TASK_NO_ID)
		printw("%*u", pid_width, (unsigned int)task->row->id);
	else if (pid_width)
		printw("%*s", pid_width, "-");
	draw_clock(rates->busy_hz);
	if (rates->known)
		printw(" %8.1f%c%10.1f", fmin(rates->busy * 100, 999999), mark_of_notes(rates->notes),
		       fmin(rates->avg_hz / 1e6, 99999999));
	else
		printw(" %8s %10s", "-", "-");
	if (!task->row->known)
		printw(" %9s  ", "-");
	else if (gcycles < 999999999)
		printw(" %9.*f  ", gcycles < 999999 ? 2 : 0, gcycles);
	else
		printw(" %9.3e  ", gcycles);
	draw_name(task->row, COLS - pid_width - FIGURES_WIDTH);
}

const char *view_tasks(struct screen *screen, const struct tasks *tasks)
{
	int pid_width = tasks->kind == TASKS_PROCESSES ? PID_WIDTH : 0;
	char heading[80];

	if (getmaxx(stdscr) < pid_width + FIGURES_WIDTH + MIN_NAME_WIDTH)
		return NULL;
	screen_set_page(screen, tasks->table.count, LINES - FIRST_LINE - 1);
	sprintf(heading, "%*.*s  MHz    Busy%%  Mcycles/s   Gcycles  %s", pid_width, pid_width, "PID",
		pid_width ? "process" : "cgroup");
	draw_line(HEADING_LINE, A_REVERSE, 0, heading);
	for (int i = 0; i < screen->page; i++) {
		move(FIRST_LINE + i, 0);
		draw_task(&tasks->list[screen->first + i], pid_width);
	}
	return "~ estimated";
}
