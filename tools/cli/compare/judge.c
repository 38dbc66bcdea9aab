// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two runs of one round are close in time, so whatever drifts on the machine touches both alike.
 * Each round therefore gives a ratio of its own. Their median is the result, and its interval
 * comes from their ranks, which assumes nothing of how run times are distributed.
 */
#include <math.h>
#include <stdlib.h>

#include "common/cli.h"
#include "compare.h"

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

void contest_judge(struct contest *contest)
{
	struct contender *first = contest->contenders;
	double less;

	judge_shell(contest);
	less = contest->shell_subtracted ? contest->shell_cycles : 0;
	for (struct contender *c = first; c < first + contest->count; c++) {
		c->net_cycles = summarize_rounds(c->cycles, NULL, less, contest->rounds);
		c->time_ns = summarize_rounds(c->elapsed_ns, NULL, 0, contest->rounds);
		c->ratio = summarize_rounds(c->cycles, first->cycles, less, contest->rounds);
		c->has_verdict = !(count_ratio(c->sum, first->sum).flags & CPUCLK_INCOMPLETE);
		c->different = c->has_verdict && c->ratio.count >= MIN_SURE_ROUNDS &&
			       (c->ratio.low > 1 || c->ratio.high < 1);
	}
}
