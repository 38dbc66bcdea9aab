// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/history.h"
#include "lib/topology.h"
#include "series.h"

#define for_each_sample(sample, snapshot) \
	for (const struct cpuclk_cpu *sample = (snapshot)->samples; \
	     sample < (snapshot)->samples + (snapshot)->count; sample++)

void series_describe(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP cpuclk_%s %s\n# TYPE cpuclk_%s %s\n", name, help, name, type);
}

static void print_counter(FILE *out, const struct field *field, const struct snapshot *snapshot)
{
	series_describe(out, field->metric, "counter", field->help);
	for_each_sample(sample, snapshot)
		if (sample->flags & CPUCLK_CPU_COUNTED)
			fprintf(out, "cpuclk_%s{cpu=\"%d\"} %" PRIu64 "\n", field->metric,
				sample->cpu, field_get(field, sample));
}

static void print_state(FILE *out, int cpu, const char *state, bool holds)
{
	fprintf(out, "cpuclk_state{cpu=\"%d\",state=\"%s\"} %d\n", cpu, state, holds);
}

/* All the known states, so that no series comes and goes, and that of a newer module. */
static void print_states(FILE *out, const struct cpuclk_cpu *sample)
{
	static const char *const states[] = {
		"running", "idle", "stale", "offline", "unsupported",
	};
	bool known = false;

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		bool holds = !strcmp(sample->state, states[i]);

		print_state(out, sample->cpu, states[i], holds);
		known |= holds;
	}
	if (!known)
		print_state(out, sample->cpu, sample->state, true);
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

/* With all nine decimals, which a double would lose after three months. */
static void print_seconds(FILE *out, uint64_t ns)
{
	fprintf(out, " %llu.%09llu\n", ns / NS_PER_S, ns % NS_PER_S);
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
			fprintf(out, "cpuclk_base_hertz{cpu=\"%d\"} %" PRIu64 "\n", sample->cpu,
				khz * 1000);
	}
	series_describe(out, "dips_total", "counter", "Episodes of busy running below the base clock.");
	for_each_sample(sample, snapshot)
		if (cpus[sample->cpu].has_dips)
			fprintf(out, "cpuclk_dips_total{cpu=\"%d\"} %" PRIu64 "\n", sample->cpu,
				cpus[sample->cpu].dips);
	series_describe(out, "dip_seconds_total", "counter", "Time spent in those episodes.");
	for_each_sample(sample, snapshot) {
		if (cpus[sample->cpu].has_dips) {
			fprintf(out, "cpuclk_dip_seconds_total{cpu=\"%d\"}", sample->cpu);
			print_seconds(out, cpus[sample->cpu].dip_ns);
		}
	}
}

/* Only for a privileged writer. */
static void print_limits(FILE *out, const struct snapshot *snapshot)
{
	static struct cpu_limits cpus[MAX_CPUS];
	struct refusal refusal;

	if (limits_read(cpus, &refusal))
		return;
	series_describe(out, "limited_seconds_total", "counter",
			"Sampled busy time in which this limit held the clock back.");
	for_each_sample(sample, snapshot) {
		for (int i = 0; cpus[sample->cpu].known && i < LIMITS; i++) {
			fprintf(out, "cpuclk_limited_seconds_total{cpu=\"%d\",limit=\"%s\"}",
				sample->cpu, limit_names[i]);
			print_seconds(out, cpus[sample->cpu].limited_ns[i]);
		}
	}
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
			fprintf(out, "cpuclk_sample_age_seconds{cpu=\"%d\"} %.6f\n", sample->cpu,
				now_ns > sample->time_ns ? (now_ns - sample->time_ns) / 1e9 : 0);
	series_describe(out, "state", "gauge", "1 for the state that the CPU is in.");
	for_each_sample(sample, snapshot)
		print_states(out, sample);
	print_rate(out, "mperf_hertz", "Rate of the reference cycles while a CPU runs.",
		   machine->mperf_hz);
	print_rate(out, "tsc_hertz", "Rate of the TSC.", machine->tsc_hz);
	print_info(out, snapshot);
	print_clocks(out, snapshot);
	print_limits(out, snapshot);
}
