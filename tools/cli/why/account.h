/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pure: from the evidence to the speed that was lost, its causes, and the verdict. The speed that
 * a CPU delivers is its clock, times the share of the time that work which wanted to run did run.
 */
#ifndef CPUCLK_ACCOUNT_H
#define CPUCLK_ACCOUNT_H

#include "evidence.h"

/* A loss that rounds to 10% or more is slow. One under the second is within what can be measured. */
#define SLOW_LOSS	((100 - CPUCLK_SLOW_PERCENT - 0.5) / 100)
#define MIN_LOSS	0.03
/* A limit that shows in fewer looks is the brief regulation that any processor does. */
#define MIN_LIMITED	0.05

/* The first reasons are those of enum limit. */
enum reason {
	REASON_TURBO_OFF = LIMITS, REASON_CAPPED, REASON_GOVERNOR, REASON_STEAL, REASON_HALTED,
	REASON_IDLE_INJECTION, REASON_SMI, REASON_QUOTA, REASON_CROWDED, REASON_UNKNOWN, REASONS
};

/* In the order in which they are shown. */
enum pace { PACE_SLOW, PACE_FULL, PACE_PARTIAL, PACE_UNRATED, PACE_UNMEASURED, PACE_OFFLINE, PACE_IDLE, PACES };

enum reference { FROM_NOTHING, FROM_BASE, FROM_SIBLINGS, FROM_HISTORY, FROM_TURBO_TABLE, FROM_TOP };

struct finding {
	/* What was seen, or NULL for no finding. */
	char *seen;
	/* NULL for the reason's usual one. */
	const char *advice;
	/* The share of the speed that it took. NAN where it acts, but has no known size. */
	double loss;
	/* For a limit or a wait: its share of the busy time, or 0. */
	double share;
};

struct account {
	const struct evidence *cpu;
	enum pace pace;
	double expected_khz;
	enum reference expected_from;
	/* NAN where nothing is known. */
	double loss;
	struct finding findings[REASONS];
};

/* A clock that software does not let the CPU pass. */
struct ceiling {
	enum reason reason;
	double khz;
	char seen[96];
	const char *advice;
};

#define MAX_CEILINGS 3

/* In settings.c. Returns how many there are, the highest first, whether or not the CPU obeys them. */
int find_ceilings(const struct evidence *cpu, struct ceiling ceilings[MAX_CEILINGS]);
/* Whether the user has chosen to save power. Then says so in @choice, which has no clock. */
bool find_saving(const struct evidence *cpu, struct ceiling *choice);
/* Whether a governor raises and lowers the clock with the load. */
bool follows_load(const struct evidence *cpu);

/* In expectation.c. Sets the expected clock in an account for each of the scene's CPUs. */
void expect_clocks(const struct scene *scene, struct account *accounts);

/* In account.c. What each limit means, and the rest of one account. */
extern const char *const limit_texts[LIMIT_CAPPED + 1];
void settle_account(const struct scene *scene, struct account *account);

/* The share of its speed that a CPU lost in time, and not by its clock. */
static inline double lost_time(const struct account *account)
{
	double sum = 0;

	for (enum reason reason = REASON_STEAL; reason <= REASON_CROWDED; reason++)
		sum += fmax(account->findings[reason].loss, 0);
	return sum;
}

enum verdict { VERDICT_HEALTHY, VERDICT_SLOW, VERDICT_UNKNOWN, VERDICTS };
extern const char *const verdict_names[VERDICTS];

struct answer {
	enum verdict verdict;
	/* Of the program; or the mean of the slow CPUs, or else of all that were judged. NAN is unknown. */
	double loss;
	bool is_of_program;
	/* If not 0, the loss is that of the slow CPUs which the program has used for so long. */
	double straggler_s;
	/* Their parts of that, each with the words of the CPU that lost the most by it. */
	struct finding findings[REASONS];
	/* Why the verdict is unknown. */
	const char *doubt;
	/* The one thing to do, or NULL. */
	char *advice;
};

static inline bool is_blamed(const struct answer *answer, const struct account *account)
{
	return account->cpu->chosen && account->pace == PACE_SLOW && account->cpu->program_s >= answer->straggler_s;
}

/* In verdict.c. */
void reach_verdict(const struct scene *scene, const struct account *accounts, struct answer *answer);
const char *reason_name(enum reason reason);
const char *advice_for(const struct scene *scene, enum reason reason, const struct finding *finding);

#endif
