// SPDX-License-Identifier: GPL-2.0-only
/* What cpuclk compare makes of made-up runs. */
#include <math.h>

#include "check.h"
#include "compare/compare.h"

#define MOST_ROUNDS	40
#define TRIALS		1000

static double cycles[3][MOST_ROUNDS];
static struct contest contest;
static const struct contender *const second = &contest.contenders[1];

/* Runs of @a and @b cycles in a shell of @shell, on a machine that drifts and has outliers. */
static void judge(int rounds, double a, double b, double shell, double noise)
{
	static char *word;

	for (int i = 0; i < rounds; i++)
		for (int c = 0; c < 3; c++)
			cycles[c][i] = (shell + (c == 0 ? a : c == 1 ? b : 0)) * (1 + noise * i) *
				       (1 + noise * drand48() * (below(10) ? 1 : 30));
	contest = (struct contest){
		.contenders = { { .cycles = cycles[0], .elapsed_ns = cycles[0] },
				{ .cycles = cycles[1], .elapsed_ns = cycles[1] } },
		.shell = { .cycles = cycles[2], .words = shell ? &word : NULL },
		.count = 2,
		.rounds = rounds,
	};
	contest_judge(&contest);
}

static void check_rates_of_error(void)
{
	for (int rounds = 1; rounds <= MOST_ROUNDS; rounds++) {
		int false_alarms = 0, found = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			judge(rounds, 1e9, 1e9, 0, 0.02);
			false_alarms += second->different;
			judge(rounds, 1e9, 1.05e9, 0, 0.002);
			found += second->different;
		}
		CHECK(false_alarms <= TRIALS / 10);
		CHECK(rounds < MIN_SURE_ROUNDS ? !found : found > TRIALS * 0.85);
	}
}

int main(void)
{
	seed_cases();
	story = "the shell is taken off";
	judge(10, 3e6, 6e6, 1e6, 0);
	CHECK(second->ratio.median == 2 && second->net_cycles.median == 6e6 && second->different);
	CHECK(contest.contenders->ratio.median == 1 && !contest.contenders->different);

	story = "but not where it is most of a command";
	judge(10, 0, 6e6, 1e6, 0);
	CHECK(second->ratio.median == 7 && !contest.shell_subtracted);

	story = "a run without a count takes its round out of the ratio";
	judge(6, 1e6, 3e6, 0, 0);
	cycles[0][1] = cycles[1][4] = NAN;
	contest_judge(&contest);
	CHECK(second->net_cycles.count == 5 && second->ratio.count == 4);
	CHECK(second->ratio.median == 3 && !second->different);

	story = "noise";
	check_rates_of_error();
	return 0;
}
