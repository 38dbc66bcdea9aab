// SPDX-License-Identifier: GPL-2.0-only
/* Pure: the clock that each CPU should reach now. cpuclk-why(1) has the rules in words. */
#include <stdlib.h>
#include <string.h>

#include "account.h"
#include "common/cli.h"
#include "lib/system/statistics.h"
#include "rules/settings.h"

/* A preferred core is at most this much faster than the others of its kind. */
#define PREFERRED_SHARE		0.85
/* Turbo typically falls by 1% with each further core that works, and by a fifth in all. */
#define TURBO_LOST_PER_CORE	0.01
#define LEAST_TURBO_SHARE	0.8
/* A healthy processor keeps at least this much of its top clock: with one core at work, and with all. */
#define LEAST_FOR_ONE		0.75
#define LEAST_FOR_ALL		0.5
/* With turbo, a clock this far under the base clock is no accident. */
#define UNDER_BASE		0.95
#define STEADY_LIMIT		0.5

/* What the CPUs of one kind in one package have in common. */
struct kind {
	const struct evidence *first;
	/* Of the package, and of this kind in it. */
	int cores, active_cores, active_of_kind;
	/* The typical clock of the fastest siblings, how many they are, and their best rank. */
	double siblings_khz;
	int siblings;
	uint64_t best_rank;
};

/* Where the type of a core is not known, only its claims can show that it is like another. */
static bool is_alike(const struct evidence *a, const struct evidence *b)
{
	if (strcmp(a->place.core_type, b->place.core_type) ||
	    fabs(a->base_khz - b->base_khz) > MIN_LOSS * a->base_khz)
		return false;
	return strcmp(a->place.core_type, "unknown") || a == b || (a->base_khz && a->top_khz == b->top_khz);
}

static bool takes_turbo(const struct evidence *cpu)
{
	return !cpu->offline && (is_active(cpu) || cpu->stays_awake || isnan(cpu->demand));
}

static void count_cores(const struct scene *scene, struct kind *kind)
{
	for_each_cpu(cpu, scene) {
		bool is_first_active = takes_turbo(cpu);

		if (cpu->offline || cpu->place.package != kind->first->place.package)
			continue;
		for (const struct evidence *mate = cpu->core_mate; mate; mate = mate->core_mate)
			is_first_active &= !takes_turbo(mate);
		kind->cores += !cpu->core_mate;
		kind->active_cores += is_first_active;
		kind->active_of_kind += is_first_active &&
					!strcmp(cpu->place.core_type, kind->first->place.core_type);
	}
}

/* A CPU of another package is under the same load only if at least as many cores work there. */
static void compare_siblings(const struct scene *scene, struct kind *const *kinds, struct kind *kind)
{
	double *khz = resize_array(NULL, scene->count, sizeof(*khz));
	int count = 0, first = 0;

	for_each_cpu(cpu, scene) {
		if (cpu->khz && is_saturated(cpu) && is_alike(kind->first, cpu) &&
		    kinds[cpu - scene->cpus]->active_cores >= kind->active_cores) {
			khz[count++] = cpu->khz;
			kind->best_rank = cpu->policy.rank > kind->best_rank ? cpu->policy.rank : kind->best_rank;
		}
	}
	sort_ascending(khz, count);
	while (first < count && khz[first] < PREFERRED_SHARE * khz[count - 1])
		first++;
	kind->siblings = count - first;
	kind->siblings_khz = count ? khz[(first + count) / 2] : 0;
	free(khz);
}

static double from_siblings(const struct evidence *cpu, const struct kind *kind)
{
	bool is_alone = kind->siblings == 1 && cpu->khz == kind->siblings_khz;
	bool is_outranked = cpu->policy.rank && cpu->policy.rank < kind->best_rank;

	if (is_alone || (is_outranked && cpu->khz >= PREFERRED_SHARE * kind->siblings_khz))
		return 0;
	return kind->siblings_khz;
}

