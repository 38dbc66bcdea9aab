// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cli.h"
#include "common/signals.h"
#include "common/text.h"
#include "lib/module/absence.h"
#include "lib/module/module_files.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "reading.h"
#include "verdict_series.h"
#include "why/watches.h"

#define FIRST_WATCH_NS	NS_PER_S
/* To try perf again takes the timing of the TSC. */
#define RETRY_NS	(60 * NS_PER_S)
#define CARRY		"# perf's totals: "

/* NULL until the module has first been found. */
static struct cpuclk_machine *module;
static struct snapshot by_module;
static struct method_choice choice;

static struct watches watches = { .scene = { .records = true, .exports = true } };
static uint64_t begun_ns, opened_ns;

/* These outlast the monitor, which starts again from 0 after a suspend or a hotplug. */
static struct perf_total {
	struct cpuclk_cpu sum, last;
	uint64_t lost_ns;
} *by_perf[MAX_CPUS];

static struct perf_total *perf_total_of(unsigned int cpu)
{
	if (!by_perf[cpu]) {
		by_perf[cpu] = resize_array(NULL, 1, sizeof(**by_perf));
		*by_perf[cpu] = (struct perf_total){};
	}
	return by_perf[cpu];
}

static const struct monitor *perf_monitor(void)
{
	return watches.scene.is_watching && clocks_monitor()->choice.method == METHOD_PERF ? clocks_monitor() : NULL;
}

static void add_perf_sample(struct perf_total *total, const struct cpuclk_cpu *new)
{
	const struct cpuclk_cpu *last = &total->last;
	struct cpuclk_cpu sum = *new;
	bool follows = !(new->flags & CPUCLK_CPU_GAP) && new->tsc >= last->tsc;

	sum.aperf = total->sum.aperf + (follows ? new->aperf - last->aperf : 0);
	sum.mperf = total->sum.mperf + (follows ? new->mperf - last->mperf : 0);
	sum.tsc = total->sum.tsc + (follows ? new->tsc - last->tsc : 0);
	sum.resets = total->sum.resets + new->resets - MIN(last->resets, new->resets);
	if (!follows && last->time_ns && new->time_ns > last->time_ns && strcmp(last->state, "offline"))
		total->lost_ns += new->time_ns - last->time_ns;
	total->sum = sum;
	total->last = *new;
}

static void add_perf_samples(void)
{
	if (perf_monitor())
		for_each_sample(sample, &perf_monitor()->snapshot)
			add_perf_sample(perf_total_of(sample->cpu), sample);
}

static void begin_watches(void)
{
	watches_begin(&watches);
	add_perf_samples();
	begun_ns = opened_ns = clock_ns(CLOCK_MONOTONIC);
}

static void end_watch(struct reading *reading, bool is_last)
{
	const char *broken = watches_end(&watches);

	begun_ns = clock_ns(CLOCK_MONOTONIC);
	add_perf_samples();
	free(reading->verdict);
	reading->verdict = broken ? NULL : verdict_series(&watches.scene, watches.accounts);
	if (!broken && is_last)
		return;
	if (broken || (!watches.scene.is_watching && begun_ns - opened_ns > RETRY_NS))
		begin_watches();
	else
		watches_next(&watches);
}

/* Without sysfs there is nothing to watch, and the module's refusal says so. */
static void start_watching(struct reading *reading, const struct reading_request *request, bool waits)
{
	static struct cpu_list cpus;

	if (!cpus_present(&cpus) || !cpus_online(&cpus) || !memchr(cpus.has, true, MAX_CPUS))
		return;
	watches.scene.wanted_method = request->method;
	watches.scene.forgoes_privilege = request->is_shared && !request->with_limits;
	watches.watch_ns = MAX(request->interval_ns, FIRST_WATCH_NS);
	begin_watches();
	if (!waits)
		return;
	sleep_until(begun_ns + MAX(MIN(request->interval_ns ?: FIRST_WATCH_NS, FIRST_WATCH_NS), MIN_WATCH_NS));
	end_watch(reading, !request->interval_ns);
}

/* Returns whether it has counts. */
static bool read_module(const struct reading_request *request)
{
	/* A module without a source takes no samples, and so updates its rates only at an open. */
	if (module && !module->mperf_hz) {
		cpuclk_machine_close(module);
		module = NULL;
		by_module.count = 0;
	}
	if (request->method > METHOD_MODULE ||
	    (!module && machine_open(&module, request->is_shared ? MACHINE_PUBLIC : 0, METHOD_MODULE, &choice)))
		return false;
	/* New samples wake every CPU, so only a single write to standard output asks for them. */
	module->now = !request->is_shared && !request->interval_ns;
	if (snapshot_take(&by_module, module))
		choice.why_not[METHOD_MODULE] = module->refusal;
	for_each_sample(sample, &by_module)
		if (sample->flags & CPUCLK_CPU_COUNTED)
			return true;
	return by_module.count && module->mperf_hz;
}

static bool is_withheld(const struct reading_request *request)
{
	return request->is_shared && !request->ignores_restrict &&
	       (by_module.count ? module->restricted : file_switch(PARAMETER_DIR "restrict") > 0);
}

