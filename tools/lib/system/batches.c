// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "batches.h"
#include "statistics.h"

/* A spike is this much over the median, and over it by this many times the lower quartile's distance. */
#define SPIKE_SHARE	0.04
#define SPIKE_QUARTILES	8
/* A host can take a guest's CPU away once or twice, and the control need not meet that. */
#define UNREPEATED	3
#define LARGE_MEDIANS	1.2
#define SIGNIFICANT	3
/* Ticks and switches take no more of the time than this. */
#define INTERRUPTED_SHARE 0.05
#define RARE_MEDIANS	3
#define UNEVEN_SHARE	0.1
/* A control is quiet if it is this near to the fastest tenth. The quietest eighth of the batches always stays. */
#define QUIET_SHARE	0.015
#define MIN_TO_SKIP	128
/* Of a longer batch, the controls at its ends say little. */
#define SHORT_CONTROLS	8
#define SETTLED_SHARE	0.03
/* What no scatter shows: the error of a clock, and the effect of where the code and its data lie. */
#define COMMON_SHARE	0.01
#define COMMON_CYCLES	2
#define FLOOR_CYCLES	3
/* Much less of that is left between two functions that take turns. */
#define PAIR_SHARE	0.003
#define PAIR_CYCLES	0.3
/* With Student's t for so many, over the root of their number. */
#define PAIR_PARTS	7
#define PAIR_DEVIATIONS	0.925

static double *copy_of(struct batches batches, double *scratch)
{
	return memcpy(scratch, batches.cycles, batches.count * sizeof(*scratch));
}

struct spikes find_spikes(struct batches batches, double *scratch)
{
	size_t count = batches.count, usual = 0;
	struct spikes s = {};

	if (!count)
		return s;
	s.median = summarize(copy_of(batches, scratch), count).median;
	s.limit = s.median + MAX(SPIKE_SHARE * s.median, SPIKE_QUARTILES * (s.median - scratch[count / 4]));
	s.cap = MAX(scratch[count > UNREPEATED ? count - 1 - UNREPEATED : 0], s.limit);
	while (usual < count && scratch[usual] <= s.limit)
		s.total += scratch[usual++];
	s.usual_mean = s.total / usual;
	s.count = count - usual;
	for (size_t i = usual; i < count; i++) {
		double value = MIN(scratch[i], s.cap);

		s.total += value;
		s.excess += value - s.usual_mean;
		s.squares += (value - s.usual_mean) * (value - s.usual_mean);
		s.large += value > LARGE_MEDIANS * s.median ? value - s.usual_mean : 0;
		s.rare += value > RARE_MEDIANS * s.median ? value : 0;
		s.cut += scratch[i] - value;
	}
	return s;
}

static double share(double part, const struct spikes *spikes)
{
	return spikes->total > 0 ? part / spikes->total : 0;
}

bool is_uneven(const struct spikes *spikes, const struct spikes *control)
{
	return share(spikes->rare, spikes) - share(control->excess + control->cut, control) > UNEVEN_SHARE;
}

/* The share of its time that the function has more in its spikes than chance would have given it of the control's kind; or 0. */
static double own_share(const struct spikes *own, const struct spikes *control)
{
	double chance = share(square_root((control->squares + control->cut * control->cut) * (1 + share(control->total, own))), control);
	double surplus = share(own->excess, own) - share(control->excess, control);

	return surplus > SIGNIFICANT * chance ? surplus : 0;
}

/* A handful of interruptions can all meet the function by luck, and the control then shows nothing of their size. */
static bool are_too_few(const struct spikes *own, const struct spikes *control)
{
	return own_share(own, control) < INTERRUPTED_SHARE && own->excess < SIGNIFICANT * square_root(own->squares);
}

bool can_skip_batches(struct batches batches, const struct spikes *control, double *scratch)
{
	struct spikes own = find_spikes(batches, scratch);

	return batches.count >= MIN_TO_SKIP && control->count && !is_uneven(&own, control) && own.median < SHORT_CONTROLS * control->median;
}

double lower_quartile(struct batches batches, double *scratch)
{
	sort_ascending(copy_of(batches, scratch), batches.count);
	return scratch[batches.count / 4];
}

struct batches keep_quiet(struct batches batches, const double *controls, double *kept, double *scratch)
{
	size_t count = 0;
	double most;

	for (size_t i = 0; i < batches.count; i++)
		scratch[i] = MAX(controls[i], controls[i - !!i]);
	sort_ascending(scratch, batches.count);
	most = MAX(scratch[batches.count / 10] * (1 + QUIET_SHARE), scratch[batches.count / 8]);
	for (size_t i = 0; i < batches.count; i++)
		if (MAX(controls[i], controls[i - !!i]) <= most)
			kept[count++] = batches.cycles[i];
	return (struct batches){ kept, count };
}

/* Then dropping the spikes would lose expensive calls, or would not remove the interruptions of long batches. */
static bool keeps_spikes(const struct spikes *own, const struct spikes *control)
{
	return (own_share(own, control) && !are_too_few(own, control)) || 2 * own->median * control->count > control->total;
}

