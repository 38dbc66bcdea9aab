// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cli.h"
#include "lib/module/fields.h"
#include "lib/module/history.h"
#include "lib/system/clock.h"
#include "lib/system/topology.h"
#include "series.h"
#include "uapi/cpuclk.h"

#define for_each_sample(sample, snapshot) \
	for (const struct cpuclk_cpu *sample = (snapshot)->samples; \
	     sample < (snapshot)->samples + (snapshot)->count; sample++)

void series_describe(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP cpuclk_%s %s\n# TYPE cpuclk_%s %s\n", name, help, name, type);
}

/* With at least @width digits. */
static char *put_digits(char *end, uint64_t number, int width)
{
	char digits[20], *start = digits + sizeof(digits);

	do
		*--start = '0' + number % 10;
	while ((number /= 10) || digits + sizeof(digits) - start < width);
	return mempcpy(end, start, digits + sizeof(digits) - start);
}

/* A line for a CPU, which may have one more label. Its value is @value over 10 to the @decimals. */
struct series {
	const char *name, *label, *word;
	uint64_t value;
	int decimals;
};

/* There are some twenty lines for each CPU, and fprintf() takes four times as long as this. */
static void print_series(FILE *out, const struct cpuclk_cpu *sample, struct series series)
{
	char line[160], *end = stpcpy(stpcpy(line, "cpuclk_"), series.name);

	end = put_digits(stpcpy(end, "{cpu=\""), sample->cpu, 1);
	if (series.label)
		end = stpcpy(stpcpy(stpcpy(stpcpy(end, "\","), series.label), "=\""), series.word);
	end = put_digits(stpcpy(end, "\"} "), series.value, series.decimals + 1);
	if (series.decimals) {
		memmove(end - series.decimals + 1, end - series.decimals, series.decimals);
		end[-series.decimals] = '.';
		end++;
	}
	*end++ = '\n';
	fwrite_unlocked(line, 1, end - line, out);
}

#define PRINT_SERIES(out, sample, ...) print_series(out, sample, (struct series){ .name = __VA_ARGS__ })

static void print_counter(FILE *out, const struct field *field, const struct snapshot *snapshot)
{
	series_describe(out, field->metric, "counter", field->help);
	for_each_sample(sample, snapshot)
		if (sample->flags & CPUCLK_CPU_COUNTED)
			PRINT_SERIES(out, sample, field->metric, .value = field_get(field, sample));
}

/* All the known states, so that no series comes and goes, and that of a newer module. */
static void print_states(FILE *out, const struct cpuclk_cpu *sample)
{
	static const char *const states[] = { CPUCLK_STATE_NAMES() };
	bool known = false;

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		bool holds = !strcmp(sample->state, states[i]);

		PRINT_SERIES(out, sample, "state", .label = "state", .word = states[i], .value = holds);
		known |= holds;
	}
	if (!known)
		PRINT_SERIES(out, sample, "state", .label = "state", .word = sample->state, .value = 1);
}

static void print_rate(FILE *out, const char *name, const char *help, uint64_t hz)
{
	series_describe(out, name, "gauge", help);
	if (hz)
		fprintf(out, "cpuclk_%s %" PRIu64 "\n", name, hz);
}

/* What does not change while a CPU exists. To read it for each write would cost more than all else. */
struct fixed {
	struct topology topology;
	/* By cpufreq, for where the module does not know. */
	struct cpu_clocks clocks;
};

/* NULL for a CPU that has been offline all along, since the kernel does not describe those. */
static const struct fixed *fixed_facts(const struct cpuclk_cpu *sample)
{
	static struct fixed *known[MAX_CPUS];
	struct fixed **facts = &known[sample->cpu];

	if (!*facts && strcmp(sample->state, "offline")) {
		*facts = resize_array(NULL, 1, sizeof(**facts));
		**facts = (struct fixed){};
		topology_read(sample->cpu, &(*facts)->topology);
		clocks_complete(sample->cpu, &(*facts)->clocks);
	}
	return *facts;
}

