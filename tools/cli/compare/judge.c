// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two runs of one round are close in time, so whatever drifts on the machine touches both alike.
 * Each round therefore gives a ratio of its own. Their median is the result, and its interval
 * comes from their ranks, which assumes nothing of how run times are distributed.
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

/* Of (@values - @less) / (@over - @less), or without @over of the first difference. */
static struct summary summarize_rounds(const double *values, const double *over, double less,
				       int rounds)
{
	double *kept = resize_array(NULL, rounds, sizeof(*kept));
	struct summary summary;
	int count = 0;

	for (int i = 0; i < rounds; i++) {
		kept[count] = (values[i] - less) / (over ? over[i] - less : 1);
		count += isfinite(kept[count]) && kept[count] > 0;
	}
	summary = summarize(kept, count);
	free(kept);
	return summary;
}

/* Of a command that costs less than its shell does, little but the shell's noise would be left. */
static void judge_shell(struct contest *contest)
{
	int rounds = contest->rounds;

	if (!contest->shell.words)
		return;
	contest->shell_cycles = summarize_rounds(contest->shell.cycles, NULL, 0, rounds).median;
	contest->shell_subtracted = true;
	for (int i = 0; i < contest->count; i++)
		if (summarize_rounds(contest->contenders[i].cycles, NULL, 0, rounds).median <
		    2 * contest->shell_cycles)
			contest->shell_subtracted = false;
}

/* What makes cycles a poor guide to a command's speed. */
static void judge_conditions(const struct contest *contest, struct contender *c)
{
	struct summary running = summarize_rounds(c->cpu_ns, c->elapsed_ns, 0, contest->rounds);
	double *slow = resize_array(NULL, contest->rounds, sizeof(*slow));
	int count = 0;

	if (contest->together) {
		double cost = summarize_rounds(c->cycles, NULL, 0, contest->rounds).median / c->alone.cycles;

		running.median = c->alone.cpus;
		c->parallel = c->alone.cpus > CLEARLY_MORE;
		c->sharing_cost = isfinite(cost) && cost > CLEARLY_MORE ? cost - 1 : 0;
	}
	c->waiting = running.count && running.median < MOSTLY ? 1 - running.median : 0;
	for (int i = 0; i < contest->rounds; i++)
		if (cpuclk_is_slow(c->khz[i], contest->expected_khz, CPUCLK_SLOW_PERCENT))
			slow[count++] = c->khz[i];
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
	less = contest->shell_subtracted ? contest->shell_cycles : 0;
	contest->precise = true;
	contest->gate = GATE_NONE;
	for (struct contender *c = first; c < first + contest->count; c++) {
		c->net_cycles = summarize_rounds(c->cycles, NULL, less, contest->rounds);
		c->time_ns = summarize_rounds(c->elapsed_ns, NULL, 0, contest->rounds);
		c->ratio = summarize_rounds(c->cycles, first->cycles, less, contest->rounds);
		c->has_verdict = !(count_ratio(c->sum, first->sum).flags & CPUCLK_INCOMPLETE);
		c->different = c->has_verdict && c->ratio.count >= MIN_SURE_ROUNDS &&
			       (c->ratio.low > 1 || c->ratio.high < 1);
		c->time_ratio = summarize_rounds(c->elapsed_ns, first->elapsed_ns, 0, contest->rounds);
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
	bool met = true;

	if (contest->rounds < contest->next_look)
		return false;
	contest->next_look = contest->rounds + 1 + contest->rounds / LOOK_GROWTH;
	contest_judge(contest);
	for (int i = 1; i < contest->count; i++)
		met &= meets_goal(&contest->goal, &contest->contenders[i]);
	contest->good_looks = met ? contest->good_looks + 1 : 0;
	return contest->good_looks >= GOOD_LOOKS;
}