/* One call's cycles in a batch, without interruptions. Kept spikes lose the share that those have in the control. */
static double clean_value(const struct call_cost *cost, size_t batch, const struct spikes *control, bool keeps)
{
	double value = cost->batches.cycles[batch];

	if (keeps)
		value = MIN(value, cost->spikes.cap) * (1 - share(control->large, control));
	else if (value > cost->spikes.limit)
		value = cost->spikes.usual_mean;
	return (value - cost->overhead) / cost->calls;
}

static double clean_mean(const struct call_cost *cost, size_t start, size_t end, const struct spikes *control, bool keeps)
{
	double sum = 0;

	for (size_t batch = start; batch < end; batch++)
		sum += clean_value(cost, batch, control, keeps);
	return sum / (end - start);
}

/* The share of the time in spikes that were left out for being too few. */
static double undecided_share(const struct spikes *own, const struct spikes *control)
{
	return keeps_spikes(own, control) ? 0 : own_share(own, control);
}

/* A call's share of those, and of the few spikes that were cut, as far as the control had none like them. They may be its own. */
static double doubt_of(const struct call_cost *cost, const struct spikes *control)
{
	const struct spikes *own = &cost->spikes;

	return (undecided_share(own, control) * own->total + MAX(own->cut - UNREPEATED * control->cut, 0)) / cost->batches.count / cost->calls;
}

/* A function's start overlaps its call, so one that is shorter than that overlap takes as long as an empty one. */
static double floor_of(const struct call_cost *cost)
{
	return MAX(cost->empty - cost->overhead, 0) / cost->calls + FLOOR_CYCLES;
}

static struct interval interval_around(const struct call_cost *cost, double value, double drift)
{
	double margin = drift + MAX(COMMON_SHARE * value, COMMON_CYCLES), least = floor_of(cost);

	if (value < least)
		return (struct interval){ least, 0, MAX(least, value + drift) };
	return (struct interval){ value, MAX(value - margin, 0), value + margin };
}

void judge_cost(struct call_cost *cost, const struct spikes *control, double *scratch)
{
	const struct spikes *spikes = &cost->spikes;
	size_t count = cost->batches.count;
	double mean, scatter;
	bool keeps;

	cost->spikes = find_spikes(cost->batches, scratch);
	cost->median = interval_around(cost, (spikes->median - cost->overhead) / cost->calls,
				       drift_margin(copy_of(cost->batches, scratch), count, LEVEL_MEDIAN) / cost->calls);
	keeps = keeps_spikes(spikes, control);
	for (size_t batch = 0; batch < count; batch++)
		scratch[batch] = clean_value(cost, batch, control, keeps);
	mean = clean_mean(cost, 0, count, control, keeps);
	/* The share of interruptions that was taken off is itself known from only so many. */
	scatter = keeps ? SIGNIFICANT * share(square_root(control->squares), control) * mean : 0;
	cost->mean = interval_around(cost, mean, MAX(drift_margin(scratch, count, LEVEL_MEAN), scatter));
	cost->mean.high += doubt_of(cost, control);
	cost->below_floor = mean < floor_of(cost);
	cost->uneven = is_uneven(spikes, control);
	scatter = keeps ? square_root(spikes->squares) / count / cost->calls : 0;
	cost->unsettled = doubt_of(cost, control) + scatter > SETTLED_SHARE * cost->mean.value || undecided_share(spikes, control) > COMMON_SHARE;
}

static void widen(struct interval *interval, struct interval other)
{
	interval->low = MIN(interval->low, other.low);
	interval->high = MAX(interval->high, other.high);
}

void judge_again(struct call_cost *cost, struct batches some, const struct spikes *control, double *scratch)
{
	struct interval mean = cost->mean, median = cost->median;

	cost->batches = some;
	judge_cost(cost, control, scratch);
	widen(&cost->mean, mean);
	widen(&cost->median, median);
}

struct interval judge_ratio(const struct call_cost *a, const struct call_cost *b, const struct spikes *control)
{
	bool keeps = keeps_spikes(&a->spikes, control) || keeps_spikes(&b->spikes, control);
	size_t count = a->batches.count;
	double mean_a = MAX(clean_mean(a, 0, count, control, keeps), floor_of(a));
	double mean_b = MAX(clean_mean(b, 0, count, control, keeps), floor_of(b));
	double ratio = mean_b / mean_a, gaps[PAIR_PARTS], margin;

	for (size_t part = 0; part < PAIR_PARTS; part++) {
		size_t start = count * part / PAIR_PARTS, end = count * (part + 1) / PAIR_PARTS;

		gaps[part] = clean_mean(b, start, end, control, keeps) / mean_b - clean_mean(a, start, end, control, keeps) / mean_a;
	}
	margin = 1 + PAIR_DEVIATIONS * summarize(gaps, PAIR_PARTS).stddev + MAX(PAIR_SHARE, PAIR_CYCLES / MIN(mean_a, mean_b));
	return (struct interval){
		.value = ratio,
		.low = b->below_floor ? 0 : ratio / (margin + doubt_of(a, control) / mean_a),
		.high = a->below_floor ? INFINITY : ratio * (margin + doubt_of(b, control) / mean_b),
	};
}