/* To Prometheus a label that is left out is an empty one. */
static void print_id(FILE *out, const char *label, int id)
{
	if (id >= 0)
		fprintf(out, ",%s=\"%d\"", label, id);
}

static void print_info(FILE *out, const struct snapshot *snapshot)
{
	series_describe(out, "cpu_info", "gauge", "Always 1. The labels say where the CPU is.");
	for_each_sample(sample, snapshot) {
		const struct fixed *facts = fixed_facts(sample);

		if (!facts)
			continue;
		fprintf(out, "cpuclk_cpu_info{cpu=\"%d\"", sample->cpu);
		print_id(out, "core", facts->topology.core);
		print_id(out, "die", facts->topology.die);
		print_id(out, "package", facts->topology.package);
		print_id(out, "node", facts->topology.node);
		fprintf(out, ",type=\"%s\"} 1\n", facts->topology.core_type);
	}
}

/* An older module has no such table, which leaves these metrics without series. */
static void print_clocks(FILE *out, const struct snapshot *snapshot)
{
	static struct cpu_clocks cpus[MAX_CPUS];
	struct refusal refusal;

	clocks_read(cpus, &refusal);
	series_describe(out, "base_hertz", "gauge", "The base clock that the processor states.");
	for_each_sample(sample, snapshot) {
		const struct fixed *facts = fixed_facts(sample);
		uint64_t khz = cpus[sample->cpu].base_khz ?: facts ? facts->clocks.base_khz : 0;

		if (khz)
			PRINT_SERIES(out, sample, "base_hertz", .value = khz * 1000);
	}
	series_describe(out, "dips_total", "counter", "Episodes of busy running below the base clock.");
	for_each_sample(sample, snapshot)
		if (cpus[sample->cpu].has_dips)
			PRINT_SERIES(out, sample, "dips_total", .value = cpus[sample->cpu].dips);
	series_describe(out, "dip_seconds_total", "counter", "Time spent in those episodes.");
	for_each_sample(sample, snapshot)
		if (cpus[sample->cpu].has_dips)
			PRINT_SERIES(out, sample, "dip_seconds_total",
				     .value = cpus[sample->cpu].dip_ns, .decimals = 9);
}

int series_print_limits(FILE *out, const struct snapshot *snapshot, struct refusal *refusal)
{
	static struct cpu_limits cpus[MAX_CPUS];
	int error = limits_read(cpus, refusal);

	if (error)
		return error;
	series_describe(out, "limited_seconds_total", "counter",
			"Sampled busy time in which this limit held the clock back.");
	for_each_sample(sample, snapshot)
		for (int i = 0; cpus[sample->cpu].known && i < LIMITS; i++)
			PRINT_SERIES(out, sample, "limited_seconds_total", .label = "limit",
				     .word = limit_names[i], .value = cpus[sample->cpu].limited_ns[i],
				     .decimals = 9);
	return 0;
}

void series_print_up(FILE *out, bool up)
{
	series_describe(out, "up", "gauge", "1 where the module could be read, else 0.");
	fprintf(out, "cpuclk_up %d\n", up);
}

void series_print_cpus(FILE *out, const struct cpuclk_machine *machine,
		       const struct snapshot *snapshot)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) - machine->offset_ns;

	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (fields[i].metric)
			print_counter(out, &fields[i], snapshot);
	series_describe(out, "sample_age_seconds", "gauge", "Age of the sample when it was read.");
	for_each_sample(sample, snapshot)
		if (sample->flags & CPUCLK_CPU_COUNTED)
			PRINT_SERIES(out, sample, "sample_age_seconds", .decimals = 6,
				     .value = (MAX(now_ns, sample->time_ns) - sample->time_ns) / 1000);
	series_describe(out, "state", "gauge", "1 for the state that the CPU is in.");
	for_each_sample(sample, snapshot)
		print_states(out, sample);
	print_rate(out, "mperf_hertz", "Rate of the reference cycles while a CPU runs.",
		   machine->mperf_hz);
	print_rate(out, "tsc_hertz", "Rate of the TSC.", machine->tsc_hz);
	print_info(out, snapshot);
	print_clocks(out, snapshot);
}
