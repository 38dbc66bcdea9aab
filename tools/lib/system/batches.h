/* SPDX-License-Identifier: MIT */
/*
 * What the batches of a benchmark say of one call. A batch that took much longer than most, a
 * spike, holds an expensive call or an interruption. Control batches of even work tell which:
 * their spikes can only be interruptions. Pure. Not installed.
 */
#ifndef CPUCLK_BATCHES_H
#define CPUCLK_BATCHES_H

#include <stdbool.h>
#include <stddef.h>

/* The cycles of each batch, in the order of time. */
struct batches {
	double *cycles;
	size_t count;
};

struct spikes {
	/* Values over @limit are spikes. The few over @cap have not come often enough to be believed. */
	double median, limit, cap, usual_mean;
	size_t count;
	/* With each value cut to @cap: the sum, what the spikes add to it, and the sum of the squares of that. */
	double total, excess, squares;
	/* The part of @excess that is too large for a busy sibling thread to have caused. */
	double large;
	/* The part of @total in values of several times the median, and what the cutting has removed. */
	double rare, cut;
};

struct interval {
	double value, low, high;
};

/* One function's batches. The caller sets the first four, in cycles for a whole batch. */
struct call_cost {
	struct batches batches;
	double calls;
	/* What a batch takes apart from the function, and what it takes with an empty one. */
	double overhead, empty;

	struct spikes spikes;
	struct interval median, mean;	/* for one call */
	bool below_floor, uneven;
	/* The mean rests on so few expensive calls that more time would help. */
	bool unsettled;
};

/* @scratch has room for as many values as the longest series has, here and below. */
struct spikes find_spikes(struct batches batches, double *scratch);

/* Whether rare values carry much of the total, beyond what interruptions explain. */
bool is_uneven(const struct spikes *spikes, const struct spikes *control);

/*
 * A busy sibling thread slows any code, and the control shows when. Copies to @kept the batches between
 * two of its fastest; @controls has the one that followed each. It is for functions that can_skip_batches().
 */
struct batches keep_quiet(struct batches batches, const double *controls, double *kept, double *scratch);
bool can_skip_batches(struct batches batches, const struct spikes *control, double *scratch);

double lower_quartile(struct batches batches, double *scratch);

void judge_cost(struct call_cost *cost, const struct spikes *control, double *scratch);

/* After that, by @some of its batches. The intervals stay as wide as all of them showed, since those tell of the drift. */
void judge_again(struct call_cost *cost, struct batches some, const struct spikes *control, double *scratch);

/* Of the mean of @b over that of @a, which have been judged, and whose batches took turns. */
struct interval judge_ratio(const struct call_cost *a, const struct call_cost *b, const struct spikes *control);

#endif
