// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two runs of one round are close in time, so whatever drifts on the machine touches both alike.
 * Each round therefore gives a ratio of its own. The result is their centre by Hodges and Lehmann:
 * the median of the means of all pairs of them. Like a plain median it shrugs off outliers, and it
 * needs a third fewer rounds. Blocks have no such ratios, so their interval comes from the drift that each shows.
 */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/cli.h"
#include "compare.h"
#include "rules/expected.h"

/*
 * An interval is sometimes narrow by luck, and stopping just then would raise false alarms. So the
 * goal must be met in this many looks in a row, with an eighth more rounds in each.
 */
#define GOOD_LOOKS	4
#define LOOK_GROWTH	8
#define BISECTIONS	24
#define MOSTLY		0.5
/* What one run alone shows must be well above its noise. */
#define CLEARLY_MORE	1.3

/*
 * A run leaves the caches warm or cold for the next. In any fixed pattern, some command would
 * follow a certain other one more often than the rest do.
 */
void draw_order(int *order, int count)
{
	for (int i = 0; i < count; i++) {
		int other = lrand48() % (i + 1);

		order[i] = other < i ? order[other] : i;
		order[other] = i;
	}
}

/* The mean of a pair, a value with itself included, that has so many below it. @logs are sorted. */
static double mean_of_rank(const double *logs, int count, double rank)
{
	double low = logs[0], high = logs[count - 1];

	for (int step = 0; step < BISECTIONS; step++) {
		double middle = (low + high) / 2, up_to_middle = 0;

		for (int first = 0, last = count - 1; first <= last; first++) {
			while (last >= first && logs[first] + logs[last] > 2 * middle)
				last--;
			up_to_middle += last - first + 1;
		}
		*(up_to_middle > rank ? &high : &low) = middle;
	}
	return high;
}

/* The interval is that of Wilcoxon's signed ranks, for the logarithms. @ratios are sorted, and are overwritten. */
static void find_centre(double *ratios, struct summary *summary)
{
	double count = summary->count, pairs = count * (count + 1) / 2, middle = summary->median;
	double outside = fmax(floor(pairs / 2 - 1.96 * sqrt(pairs * (2 * count + 1) / 12) - 0.5), 0);

	for (int i = 0; i < count; i++)
		ratios[i] = log(ratios[i] / middle);
	summary->low = middle * exp(mean_of_rank(ratios, count, outside));
	summary->high = middle * exp(mean_of_rank(ratios, count, pairs - 1 - outside));
	summary->median = middle * exp((mean_of_rank(ratios, count, floor((pairs - 1) / 2)) + mean_of_rank(ratios, count, floor(pairs / 2))) / 2);
}

/* What summarize_rounds() gives beside the plain median. */
struct extras {
	bool wants_centre, wants_drift;
	double drift;
};

/* Of (@values - @less) / (@over - @less), or without @over of the first difference. @extras may be NULL. */
static struct summary summarize_rounds(const double *values, const double *over, double less, int rounds, struct extras *extras)
{
	double *kept = resize_array(NULL, rounds, sizeof(*kept));
	struct summary summary;
	int count = 0;

	for (int i = 0; i < rounds; i++) {
		kept[count] = (values[i] - less) / (over ? over[i] - less : 1);
		count += isfinite(kept[count]) && kept[count] > 0;
	}
	if (extras && extras->wants_drift)
		extras->drift = drift_margin(kept, count, LEVEL_MEDIAN);
	summary = summarize(kept, count);
	if (extras && extras->wants_centre && count)
		find_centre(kept, &summary);
	free(kept);
	return summary;
}

static struct summary summary_of(const struct contender *c, enum run_figure figure, double less)
{
	return summarize_rounds(c->figures[figure], NULL, less, c->rounds, NULL);
}

/* Of a figure of @c to that of the first command. */
static struct summary ratio_of(const struct contest *contest, const struct contender *c, enum run_figure figure, double less)
{
	struct extras of_own = { .wants_drift = true }, of_first = of_own;
	const struct contender *first = contest->contenders;
	struct summary own, other;
	double ratio, margin;

	if (!contest->in_blocks || c == first)
		return summarize_rounds(c->figures[figure], first->figures[figure], less, c->rounds,
					&(struct extras){ .wants_centre = figure == RUN_CYCLES && c != first });
	own = summarize_rounds(c->figures[figure], NULL, less, c->rounds, &of_own);
	other = summarize_rounds(first->figures[figure], NULL, less, first->rounds, &of_first);
	ratio = own.median / other.median;
	margin = 1 + hypot(of_own.drift / own.median, of_first.drift / other.median);
	return (struct summary){
		.count = MIN(own.count, other.count), .median = ratio, .low = ratio / margin, .high = ratio * margin,
	};
}

