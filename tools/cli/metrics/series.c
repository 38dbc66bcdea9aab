// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "common/cli.h"
#include "common/text.h"
#include "lib/module/fields.h"
#include "series.h"
#include "uapi/cpuclk.h"

/* With more groups, only the two kinds of cycles are kept apart, so that eight packages take under 100 series. */
#define MAX_FULL_GROUPS 3

/* One CPU, or the sum of a group. */
struct totals {
	int cpu;
	const struct topology *group;
	/* The CPUs that no sum holds. With other members a sum is another series, and so never falls or leaps. */
	const char *without;
	bool has_cycles, has_rest, has_dips, has_limits;
	__uint128_t fields[FIELD_COUNT], age_us, lost_ns, dips, dip_ns, limited_ns[LIMITS];
};

/* A series that comes once for each state, or for each limit. */
struct word_row {
	const struct totals *totals;
	int cpu;
	const char *word;
	__uint128_t value;
};

#define WIDE_IF(condition, value) ((condition) ? cell_wide(&(value)) : UNKNOWN)

#define TOTALS_LABELS(table, totals) do {				\
	LABEL(table, cell_id((totals)->cpu), "cpu");			\
	GROUP_LABELS(table, (totals)->group);				\
	LABEL(table, cell_text((totals)->without), "without_cpus");	\
} while (0)

static void up_columns(struct table_writer *table, const void *row)
{
	const struct reading *reading = row;

	METRIC(table, cell_integer(!!reading->method), "up", "1 where the module or perf reads the clocks, else 0.");
	METRIC(table, cell_integer(reading->has_counters), "has_counters",
	       "0 where the processor shows no clock counters, as in most virtual machines.");
	METRIC(table, cell_nonzero(reading->count ? reading->mperf_hz : 0), "mperf_hertz",
	       "Rate of the reference cycles while a CPU runs.");
	METRIC(table, cell_nonzero(reading->count ? reading->tsc_hz : 0), "tsc_hertz", "Rate of the TSC.");
}

static void method_columns(struct table_writer *table, const void *row)
{
	LABEL(table, cell_text(row), "method");
	METRIC(table, cell_integer(1), "method_info", "Always 1. The label says what reads the clocks.");
}

static void model_columns(struct table_writer *table, const void *row)
{
	LABEL(table, cell_text(row), "model");
	METRIC(table, cell_integer(1), "processor_info", "Always 1. The label has the processor's name.");
}

static void total_columns(struct table_writer *table, const void *row)
{
	const struct totals *totals = row;

	TOTALS_LABELS(table, totals);
	for (const struct field *field = fields; field < fields + FIELD_COUNT; field++) {
		const struct column column = { .metric = field->metric, .help = field->help };
		bool is_cycles = field->offset == offsetof(struct cpuclk_cpu, aperf) || field->offset == offsetof(struct cpuclk_cpu, mperf);

		COLUMN_OF(table, WIDE_IF(is_cycles ? totals->has_cycles : totals->has_rest, totals->fields[field - fields]), &column);
	}
	METRIC(table, WIDE_IF(totals->has_rest, totals->age_us), "sample_age_seconds", "Age of the sample when it was read.", .decimals = 6);
	METRIC(table, WIDE_IF(totals->has_rest, totals->lost_ns), "lost_interval_seconds_total",
	       "Time whose cycles are missing from the totals, as after a reset by perf.", .decimals = 9);
	METRIC(table, WIDE_IF(totals->has_dips, totals->dips), "dips_total",
	       "Episodes in which work was held up by a clock well below the expected one.");
	METRIC(table, WIDE_IF(totals->has_dips, totals->dip_ns), "dip_seconds_total", "Time spent in those episodes.", .decimals = 9);
}

static void state_columns(struct table_writer *table, const void *data)
{
	const struct word_row *row = data;

	LABEL(table, cell_integer(row->cpu), "cpu");
	LABEL(table, cell_text(row->word), "state");
	METRIC(table, cell_wide(&row->value), "state", "1 for the state that the CPU is in.");
}

#define PLACE(cpu, id) cell_id((cpu)->place->id)

static void info_columns(struct table_writer *table, const void *row)
{
	const struct cpu_reading *cpu = row;

	LABEL(table, cell_integer(cpu->sample.cpu), "cpu");
	LABEL(table, PLACE(cpu, core), "core");
	LABEL(table, PLACE(cpu, die), "die");
	LABEL(table, PLACE(cpu, package), "package");
	LABEL(table, PLACE(cpu, node), "node");
	LABEL(table, cell_text(cpu->place->core_type), "type");
	METRIC(table, cpu->place ? cell_integer(1) : UNKNOWN, "cpu_info", "Always 1. The labels say where the CPU is.");
}

static void clock_columns(struct table_writer *table, const void *row)
{
	const struct cpu_reading *cpu = row;

	LABEL(table, cell_integer(cpu->sample.cpu), "cpu");
	METRIC(table, cell_nonzero(cpu->clocks.base_khz * 1e3), "base_hertz", "The base clock that the processor states.");
	METRIC(table, cell_nonzero(cpu->clocks.expected_khz * 1e3), "expected_hertz",
	       "The clock that its own history and its base clock lead to expect under the present load.");
}

