// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "event_set.h"
#include "file.h"

/* Returns whether any CPU is left in @affinity. */
static bool keep_cpus_of(const struct core_kind *kind, struct affinity *affinity)
{
	char path[128], *line;
	struct cpu_list *cpus = malloc(sizeof(*cpus));

	snprintf(path, sizeof(path), PMU_FOLDER "%s/cpus", kind->name);
	line = file_text(path);
	if (line && cpus && !scan_cpus(line, cpus))
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			if (!cpus->has[cpu])
				CPU_CLR_S(cpu, sizeof(*affinity), affinity->cpus);
	free(line);
	free(cpus);
	return CPU_COUNT_S(sizeof(*affinity), affinity->cpus);
}

void counters_init(struct counters *counters)
{
	memset(counters, 0, sizeof(*counters));
	counters->kind_count = pmu_find_core_kinds(counters->kinds);
	counters->in_reach[0] = true;
	counters->in_reach[SOFTWARE_PMU] = true;
	if (counters->kind_count == 1)
		return;
	sched_getaffinity(0, sizeof(counters->allowed), counters->allowed.cpus);
	for (int kind = 0; kind < counters->kind_count; kind++) {
		counters->allowed_on[kind] = counters->allowed;
		counters->in_reach[kind] = keep_cpus_of(&counters->kinds[kind],
							&counters->allowed_on[kind]);
	}
}

bool counters_exist(const struct counters *counters)
{
	int type;

	return !file_inode(PMU_FOLDER) || pmu_number(counters->kinds[0].name, "type", "", &type);
}

void counters_define(struct counters *counters, int number, const struct perf_event_attr *attr,
		     bool everywhere)
{
	memset(&counters->list[number], 0, sizeof(struct counter));
	for (int i = 0; i < counters->kind_count; i++) {
		const struct core_kind *kind = &counters->kinds[i];
		struct perf_event_attr own = *attr;

		own.size = sizeof(own);
		if (own.type == PERF_TYPE_HARDWARE || own.type == PERF_TYPE_HW_CACHE)
			own.config = pmu_generic_config(kind, own.config);
		else if (kind->type && everywhere)
			own.type = kind->type;
		else if (kind->type && own.type != (uint32_t)kind->type)
			continue;
		counters->list[number].attr[i] = own;
	}
}

void counters_confine(struct counters *counters, int number, int kind)
{
	struct counter *counter = &counters->list[number];

	for (int other = 0; other < counters->kind_count; other++) {
		if (other == kind)
			continue;
		counter->time_only |= ITEM(other);
		counter->attr[other] = (struct perf_event_attr){
			.size = sizeof(struct perf_event_attr),
			.type = PERF_TYPE_HARDWARE,
			.config = pmu_generic_config(&counters->kinds[other], PERF_COUNT_HW_CPU_CYCLES),
			.exclude_kernel = 1,
		};
	}
}

bool counters_define_software(struct counters *counters, int number, const char *pmu,
			      const char *name)
{
	char file[64];
	int type, config;

	snprintf(file, sizeof(file), "events/%s", name);
	if (!pmu_number(pmu, "type", "", &type) || !pmu_number(pmu, file, "event=", &config))
		return false;
	counters->list[number] = (struct counter){
		.attr[SOFTWARE_PMU] = {
			.size = sizeof(struct perf_event_attr),
			.type = type,
			.config = config,
		},
	};
	return true;
}

static int try_pmu(const struct counters *counters, uint64_t set, int pmu, bool must_advance)
{
	bool move = pmu != SOFTWARE_PMU && counters->kind_count > 1;
	struct event_set events = { 0 };
	struct gains gains;
	int error;

	if (move)
		sched_setaffinity(0, sizeof(struct affinity), counters->allowed_on[pmu].cpus);
	error = event_set_add(&events, counters, set, 1U << pmu, 0) ?: event_set_begin(&events);
	/* Long enough for a counter that moves in steps. */
	for (int i = 0; must_advance && events.count && i < 10000; i++)
		__asm__ __volatile__("");
	error = error ?: event_set_end(&events, &gains);
	if (move)
		sched_setaffinity(0, sizeof(struct affinity), counters->allowed.cpus);
	for (int i = 0; i < events.count && !error; i++) {
		int number = events.list[i].counter;

		error = gains.missed & ITEM(number) ? -EBUSY : must_advance && !gains.counts[number] ? -ENODATA : 0;
	}
	event_set_close(&events);
	return error;
}

int counters_try(const struct counters *counters, uint64_t set, bool must_advance)
{
	int error = 0;

	for (int pmu = 0; pmu < PMUS && !error; pmu++)
		if (counters->in_reach[pmu])
			error = try_pmu(counters, set, pmu, must_advance);
	return error;
}

int counters_try_alone(struct counters *counters, int number)
{
	int result = -ENOENT;

	for (int kind = 0; kind < counters->kind_count; kind++) {
		struct perf_event_attr *attr = &counters->list[number].attr[kind];
		int error;

		if (!attr->size || !counters->in_reach[kind] ||
		    counters->list[number].time_only & ITEM(kind))
			continue;
		error = try_pmu(counters, ITEM(number), kind, false);
		if (error == -ENOENT || error == -EINVAL || error == -EOPNOTSUPP)
			attr->size = 0;
		else if (result == -ENOENT || error)
			result = error;
	}
	return result;
}
