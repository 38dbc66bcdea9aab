// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "common/cli.h"
#include "common/text.h"
#include "series.h"
#include "verdict_series.h"

struct summary {
	struct answer answer;
	int slow_cpus;
};

struct word_row {
	const char *word;
	double value;
};

/* The CPUs of one package and core type. */
struct group {
	const struct topology *place;
	int cpus, timed, saturated;
	double busy, saturated_khz;
	const struct account *slowest;
};

static void verdict_columns(struct table_writer *table, const void *data)
{
	const struct word_row *row = data;

	LABEL(table, cell_text(row->word), "verdict");
	METRIC(table, cell_number(row->value), "verdict", "1 for the verdict of 'cpuclk why' on the time since the last write.");
}

static void summary_columns(struct table_writer *table, const void *row)
{
	const struct summary *summary = row;

	METRIC(table, cell_number(summary->answer.loss), "lost_speed_ratio",
	       "Share of their speed that the slow CPUs lost, or where none is slow all that were judged.", .decimals = 3);
	METRIC(table, summary->answer.verdict == VERDICT_UNKNOWN ? UNKNOWN : cell_integer(summary->slow_cpus), "slow_cpus",
	       "CPUs that lost a tenth of their speed or more.");
	METRIC(table, cell_nonzero(summary->answer.findings[REASON_CROWDED].share), "crowded_ratio",
	       "Share of its time that work waited for a saturated CPU, which is no loss of the machine's.", .decimals = 3);
}

static void reason_columns(struct table_writer *table, const void *data)
{
	const struct word_row *row = data;

	LABEL(table, cell_text(row->word), "reason");
	METRIC(table, cell_number(row->value), "reason_lost_speed_ratio", "The part of the lost speed that has this cause.", .decimals = 3);
	METRIC(table, isnan(row->value) ? cell_integer(1) : UNKNOWN, "reason_unsized", "1 for a cause that acts, but whose cost was not measured.");
}

static void group_columns(struct table_writer *table, const void *row)
{
	const struct group *group = row;

	GROUP_LABELS(table, group->place);
	METRIC(table, cell_integer(group->cpus), "cpus", "CPUs that are online.");
	METRIC(table, cell_number(group->busy / group->timed), "busy_ratio", "Share of the time in which they had work.", .decimals = 3);
	METRIC(table, cell_number(round(group->saturated_khz / group->saturated) * 1e3), "saturated_hertz",
	       "Mean clock of those that were busy for nine tenths of the time.");
	METRIC(table, group->slowest ? cell_number(round(group->slowest->cpu->khz) * 1e3) : UNKNOWN, "slowest_hertz", "Clock of the slowest busy CPU.");
	METRIC(table, group->slowest ? cell_integer(group->slowest->cpu->cpu) : UNKNOWN, "slowest_cpu", "Number of that CPU.");
}

/* A governor may rightly keep a CPU with little work under the clock of one that is slow. */
static bool is_slower(const struct account *a, const struct account *b)
{
	if ((a->pace == PACE_SLOW) != (b->pace == PACE_SLOW))
		return a->pace == PACE_SLOW;
	return a->cpu->khz < b->cpu->khz;
}

static void add_to_group(struct group *group, const struct account *account)
{
	const struct evidence *cpu = account->cpu;

	group->cpus++;
	if (!isnan(cpu->demand)) {
		group->timed++;
		group->busy += fmin(fmax(cpu->demand, 0), 1);
	}
	if (cpu->khz && is_saturated(cpu)) {
		group->saturated++;
		group->saturated_khz += cpu->khz;
	}
	if (cpu->khz && is_active(cpu) && (!group->slowest || is_slower(account, group->slowest)))
		group->slowest = account;
}

static void print_groups(FILE *out, const struct scene *scene, const struct account *accounts)
{
	struct group *groups = resize_array(NULL, scene->count, sizeof(*groups)), *end = groups;

	for (const struct account *account = accounts; account < accounts + scene->count; account++) {
		struct group *group = groups;

		while (group < end && !is_same_group(group->place, &account->cpu->place))
			group++;
		if (group == end)
			*end++ = (struct group){ .place = &account->cpu->place };
		add_to_group(group, account);
	}
	table_print_metrics(out, group_columns, groups, end - groups, sizeof(*groups));
	free(groups);
}

/* A guest's steal is always measured, so there it has a series even while it is 0. */
static void print_reasons(FILE *out, const struct scene *scene, const struct answer *answer)
{
	struct word_row rows[REASONS], *row = rows;

	for (enum reason reason = 0; reason < REASONS; reason++) {
		const struct finding *finding = &answer->findings[reason];

		if (finding->seen ? reason != REASON_CROWDED : reason == REASON_STEAL && scene->kind == MACHINE_GUEST && !isnan(scene->cpus->demand))
			*row++ = (struct word_row){ reason_name(reason), finding->seen ? finding->loss : 0 };
	}
	table_print_metrics(out, reason_columns, rows, row - rows, sizeof(*rows));
}

static void forget_old_settings(struct account *account)
{
	struct finding *unknown = &account->findings[REASON_UNKNOWN];

	for (struct finding *old = &account->findings[REASON_TURBO_OFF]; old <= &account->findings[REASON_GOVERNOR]; old++) {
		if (!old->seen || account->cpu->is_due || account->pace != PACE_SLOW || isnan(old->loss))
			continue;
		unknown->loss += old->loss;
		free(unknown->seen);
		unknown->seen = old->seen;
		*old = (struct finding){};
	}
}

char *verdict_series(const struct scene *scene, struct account *accounts)
{
	struct word_row verdicts[VERDICTS];
	struct summary summary = {};
	struct memory_file text;
	FILE *out = memory_open(&text);

	for (int i = 0; i < scene->count; i++) {
		forget_old_settings(&accounts[i]);
		summary.slow_cpus += accounts[i].pace == PACE_SLOW;
	}
	reach_verdict(scene, accounts, &summary.answer);
	for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
		verdicts[verdict] = (struct word_row){ verdict_names[verdict], verdict == summary.answer.verdict };
	table_print_metrics(out, verdict_columns, verdicts, VERDICTS, sizeof(*verdicts));
	table_print_metrics(out, summary_columns, &summary, 1, 0);
	print_reasons(out, scene, &summary.answer);
	print_groups(out, scene, accounts);
	free(summary.answer.advice);
	return memory_close(&text);
}
