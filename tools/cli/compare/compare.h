/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of "cpuclk compare": rounds in which each command runs once, and what they come to. */
#ifndef CPUCLK_COMPARE_H
#define CPUCLK_COMPARE_H

#include "lib/count.h"
#include "lib/system/statistics.h"

#define MAX_CONTENDERS	10000
#define MAX_TOGETHER	64
#define MAX_PARAMETERS	16
/* The range of five values holds their true median 15 times in 16; that of four, 7 in 8. */
#define MIN_SURE_ROUNDS 5

/* From best to worst. A gate is open where the runs cannot tell, and broken where they do not count. */
enum gate { GATE_NONE, GATE_PASSED, GATE_OPEN, GATE_FAILED, GATE_BROKEN };

/* What is run for a contender. Only its command is counted. */
enum run_step { STEP_SETUP, STEP_PREPARE, STEP_COMMAND, STEP_CONCLUDE, STEP_CLEANUP, STEPS };

/* What is kept of a run. Its status is as a shell gives it, and its memory in bytes. */
enum run_figure {
	RUN_CYCLES, RUN_ELAPSED_NS, RUN_CPU_NS, RUN_USER_NS, RUN_SYSTEM_NS, RUN_KHZ, RUN_MEMORY, RUN_STATUS, RUN_FIGURES
};

struct contender {
	/* NULL for a step that it lacks. */
	const char *lines[STEPS];
	char **words[STEPS];
	/* The letters are A to Z, and then AA. The aside has the parameters that its line does not show. */
	char letters[4];
	const char *name, *aside, *output, *values[MAX_PARAMETERS];

	/* One for each round. NAN is a run without a count. */
	double *figures[RUN_FIGURES];
	int rounds;
	struct count sum;	/* of the runs that have a count, which tells how good they are */
	/* Warm-ups too; the status of the last such run; and whether the shell ever could not start it. */
	int failed_runs, failed_status;
	bool not_started;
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
	/* By a shell's number for it. */
	bool ignores_status[256];
	const char *input;
	/* Where the output goes that is shown. */
	int shown_fd;
	bool shows_progress;
};

struct contest {
	struct contender *contenders;
	int count;
	/* In the order of their names. */
	const char *parameters[MAX_PARAMETERS];
	int parameter_count;
	/* The shell with an empty command. It has no words where no shell is used. */
	struct contender shell;
	/* Set by contest_judge(): the shell's typical figures, and whether they are taken off the others. */
	double shell_figures[RUN_FIGURES];
	bool shell_subtracted;
	/* The sum of all counts; incomplete also where the user has stopped the rounds early. */
	struct count sum;
	struct goal goal;
	/* Without either, the commands take turns. In blocks, one has all its runs before the next. */
	bool together, in_blocks;
	/* The least clock that the commands should meet, or 0. */
	uint64_t expected_khz;
	/* Set by contest_judge(): whether all ratios are precise, and the worst of their gates. */
	bool precise;
	enum gate gate;
	/* For contest_may_stop(): the round of its next look, and how many in a row met the goal. */
	int next_look, good_looks;
	/* Why the last run without a count had none. */
	const char *failure;
	/* Where the rounds have ended early, the wait status to end with, and whether a command is to blame. */
	int stop_status;
	bool broke_off;
};

#define for_each_contender(c, contest) \
	for (struct contender *c = (contest)->contenders; c < (contest)->contenders + (contest)->count; c++)

/* What is taken off a figure of each run. */
static inline double shell_share(const struct contest *contest, enum run_figure figure)
{
	return contest->shell_subtracted ? contest->shell_figures[figure] : 0;
}

/* Half the width of the median's interval, as a share of the median. */
static inline double half_width(const struct summary *summary)
{
	return (summary->high - summary->low) / 2 / summary->median;
}

struct plan;

/* Afterwards the contest has only the commands that can be reported, which may be none. */
void contest_run(struct contest *contest, const struct schedule *schedule, const struct plan *plan);

/* These are pure, but that the first draws from lrand48(). It shuffles the numbers below @count. */
void draw_order(int *order, int count);
void contest_judge(struct contest *contest);
/* Call it after each round. True once the goal is met. */
bool contest_may_stop(struct contest *contest);

#endif
