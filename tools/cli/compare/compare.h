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

struct contender {
	const char *line, *name, *prepare;
	char **words, **prepare_words;
	/* One for each round. NAN is a run without a count. */
	double *cycles, *elapsed_ns;
	struct count sum;	/* of the runs that have a count, which tells how good they are */

	/* Set by contest_judge(). The ratio is of this command's cycles to the first one's. */
	struct summary net_cycles, time_ns, ratio;
	bool has_verdict, different;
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
};

/* Pure. */
void contest_judge(struct contest *contest);

/* Every command has a ratio. */
void contest_print(const struct contest *contest);
void contest_print_json(const struct contest *contest);

#endif
