// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cgroup_scope.h"
#include "common/cli.h"
#include "common/table_writer.h"
#include "lib/module/fields.h"
#include "lib/module/history.h"
#include "lib/module/task_table.h"
#include "lib/system/clock.h"
#include "lib/system/topology.h"
#include "series.h"
#include "uapi/cpuclk.h"

#define LABEL(table, value, name) COLUMN(table, value, NULL, .label = name)
#define METRIC(table, value, name, ...) COLUMN(table, value, NULL, .metric = name, .help = __VA_ARGS__)

/* What does not change while a CPU exists. To read it for each write would cost more than all else. */
struct cpu_facts {
	struct topology topology;
	/* By cpufreq, for where the module does not know. */
	struct cpu_clocks clocks;
};

/* A series that a CPU has once for each state, or for each limit. */
struct word_row {
	int cpu;
	const char *word;
	uint64_t value;
};

/* Of the write that is being made. */
static struct cpu_clocks clocks[MAX_CPUS];
static uint64_t now_ns;

/* NULL for a CPU that has been offline all along, since the kernel does not describe those. */
static const struct cpu_facts *facts_of(const struct cpuclk_cpu *sample)
{
	static struct cpu_facts *known[MAX_CPUS];
	struct cpu_facts **facts = &known[sample->cpu];

	if (!*facts && strcmp(sample->state, "offline")) {
		*facts = resize_array(NULL, 1, sizeof(**facts));
		**facts = (struct cpu_facts){};
		topology_read(sample->cpu, &(*facts)->topology);
		clocks_complete(sample->cpu, &(*facts)->clocks);
	}
	return *facts;
}

static struct cell if_counted(const struct cpuclk_cpu *sample, uint64_t value)
{
	return sample->flags & CPUCLK_CPU_COUNTED ? cell_integer(value) : UNKNOWN;
}

static struct cell if_watched(const struct cpuclk_cpu *sample, uint64_t value)
{
	return clocks[sample->cpu].has_dips ? cell_integer(value) : UNKNOWN;
}

static uint64_t base_khz(const struct cpuclk_cpu *sample)
{
	return clocks[sample->cpu].base_khz ?: facts_of(sample) ? facts_of(sample)->clocks.base_khz : 0;
}

static void up_columns(struct table_writer *table, const void *up)
{
	METRIC(table, cell_integer(*(const bool *)up), "up",
	       "1 where the module could be read, else 0.");
}

static void total_columns(struct table_writer *table, const void *row)
{
	const struct cpuclk_cpu *sample = row;

	LABEL(table, cell_integer(sample->cpu), "cpu");
	for (const struct field *field = fields; field < fields + FIELD_COUNT; field++) {
		const struct column column = { .metric = field->metric, .help = field->help };

		COLUMN_OF(table, if_counted(sample, field_get(field, sample)), &column);
	}
	METRIC(table, if_counted(sample, (MAX(now_ns, sample->time_ns) - sample->time_ns) / 1000),
	       "sample_age_seconds", "Age of the sample when it was read.", .decimals = 6);
}

static void state_columns(struct table_writer *table, const void *data)
{
	const struct word_row *row = data;

	LABEL(table, cell_integer(row->cpu), "cpu");
	LABEL(table, cell_text(row->word), "state");
	METRIC(table, cell_integer(row->value), "state", "1 for the state that the CPU is in.");
}

static void rate_columns(struct table_writer *table, const void *row)
{
	const struct cpuclk_machine *machine = row;

	METRIC(table, cell_nonzero(machine->mperf_hz), "mperf_hertz",
	       "Rate of the reference cycles while a CPU runs.");
	METRIC(table, cell_nonzero(machine->tsc_hz), "tsc_hertz", "Rate of the TSC.");
}

#define PLACE(sample, id) cell_id(facts_of(sample) ? facts_of(sample)->topology.id : -1)

static void info_columns(struct table_writer *table, const void *row)
{
	const struct cpuclk_cpu *sample = row;

	LABEL(table, cell_integer(sample->cpu), "cpu");
	LABEL(table, PLACE(sample, core), "core");
	LABEL(table, PLACE(sample, die), "die");
	LABEL(table, PLACE(sample, package), "package");
	LABEL(table, PLACE(sample, node), "node");
	LABEL(table, cell_text(facts_of(sample) ? facts_of(sample)->topology.core_type : NULL), "type");
	METRIC(table, facts_of(sample) ? cell_integer(1) : UNKNOWN, "cpu_info",
	       "Always 1. The labels say where the CPU is.");
}