/* Of a command that costs less than its shell does, little but the shell's noise would be left. */
static void judge_shell(struct contest *contest)
{
	if (!contest->shell.rounds)
		return;
	for (enum run_figure figure = RUN_CYCLES; figure <= RUN_SYSTEM_NS; figure++) {
		struct summary runs = summary_of(&contest->shell, figure, 0);

		/* The kernel books all of so short a run as the one or the other. */
		contest->shell_figures[figure] = figure < RUN_USER_NS ? runs.median : runs.mean * runs.count / contest->shell.rounds;
	}
	contest->shell_subtracted = true;
	for_each_contender(c, contest)
		if (summary_of(c, RUN_CYCLES, 0).median < 2 * contest->shell_figures[RUN_CYCLES])
			contest->shell_subtracted = false;
}

/* What makes cycles a poor guide to a command's speed. */
static void judge_conditions(const struct contest *contest, struct contender *c)
{
	struct summary running = summarize_rounds(c->figures[RUN_CPU_NS], c->figures[RUN_ELAPSED_NS], 0, c->rounds, NULL);
	double *slow = resize_array(NULL, c->rounds, sizeof(*slow));
	int count = 0;

	if (contest->together) {
		double cost = summary_of(c, RUN_CYCLES, 0).median / c->alone.cycles;

		running.median = c->alone.cpus;
		c->parallel = c->alone.cpus > CLEARLY_MORE;
		c->sharing_cost = isfinite(cost) && cost > CLEARLY_MORE ? cost - 1 : 0;
	}
	c->waiting = running.count && running.median < MOSTLY ? 1 - running.median : 0;
	for (int i = 0; i < c->rounds; i++)
		if (cpuclk_is_slow(c->figures[RUN_KHZ][i], contest->expected_khz, CPUCLK_SLOW_PERCENT))
			slow[count++] = c->figures[RUN_KHZ][i];
	c->slow_khz = summarize(slow, count);
	free(slow);
}

static enum gate judge_gate(const struct contest *contest, const struct contender *c)
{
	const struct goal *goal = &contest->goal;

	if (!c->has_verdict || contest->stop_status || c->failed_runs || contest->contenders->failed_runs)
		return GATE_BROKEN;
	if (c->ratio.count < MIN_SURE_ROUNDS)
		return GATE_OPEN;
	if (c->ratio.low > goal->most)
		return GATE_FAILED;
	return c->precise || (!goal->needs_precision && c->ratio.high <= goal->most) ? GATE_PASSED : GATE_OPEN;
}

void contest_judge(struct contest *contest)
{
	struct contender *first = contest->contenders;
	double less;

	judge_shell(contest);
	less = shell_share(contest, RUN_CYCLES);
	contest->precise = true;
	contest->gate = GATE_NONE;
	for_each_contender(c, contest) {
		c->net_cycles = summary_of(c, RUN_CYCLES, less);
		c->time_ns = summary_of(c, RUN_ELAPSED_NS, 0);
		c->ratio = ratio_of(contest, c, RUN_CYCLES, less);
		c->has_verdict = !(count_ratio(c->sum, first->sum).flags & CPUCLK_INCOMPLETE) &&
				 !c->not_started && !first->not_started;
		c->different = c->has_verdict && c->ratio.count >= MIN_SURE_ROUNDS &&
			       (c->ratio.low > 1 || c->ratio.high < 1);
		c->time_ratio = ratio_of(contest, c, RUN_ELAPSED_NS, 0);
		judge_conditions(contest, c);
		if (c == first)
			continue;
		c->precise = c->has_verdict && c->ratio.count >= MIN_SURE_ROUNDS &&
			     half_width(&c->ratio) <= contest->goal.precision;
		contest->precise &= c->precise;
		c->gate = contest->goal.has_gate ? judge_gate(contest, c) : GATE_NONE;
		contest->gate = MAX(contest->gate, c->gate);
	}
}

/* A gate fails early only by the interval's whole width, which no number of looks gives by chance. */
static bool meets_goal(const struct goal *goal, const struct contender *c)
{
	if (c->precise || !c->has_verdict || c->gate == GATE_BROKEN)
		return true;
	return !goal->needs_precision &&
	       (c->gate == GATE_PASSED || c->ratio.low - goal->most > c->ratio.high - c->ratio.low);
}

bool contest_may_stop(struct contest *contest)
{
	int rounds = contest->contenders->rounds;
	bool met = true;

	if (rounds < contest->next_look)
		return false;
	contest->next_look = rounds + 1 + rounds / LOOK_GROWTH;
	contest_judge(contest);
	for (int i = 1; i < contest->count; i++)
		met &= meets_goal(&contest->goal, &contest->contenders[i]);
	contest->good_looks = met ? contest->good_looks + 1 : 0;
	return contest->good_looks >= GOOD_LOOKS;
}