static double from_turbo_table(const struct evidence *cpu, const struct kind *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpu->settings.turbo_table); i++)
		if (cpu->settings.turbo_table[i].cores &&
		    (int)cpu->settings.turbo_table[i].cores >= kind->active_of_kind)
			return cpu->settings.turbo_table[i].khz;
	return 0;
}

/* Turbo rises until it meets the limits of power and current, so those two show nothing. */
static bool is_held_down(const struct evidence *cpu, const struct kind *kind)
{
	double load = kind->cores > 1 ? fmax(kind->active_cores - 1, 0) / (kind->cores - 1) : 0;
	double least_khz = cpu->top_khz * (LEAST_FOR_ONE - (LEAST_FOR_ONE - LEAST_FOR_ALL) * load);
	double limited = cpu->limited[LIMIT_THERMAL] + cpu->limited[LIMIT_PROCHOT] + cpu->limited[LIMIT_MODULATION];
	struct ceiling ceilings[MAX_CEILINGS];

	for (int i = find_ceilings(cpu, ceilings); i--;)
		if (cpuclk_runs_at_cap(cpu->khz, ceilings[i].khz))
			return true;
	return find_saving(cpu, ceilings) || cpu->khz < UNDER_BASE * cpu->base_khz ||
	       cpuclk_is_slow(cpu->khz, fmax(least_khz, cpu->least_khz), CPUCLK_SLOW_PERCENT) ||
	       limited >= STEADY_LIMIT;
}

/* Of two that agree within 1%, the earlier one is named. */
static void consider(struct account *account, double khz, enum reference from)
{
	if (account->cpu->top_khz && (from == FROM_SIBLINGS || from == FROM_TURBO_TABLE))
		khz = fmin(khz, account->cpu->top_khz);
	if (khz > account->expected_khz * 1.01) {
		account->expected_khz = khz;
		account->expected_from = from;
	}
}

/* The top clock gives only an estimate. It sizes a loss that shows by other signs, where nothing better does. */
static void expect_clock(struct account *account, const struct kind *kind)
{
	const struct evidence *cpu = account->cpu;
	double turbo_share = 1 - TURBO_LOST_PER_CORE * fmax(kind->active_cores - 1, 0);
	double table_khz = from_turbo_table(cpu, kind);
	bool is_sized;

	consider(account, cpu->base_khz, FROM_BASE);
	consider(account, from_siblings(cpu, kind), FROM_SIBLINGS);
	consider(account, cpu->usual_khz, FROM_HISTORY);
	consider(account, table_khz, FROM_TURBO_TABLE);
	is_sized = account->expected_from > FROM_BASE &&
		   cpuclk_is_slow(cpu->khz, account->expected_khz, CPUCLK_SLOW_PERCENT);
	if (cpu->khz && !table_khz && !is_sized && is_held_down(cpu, kind))
		consider(account, cpu->top_khz * fmax(turbo_share, LEAST_TURBO_SHARE), FROM_TOP);
	/* Whatever is a dip is slow here too. */
	consider(account, cpu->least_khz, FROM_HISTORY);
}

void expect_clocks(const struct scene *scene, struct account *accounts)
{
	struct kind *all = resize_array(NULL, scene->count, sizeof(*all)), *end = all;
	struct kind **kinds = resize_array(NULL, scene->count, sizeof(*kinds));

	for_each_cpu(cpu, scene) {
		struct kind *kind = all;

		while (kind < end &&
		       !(kind->first->place.package == cpu->place.package && is_alike(kind->first, cpu)))
			kind++;
		if (kind == end) {
			*end++ = (struct kind){ .first = cpu };
			count_cores(scene, kind);
		}
		kinds[cpu - scene->cpus] = kind;
	}
	for (struct kind *kind = all; kind < end; kind++)
		compare_siblings(scene, kinds, kind);
	for (int i = 0; i < scene->count; i++) {
		accounts[i] = (struct account){ .cpu = &scene->cpus[i] };
		if (!scene->cpus[i].offline)
			expect_clock(&accounts[i], kinds[i]);
	}
	free(kinds);
	free(all);
}
