/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of "cpuclk compare": rounds in which each command runs once, and what they come to. */
#ifndef CPUCLK_COMPARE_H
#define CPUCLK_COMPARE_H

#include "lib/count.h"
#include "lib/system/statistics.h"

/* They are called A to Z. */
#define MAX_CONTENDERS 26
/* The range of five values holds their true median 15 times in 16; that of four, 7 in 8. */
#define MIN_SURE_ROUNDS 5

/* From best to worst. A gate is open where the runs cannot tell, and broken where they do not count. */
enum gate { GATE_NONE, GATE_PASSED, GATE_OPEN, GATE_FAILED, GATE_BROKEN };

struct contender {
	const char *line, *name, *prepare;
	char **words, **prepare_words;
	/* One for each round. NAN is a run without a count. */
	double *cycles, *elapsed_ns, *cpu_ns, *khz;
	struct count sum;	/* of the runs that have a count, which tells how good they are */
	/* Warm-ups too, and the status of the last such run. */
	int failed_runs, failed_status;
	/* With --together, one run before the rounds: its cycles, and how many CPUs it kept busy. */
	struct { double cycles, cpus; } alone;

	/* Set by contest_judge(). The ratio is of this command's cycles to the first one's. */
	struct summary net_cycles, time_ns, ratio, time_ratio;
	bool has_verdict, different, precise;
	enum gate gate;
	/* The share of a typical run's time in which it did not run; 0 unless that is most of it. */
	double waiting;
	/* With --together: it would use several CPUs, and how much more it takes for sharing one, if that is much. */
	bool parallel;
	double sharing_cost;
	/* The runs at a clock that was held back, and their median clock. */
	struct summary slow_khz;
};

/* What the user wants to know. All zeroes asks only for the ratios. */
struct goal {
	bool has_gate;
	double most;		/* the highest ratio that the gate passes */
	double precision;	/* half an interval's width, as a share of its ratio */
	/* False where the precision is only a gate's default, which a clear case does not need. */
	bool needs_precision;
};

struct schedule {
	int warmups, min_rounds, max_rounds;
	uint64_t max_ns;	/* or 0 */
	bool ignore_failure, show_output;
};

struct contest {
	struct contender contenders[MAX_CONTENDERS];
	int count, rounds;
	/* The shell with an empty command. It has no words where no shell is used. */
	struct contender shell;
	/* Set by contest_judge(): the shell's median, and whether it was taken off the others. */
	double shell_cycles;
	bool shell_subtracted;
	/* The sum of all counts; incomplete also where the user has stopped the rounds early. */
	struct count sum;
	struct goal goal;
	bool together;
	/* The least clock that the commands should meet, or 0. */
	uint64_t expected_khz;
	/* Set by contest_judge(): whether all ratios are precise, and the worst of their gates. */
	bool precise;
	enum gate gate;
	/* For contest_may_stop(): the round of its next look, and how many in a row met the goal. */
	int next_look, good_looks;
	/* Why the last run without a count had none. */
	const char *failure;
	/* Where the rounds have ended early, the wait status to end with. */
	int stop_status;
};

/* Half the width of the median's interval, as a share of the median. */
static inline double half_width(const struct summary *summary)
{
	return (summary->high - summary->low) / 2 / summary->median;
}

struct plan;

/* Ends the program if a command fails. */
void contest_run(struct contest *contest, const struct schedule *schedule, const struct plan *plan);

/* These are pure, but that the first draws from lrand48(). It shuffles the numbers below @count. */
void draw_order(int *order, int count);
void contest_judge(struct contest *contest);
/* Call it after each round. True once the goal is met. */
bool contest_may_stop(struct contest *contest);

/* Every command has a ratio. */
void contest_print(const struct contest *contest);
void contest_print_json(const struct contest *contest);

#endif
