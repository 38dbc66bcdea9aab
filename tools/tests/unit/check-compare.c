// SPDX-License-Identifier: GPL-2.0-only
/* What cpuclk compare makes of made-up runs. */
#include <math.h>

#include "check.h"
#include "compare/compare.h"

#define MOST_ROUNDS	40
#define GATE_ROUNDS	400
#define TRIALS		600

static double cycles[3][GATE_ROUNDS], none[GATE_ROUNDS];
static struct contender contenders[2], *const second = &contenders[1];
static struct contest contest;

static void set_rounds(int rounds)
{
	contenders[0].rounds = second->rounds = rounds;
}

static struct contender made_up(double *values)
{
	return (struct contender){ .figures = { values, values, values, none, none, none } };
}

static void start(int rounds)
{
	contest = (struct contest){ .contenders = contenders, .count = 2, .shell = made_up(cycles[2]) };
	for (int c = 0; c < 2; c++)
		contenders[c] = made_up(cycles[c]);
	set_rounds(rounds);
}

/* Runs of @a and @b cycles in a shell of @shell, on a machine that drifts and has outliers. */
static void judge(int rounds, double a, double b, double shell, double noise)
{
	for (int i = 0; i < rounds; i++)
		for (int c = 0; c < 3; c++)
			cycles[c][i] = (shell + (c == 0 ? a : c == 1 ? b : 0)) * (1 + noise * i) *
				       (1 + noise * drand48() * (below(10) ? 1 : 30));
	start(rounds);
	contest.shell.rounds = shell ? rounds : 0;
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

/* Near a normal distribution with a deviation of 1, and one value in 20 is far too high. */
static double scatter(void)
{
	return 2 * (drand48() + drand48() + drand48() - 1.5) + (below(20) ? 0 : 20 * drand48());
}

/* Runs until the goal is met, as the command does. Each run scatters by the share @noise. */
static enum gate run_gate(struct goal goal, double ratio, double noise)
{
	start(0);
	contest.goal = goal;
	do {
		cycles[0][second->rounds] = 1e9 * (1 + noise * scatter());
		cycles[1][second->rounds] = 1e9 * ratio * (1 + noise * scatter());
		set_rounds(second->rounds + 1);
	} while (second->rounds < 10 || (second->rounds < GATE_ROUNDS && !contest_may_stop(&contest)));
	contest_judge(&contest);
	return contest.gate;
}

static void check_gate(void)
{
	const struct goal any_loss = { true, 1, 0.005, false }, five = { true, 1.05, 0.005, false };
	const struct goal exact = { true, 1.05, 0.0001, true };

	/* An interval that is not stopped early misses in 5% of the trials, half of them on each side. */
	for (double noise = 0.002; noise < 0.02; noise *= 2) {
		int false_alarms = 0, misses = 0, found = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			false_alarms += run_gate(any_loss, 1, noise) == GATE_FAILED;
			found += run_gate(any_loss, 1.01, noise) == GATE_FAILED;
			run_gate((struct goal){ .precision = 0.005, .needs_precision = true }, 1, noise);
			misses += second->different;
		}
		CHECK(false_alarms <= TRIALS * 0.035 && misses <= TRIALS * 0.06 && found >= TRIALS * 0.95);
	}
	CHECK(run_gate(five, 1, 0.01) == GATE_PASSED && second->rounds < 40);
	CHECK(run_gate(five, 2, 0.01) == GATE_FAILED && second->rounds < 40);
	CHECK(run_gate(exact, 1, 0.01) == GATE_OPEN && second->rounds == GATE_ROUNDS);
	CHECK(run_gate(exact, 2, 0.01) == GATE_FAILED && !contest.precise);
	CHECK(run_gate(five, 1, 0) == GATE_PASSED);
	set_rounds(MIN_SURE_ROUNDS - 1);
	contest_judge(&contest);
	CHECK(contest.gate == GATE_OPEN && !contest.precise);
}

/* Of so many trials in blocks, how often the commands are called different. The machine's speed has a @trend and a @walk. */
static int differ_in_blocks(int rounds, double ratio, double noise, double trend, double walk)
{
	int different = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		double level = 1e9;

		start(rounds);
		contest.in_blocks = true;
		for (int run = 0; run < 2 * rounds; run++) {
			level *= 1 + trend + walk * (drand48() - 0.5);
			cycles[run / rounds][run % rounds] = level * (run < rounds ? 1 : ratio) * (1 + noise * scatter());
		}
		contest_judge(&contest);
		different += second->different;
	}
	return different;
}

static void check_blocks(void)
{
	for (int rounds = 10; rounds <= 160; rounds *= 4) {
		CHECK(differ_in_blocks(rounds, 1, 0.01, 0, 0) <= TRIALS * 0.05);
		CHECK(differ_in_blocks(rounds, 1, 0.001, 0.001, 0) <= TRIALS * 0.05);
		CHECK(differ_in_blocks(rounds, 1, 0.001, 0, 0.01) <= TRIALS * 0.07);
		CHECK(differ_in_blocks(rounds, 1.2, 0.01, 0, 0.001) >= TRIALS * 0.8);
	}
}

/* Whatever a run leaves behind, each command meets it equally often. */
static void check_order(void)
{
	int follows[3][3] = {}, order[3], last = 0;

	for (int round = 0; round < 9000; round++) {
		draw_order(order, 3);
		CHECK((1 << order[0] | 1 << order[1] | 1 << order[2]) == 7);
		for (int i = 0; i < 3; last = order[i++])
			follows[order[i]][last]++;
	}
	for (int c = 0; c < 3; c++)
		CHECK(abs(follows[(c + 1) % 3][c] - follows[(c + 2) % 3][c]) < 400);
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

	story = "of the 55 means of pairs, the 28th is the centre, and seven lie outside at each end";
	judge(10, 1e6, 1e6, 0, 0);
	for (int i = 0; i < 10; i++)
		cycles[1][i] *= exp((1 << i) / 1e3);
	contest_judge(&contest);
	CHECK(fabs(log(second->ratio.low) - 0.005) < 1e-6 && fabs(log(second->ratio.high) - 0.258) < 1e-6);
	CHECK(fabs(log(second->ratio.median) - 0.064) < 1e-6);

	story = "what sharing a CPU changes";
	judge(6, 1e6, 3e6, 0, 0);
	contest.together = true;
	contest.contenders[0].alone = (typeof(second->alone)){ 0.9e6, 1 };
	contest.contenders[1].alone = (typeof(second->alone)){ 2e6, 4 };
	contest_judge(&contest);
	CHECK(!contest.contenders->parallel && !contest.contenders->sharing_cost && !contest.contenders->waiting);
	CHECK(second->parallel && second->sharing_cost == 0.5);

	story = "noise";
	check_rates_of_error();
	story = "a gate";
	check_gate();
	story = "blocks";
	check_blocks();
	story = "the order";
	check_order();
	return 0;
}
