// SPDX-License-Identifier: GPL-2.0-only
/* top's view of CPUs or their groups: figures, a bar and histories, in as many columns as it takes. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "screen.h"
#include "terminal.h"

/* Widths: of " 3900 100.0~", of " 3900 3900 " and of the space between two columns of groups. */
#define FIGURES_WIDTH 12
#define RANGE_WIDTH 10
#define GUTTER 2
#define MIN_GRAPHS_WIDTH 9
#define TWO_HISTORIES_WIDTH 48

#define LEGEND "* old  ~ estimated  ? incomplete"

/* How each group is laid out. A part that does not fit has the width 0. */
struct geometry {
	int label, range, bar, clocks, shares, width;
	int lines, columns;
	/* The clock that fills a bar, or a cell of the history. */
	double top_hz;
};

/*
 * The clock that fills a bar: the highest that the CPUs shown advertise, or a higher one from the
 * history. Where none is advertised, MPERF's rate stands in for the base clock.
 */
static double scale_hz(const struct groups *groups, const struct marks *marks)
{
	const struct group all = { .members = groups->cpus, .count = groups->cpu_count };
	struct group_status status = marks_of(marks, &all);
	double hz = status.top_hz ?: status.base_hz ?: groups->mperf_hz ?: 1;

	for (int i = 0; groups->intervals && i < all.count; i++)
		for (int age = 0; age < HISTORY_LENGTH; age++)
			hz = fmax(hz, groups->history[all.members[i]->number][age].busy_hz);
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

/* The newest is on the right. The intervals in @slow stand out. */
static void draw_clocks(const struct groups *groups, const struct group *group,
			const struct geometry *at, uint64_t slow)
{
	if (at->clocks)
		addch(' ');
	for (int age = at->clocks; age--;) {
		struct rates rates = group_rates(groups, group, age);

		set_style(A_NORMAL, slow >> age & 1 ? COLOR_RED : COLOR_CYAN);
		draw_spark(rates.busy_hz / at->top_hz, rates.busy_hz > 0 && !rates.old_clock);
	}
}

static void draw_shares(const struct groups *groups, const struct group *group, int width)
{
	if (width)
		addch(' ');
	set_style(A_NORMAL, COLOR_MAGENTA);
	while (width--) {
		struct rates rates = group_rates(groups, group, width);

		draw_spark(rates.busy, rates.known);
	}
}

static void draw_group(const struct groups *groups, const struct group *group,
		       struct group_status status, const struct geometry *at)
{
	struct rates rates = group->rates;
	const struct cpu *first = group->members[0];

	set_style(A_BOLD, 0);
	printw("%*s", at->label, group->label);
	set_style(rates.known && !rates.old_clock ? A_NORMAL : A_DIM, 0);
	if (!rates.known) {
		bool waits = !groups->intervals || first->track.rates.notes;

		printw("  %.*s", MAX(at->width - at->label - 2, 0),
		       rates.notes & NOTE_RESET ? "reset" :
		       waits ? "..." : first->track.sample.state);
		return;
	}
	draw_clock(rates.busy_hz);
	addch(rates.old_clock ? '*' : ' ');
	for (int sign = -1; at->range && sign <= 1; sign += 2) {
		const struct cpu *extreme = group_extreme(group, sign);

		printw(extreme ? "%4.0f " : "   - ",
		       extreme ? fmin(extreme->track.rates.busy_hz / 1e6, 9999) : 0);
	}
	printw("%5.1f%c", fmin(rates.busy * 100, 999), mark_of_notes(rates.notes));
	draw_bar(&(struct bar){
		.solid = rates.busy * rates.busy_hz / at->top_hz,
		.busy = rates.busy,
		.slow = status.slow & 1,
		.tick = status.base_hz / at->top_hz,
		/* The start of the bar stays in sight. */
		.label = marks_text(status.marks, at->bar * 2 / 3),
	}, at->bar);
	set_style(A_NORMAL, 0);
	draw_clocks(groups, group, at, status.slow);
	draw_shares(groups, group, at->shares);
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

const char *view_cpus(struct screen *screen, const struct groups *groups, const struct marks *marks)
{
	struct geometry at = plan(screen, groups);

	if (getmaxx(stdscr) < at.label + FIGURES_WIDTH + at.range)
		return NULL;
	at.top_hz = scale_hz(groups, marks);
	screen_set_page(screen, groups->count, at.lines * at.columns);
	for (int i = 0; i < screen->page; i++) {
		const struct group *group = &groups->list[screen->first + i];
		int left = i / at.lines * (at.width + GUTTER);

		if (i % at.lines == 0) {
			move(HEADING_LINE, left);
			draw_heading(groups, &at);
		}
		move(FIRST_LINE + i % at.lines, left);
		draw_group(groups, group, marks_of(marks, group), &at);
	}
	return at.clocks && at.shares ? "g group  " LEGEND : "g group  h history  " LEGEND;
}