static void clock_columns(struct table_writer *table, const void *row)
{
	const struct cpuclk_cpu *sample = row;

	LABEL(table, cell_integer(sample->cpu), "cpu");
	METRIC(table, cell_nonzero(base_khz(sample) * 1e3), "base_hertz",
	       "The base clock that the processor states.");
	METRIC(table, cell_nonzero(clocks[sample->cpu].expected_khz * 1e3), "expected_hertz",
	       "The clock that its own history and its base clock lead to expect under the present load.");
	METRIC(table, if_watched(sample, clocks[sample->cpu].dips), "dips_total",
	       "Episodes in which work was held up by a clock well below the expected one.");
	METRIC(table, if_watched(sample, clocks[sample->cpu].dip_ns), "dip_seconds_total",
	       "Time spent in those episodes.", .decimals = 9);
}

static void limit_columns(struct table_writer *table, const void *data)
{
	const struct word_row *row = data;

	LABEL(table, cell_integer(row->cpu), "cpu");
	LABEL(table, cell_text(row->word), "limit");
	METRIC(table, cell_integer(row->value), "limited_seconds_total",
	       "Sampled busy time in which this limit held the clock back.", .decimals = 9);
}

static void cgroup_columns(struct table_writer *table, const void *row)
{
	const struct task_row *cgroup = row;

	LABEL(table, cell_text(cgroup->name), "cgroup");
	METRIC(table, cell_wide(&cgroup->aperf), "cgroup_aperf_cycles_total",
	       "Core clock cycles of the cgroup and its descendants.");
	METRIC(table, cell_wide(&cgroup->mperf), "cgroup_mperf_cycles_total",
	       "Reference cycles over the same running time.");
	METRIC(table, cell_wide(&cgroup->aperf_estimated), "cgroup_aperf_estimated_cycles_total",
	       "Those of the core clock cycles that were estimated across resets.");
	METRIC(table, cell_wide(&cgroup->mperf_estimated), "cgroup_mperf_estimated_cycles_total",
	       "Those of the reference cycles that were estimated across resets.");
}

void series_print_up(FILE *out, bool up)
{
	table_print_metrics(out, up_columns, &up, 1, sizeof(up));
}

/* All the known states, so that no series comes and goes, and that of a newer module. */
static void print_states(FILE *out, const struct snapshot *snapshot)
{
	static const char *const states[] = CPUCLK_STATE_NAMES;
	struct word_row *rows = resize_array(NULL, snapshot->count * (ARRAY_SIZE(states) + 1),
					     sizeof(*rows)), *row = rows;

	for_each_sample(sample, snapshot) {
		bool known = false;

		for (size_t i = 0; i < ARRAY_SIZE(states); i++, row++) {
			*row = (struct word_row){ sample->cpu, states[i], !strcmp(sample->state, states[i]) };
			known |= row->value;
		}
		if (!known)
			*row++ = (struct word_row){ sample->cpu, sample->state, 1 };
	}
	table_print_metrics(out, state_columns, rows, row - rows, sizeof(*rows));
	free(rows);
}

void series_print_cpus(FILE *out, const struct cpuclk_machine *machine,
		       const struct snapshot *snapshot)
{
	const struct cpuclk_cpu *samples = snapshot->samples;
	struct refusal ignored;

	now_ns = clock_ns(CLOCK_MONOTONIC) - machine->offset_ns;
	clocks_read(clocks, &ignored);
	table_print_metrics(out, total_columns, samples, snapshot->count, sizeof(*samples));
	print_states(out, snapshot);
	table_print_metrics(out, rate_columns, machine, 1, sizeof(*machine));
	table_print_metrics(out, info_columns, samples, snapshot->count, sizeof(*samples));
	table_print_metrics(out, clock_columns, samples, snapshot->count, sizeof(*samples));
}

int series_print_limits(FILE *out, const struct snapshot *snapshot, struct refusal *refusal)
{
	static struct cpu_limits cpus[MAX_CPUS];
	static struct word_row rows[MAX_CPUS * LIMITS];
	int error = limits_read(cpus, refusal), count = 0;

	if (error)
		return error;
	for_each_sample(sample, snapshot)
		for (int i = 0; cpus[sample->cpu].known && i < LIMITS; i++)
			rows[count++] = (struct word_row){ sample->cpu, limit_names[i],
							   cpus[sample->cpu].limited_ns[i] };
	table_print_metrics(out, limit_columns, rows, count, sizeof(*rows));
	return 0;
}

static unsigned int depth_of(const char *path)
{
	unsigned int depth = 0;

	for (; *path; path++)
		depth += path[0] == '/' && path[1];
	return depth;
}

int series_print_cgroups(FILE *out, unsigned int depth, struct refusal *refusal)
{
	static const char *warning;
	struct task_table table;
	int error = task_table_read(&table, TASKS_CGROUPS, refusal), count = 0;

	if (error)
		return error;
	if (!warning) {
		warning = cgroup_scope_warning(&table);
		if (warning)
			warnx("%s", warning);
	}
	for (const struct task_row *row = table.rows; row < table.rows + table.count; row++)
		if (row->known && row->name && depth_of(row->name) <= depth)
			table.rows[count++] = *row;
	table_print_metrics(out, cgroup_columns, table.rows, count, sizeof(*table.rows));
	task_table_free(&table);
	return 0;
}