/* What does not change while a CPU exists is read once: to read it for each write would cost more than all else. */
static void add_facts(struct cpu_reading *cpu)
{
	static struct cpu_facts {
		struct topology place;
		struct cpu_clocks by_cpufreq;
	} *known[MAX_CPUS];
	struct cpu_facts **facts = &known[cpu->sample.cpu];

	if (!*facts && strcmp(cpu->sample.state, "offline")) {
		*facts = resize_array(NULL, 1, sizeof(**facts));
		**facts = (struct cpu_facts){};
		topology_read(cpu->sample.cpu, &(*facts)->place);
		clocks_complete(cpu->sample.cpu, &(*facts)->by_cpufreq);
	}
	cpu->place = *facts ? &(*facts)->place : NULL;
	cpu->clocks.base_khz = cpu->clocks.base_khz ?: *facts ? (*facts)->by_cpufreq.base_khz : 0;
}

/* Totals by perf start from 0 after a time by the module, since to go on from older ones would be a leap. */
static void take_cpus(struct reading *reading, const struct cpuclk_machine *machine, const struct snapshot *snapshot)
{
	static struct cpu_clocks clocks[MAX_CPUS];

	reading->mperf_hz = machine->mperf_hz;
	reading->tsc_hz = machine->tsc_hz;
	reading->now_ns = clock_ns(CLOCK_MONOTONIC) - machine->offset_ns;
	reading->count = snapshot->count;
	reading->cpus = resize_array(reading->cpus, snapshot->count, sizeof(*reading->cpus));
	clocks_read(clocks, &(struct refusal){ 0 });
	for_each_reading(cpu, reading) {
		const struct cpuclk_cpu *sample = &snapshot->samples[cpu - reading->cpus];
		struct perf_total *total = by_perf[sample->cpu];

		if (total && machine == module) {
			*total = (struct perf_total){ .last = total->last };
			total->last.time_ns = 0;
		}
		*cpu = (struct cpu_reading){ machine == module ? *sample : total->sum, total ? total->lost_ns : 0,
					     .clocks = clocks[sample->cpu] };
		add_facts(cpu);
	}
}

void reading_take(struct reading *reading, const struct reading_request *request)
{
	static struct processor processor;
	bool has_counts;

	/* A write that comes a little early, as after one that was late, still ends the watch. */
	if (begun_ns && clock_ns(CLOCK_MONOTONIC) - begun_ns > MIN_WATCH_NS * 3 / 4)
		end_watch(reading, false);
	has_counts = read_module(request);
	if (!begun_ns && !is_withheld(request) && (request->interval_ns || request->needs_verdict || !has_counts)) {
		start_watching(reading, request, request->needs_verdict || !has_counts);
		has_counts = read_module(request);
	}
	if (!reading->model)
		processor_read(&processor);
	reading->model = processor.name;
	reading->method = has_counts ? METHOD_MODULE : perf_monitor() ? METHOD_PERF : METHOD_AUTO;
	reading->has_counters = reading->method || (!by_module.count && processor_shows_counters());
	reading->count = *reading->fault.text = 0;
	reading->is_withheld = is_withheld(request);
	if (reading->is_withheld) {
		reading->method = METHOD_AUTO;
		free(reading->verdict);
		reading->verdict = NULL;
		refuse(&reading->fault, -EACCES,
		       "the module has restrict=1, which keeps the counts from ordinary users; to publish them all the same, add --ignore-restrict");
	} else if (reading->method == METHOD_PERF) {
		take_cpus(reading, perf_monitor()->machine, &perf_monitor()->snapshot);
	} else if (by_module.count) {
		take_cpus(reading, module, &by_module);
	} else {
		struct method_choice all = clocks_monitor()->choice;

		all.why_not[METHOD_MODULE] = choice.why_not[METHOD_MODULE];
		reading->fault = all.why_not[method_to_blame(&all)];
		if (!*reading->fault.text)
			refuse(&reading->fault, -ENODEV, "perf gives no clocks here; 'cpuclk stat --method perf' says why");
	}
}

int reading_add_limits(struct reading *reading, struct refusal *refusal)
{
	static struct cpu_limits limits[MAX_CPUS];
	int error = limits_read(limits, refusal);

	for_each_reading(cpu, reading)
		cpu->limits = limits[cpu->sample.cpu];
	return error;
}

void reading_print_carry(FILE *out, const struct reading *reading)
{
	for_each_reading(cpu, reading)
		if (reading->method == METHOD_PERF)
			fprintf(out, CARRY "%u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", cpu->sample.cpu,
				cpu->sample.time_ns, cpu->sample.aperf, cpu->sample.mperf, cpu->sample.tsc, cpu->sample.resets, cpu->lost_ns);
}

/* The time since then is lost, as the first new sample has nothing to follow. */
void reading_restore_carry(const char *contents)
{
	for (const char *line = contents; (line = strstr(line, "\n" CARRY));) {
		struct perf_total total = {};
		unsigned int cpu;

		line += strlen("\n" CARRY);
		if (sscanf(line, "%u %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64, &cpu, &total.last.time_ns,
			   &total.sum.aperf, &total.sum.mperf, &total.sum.tsc, &total.sum.resets, &total.lost_ns) == 7 && cpu < MAX_CPUS)
			*perf_total_of(cpu) = total;
	}
}