static void limit_columns(struct table_writer *table, const void *data)
{
	const struct word_row *row = data;

	TOTALS_LABELS(table, row->totals);
	LABEL(table, cell_text(row->word), "limit");
	METRIC(table, cell_wide(&row->value), "limited_seconds_total",
	       "Sampled busy time in which this limit held the clock back.", .decimals = 9);
}

static void add_cpu(struct totals *totals, const struct cpu_reading *cpu, uint64_t now_ns)
{
	totals->has_cycles = totals->has_rest = cpu->sample.flags & CPUCLK_CPU_COUNTED;
	totals->has_dips |= cpu->clocks.has_dips;
	totals->has_limits |= cpu->limits.known;
	for (size_t i = 0; i < FIELD_COUNT; i++)
		totals->fields[i] += field_get(&fields[i], &cpu->sample);
	totals->age_us = MAX(totals->age_us, (MAX(now_ns, cpu->sample.time_ns) - cpu->sample.time_ns) / 1000);
	totals->lost_ns += cpu->lost_ns;
	totals->dips += cpu->clocks.dips;
	totals->dip_ns += cpu->clocks.dip_ns;
	for (int i = 0; i < LIMITS; i++)
		totals->limited_ns[i] += cpu->limits.limited_ns[i];
}

static bool is_summed(const struct cpu_reading *cpu)
{
	return cpu->sample.flags & CPUCLK_CPU_COUNTED && cpu->place && strcmp(cpu->sample.state, "offline");
}

static int sum_groups(const struct reading *reading, struct totals *rows)
{
	static struct cpu_list left_out;
	struct totals all = { .cpu = -1 };
	int count = 0;

	memset(&left_out, 0, sizeof(left_out));
	for_each_reading(cpu, reading)
		left_out.has[cpu->sample.cpu] = !is_summed(cpu);
	all.without = memchr(left_out.has, true, MAX_CPUS) ? text_of_cpus(&left_out) : NULL;
	for_each_reading(cpu, reading) {
		struct totals *row = rows;

		if (!is_summed(cpu))
			continue;
		while (row < rows + count && !is_same_group(row->group, cpu->place))
			row++;
		if (row == rows + count)
			rows[count++] = (struct totals){ .cpu = -1, .group = cpu->place, .without = all.without };
		add_cpu(row, cpu, reading->now_ns);
		add_cpu(&all, cpu, reading->now_ns);
	}
	if (count <= MAX_FULL_GROUPS)
		return count;
	for (int i = 0; i < count; i++)
		rows[i].has_rest = rows[i].has_dips = rows[i].has_limits = false;
	all.has_cycles = false;
	rows[count] = all;
	return count + 1;
}

/* Sets a new array, and returns its length. */
static int list_totals(const struct reading *reading, bool by_package, struct totals **rows)
{
	*rows = resize_array(NULL, reading->count + 1, sizeof(**rows));
	if (by_package)
		return sum_groups(reading, *rows);
	for (int i = 0; i < reading->count; i++) {
		(*rows)[i] = (struct totals){ .cpu = reading->cpus[i].sample.cpu };
		add_cpu(&(*rows)[i], &reading->cpus[i], reading->now_ns);
	}
	return reading->count;
}

/* All the known states, so that no series comes and goes, and that of a newer module. */
static void print_states(FILE *out, const struct reading *reading)
{
	static const char *const states[] = CPUCLK_STATE_NAMES;
	struct word_row *rows = resize_array(NULL, reading->count * (ARRAY_SIZE(states) + 1), sizeof(*rows)), *row = rows;

	for_each_reading(cpu, reading) {
		bool known = false;

		for (size_t i = 0; i < ARRAY_SIZE(states); i++, row++) {
			*row = (struct word_row){ NULL, cpu->sample.cpu, states[i], !strcmp(cpu->sample.state, states[i]) };
			known |= row->value;
		}
		if (!known)
			*row++ = (struct word_row){ NULL, cpu->sample.cpu, cpu->sample.state, 1 };
	}
	table_print_metrics(out, state_columns, rows, row - rows, sizeof(*rows));
	free(rows);
}

void series_print(FILE *out, const struct reading *reading, bool by_package)
{
	struct totals *rows;
	int count;

	table_print_metrics(out, up_columns, reading, 1, 0);
	table_print_metrics(out, method_columns, method_names[reading->method], !!reading->method, 0);
	table_print_metrics(out, model_columns, reading->model, *reading->model && (reading->count || reading->verdict), 0);
	if (!reading->count)
		return;
	count = list_totals(reading, by_package, &rows);
	table_print_metrics(out, total_columns, rows, count, sizeof(*rows));
	free(rows);
	if (by_package)
		return;
	print_states(out, reading);
	table_print_metrics(out, info_columns, reading->cpus, reading->count, sizeof(*reading->cpus));
	table_print_metrics(out, clock_columns, reading->cpus, reading->count, sizeof(*reading->cpus));
}

void series_print_limits(FILE *out, const struct reading *reading, bool by_package)
{
	struct totals *all;
	int count = list_totals(reading, by_package, &all);
	struct word_row *rows = resize_array(NULL, (count + 1) * LIMITS, sizeof(*rows)), *row = rows;

	for (const struct totals *totals = all; totals < all + count; totals++)
		for (int i = 0; totals->has_limits && i < LIMITS; i++)
			*row++ = (struct word_row){ totals, 0, limit_names[i], totals->limited_ns[i] };
	table_print_metrics(out, limit_columns, rows, row - rows, sizeof(*rows));
	free(rows);
	free(all);
}
