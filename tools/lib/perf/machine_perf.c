// SPDX-License-Identifier: MIT
/* Reads every CPU without the module, through the events that the kernel itself has. */
#include <cpuid.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "module/absence.h"
#include "perf_cpu.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/perf_error.h"
#include "system/topology.h"
#include "tsc.h"

struct watched_cpu {
	struct perf_cpu group;
	struct perf_totals totals;
	/* The kernel's idle time goes in here before the counts do. */
	struct perf_sample sample;
};

struct reader {
	struct perf_source source;
	struct cpu_list present, isolated;
	struct watched_cpu *cpus[MAX_CPUS];
	/* Why the last CPU that is online could not be counted, or 0. */
	int error;
};

static void read_idle_times(struct reader *reader, int64_t offset_ns)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) - offset_ns;
	char *text = file_text("/proc/stat"), *rest = text;

	for (struct cpu_times times; next_cpu_times(&rest, &times);)
		if (reader->cpus[times.cpu]) {
			reader->cpus[times.cpu]->sample.idle_ns = times.idle_ns + times.stolen_ns;
			reader->cpus[times.cpu]->sample.idle_read_ns = now_ns;
		}
	free(text);
}

static bool read_counts(const struct cpuclk_machine *machine, struct watched_cpu *cpu,
			struct perf_sample *sample)
{
	const struct reader *reader = machine->reader;

	return perf_cpu_read(&cpu->group, &reader->source, machine->tsc_hz, sample);
}

/* Returns NULL, or the state of a CPU that has no new sample. */
static const char *take_sample(struct cpuclk_machine *machine, int number)
{
	struct reader *reader = machine->reader;
	struct watched_cpu *cpu = reader->cpus[number];
	int error;

	/* Opening, reading and closing each interrupt the CPU. */
	if (reader->isolated.has[number])
		return "stale";
	if (read_counts(machine, cpu, &cpu->sample))
		return NULL;
	cpu->totals.has_last = false;
	perf_cpu_close(&cpu->group);
	error = perf_cpu_open(&cpu->group, &reader->source, number);
	if (error == -ENODEV)
		return "offline";
	if (!error && read_counts(machine, cpu, &cpu->sample))
		return NULL;
	reader->error = error ?: -EBUSY;
	return "unsupported";
}

static void take_spot_ratio(const struct cpuclk_machine *machine, struct watched_cpu *cpu)
{
	struct perf_sample *first = &cpu->sample, second;

	if (read_counts(machine, cpu, &second) && second.mperf > first->mperf && second.aperf > first->aperf)
		first->spot_ratio = (double)(second.aperf - first->aperf) / (second.mperf - first->mperf);
}

/* True where the TSC has not kept pace with the kernel's clock. */
static bool update(struct cpuclk_machine *machine, int number)
{
	struct reader *reader = machine->reader;
	struct watched_cpu *cpu = reader->cpus[number];
	struct cpuclk_cpu *row = &cpu->totals.cpu;
	const char *state = take_sample(machine, number);
	bool comparable = !state && cpu->totals.has_last;

	row->cpu = number;
	row->mperf_hz = machine->mperf_hz;
	if (state) {
		cpu->totals.has_last = false;
		row->flags = strcmp(state, "offline") ? 0 : CPUCLK_CPU_COUNTED;
		strncpy(row->state, state, sizeof(row->state) - 1);
	} else {
		cpu->sample.time_ns = clock_ns(CLOCK_MONOTONIC) - machine->offset_ns;
		cpu->sample.spot_ratio = 0;
		if (perf_totals_want_spot_ratio(&cpu->totals, &cpu->sample, machine))
			take_spot_ratio(machine, cpu);
		perf_totals_update(&cpu->totals, &cpu->sample, machine);
	}
	cpu->sample.idle_read_ns = 0;
	return comparable && row->flags == (CPUCLK_CPU_COUNTED | CPUCLK_CPU_GAP);
}

/* Timing comes first: to ask perf takes an event of this thread, which interrupts every CPU. */
static void learn_rates(struct cpuclk_machine *machine, struct reader *reader)
{
	machine->tsc_hz = tsc_measure_hz() ?: tsc_best_hz();
	machine->mperf_hz = machine->tsc_hz * reader->source.mperf_per_tsc + 0.5;
}

static int list_cpus(struct reader *reader, struct refusal *refusal)
{
	if (!cpus_present(&reader->present))
		return refuse(refusal, -errno, "cannot list the CPUs: %s; mount /sys",
			      strerror(errno));
	cpus_isolated(&reader->isolated);
	for (int i = 0; i < MAX_CPUS; i++) {
		if (reader->present.has[i] && !reader->cpus[i]) {
			reader->cpus[i] = calloc(1, sizeof(**reader->cpus));
			if (!reader->cpus[i])
				return refuse(refusal, -ENOMEM, "out of memory");
		}
	}
	return 0;
}

static int read_cpus(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	struct reader *reader = machine->reader;
	int error = list_cpus(reader, &machine->refusal);
	unsigned int count = 0;
	bool drifted = false;

	if (error)
		return error;
	/* Nobody else can reset the hardware's events, and in a guest they miss time in the host. */
	if (!reader->source.hardware)
		read_idle_times(reader, machine->offset_ns);
	for (int i = 0; i < MAX_CPUS; i++) {
		if (!reader->present.has[i] || count++ >= room)
			continue;
		drifted |= update(machine, i);
		cpus[count - 1] = reader->cpus[i]->totals.cpu;
	}
	/* The kernel corrects its clock soon after boot, and when it gives up on the TSC. */
	if (drifted)
		learn_rates(machine, reader);
	return count;
}

static void close_reader(void *job)
{
	struct reader *reader = job;

	for (int i = 0; i < MAX_CPUS; i++) {
		if (reader->cpus[i])
			perf_cpu_close(&reader->cpus[i]->group);
		free(reader->cpus[i]);
	}
	free(reader);
}

/* An invariant TSC, or a hypervisor's, which hides that bit so that its guest can be moved. */
static bool tsc_is_stable(void)
{
	unsigned int eax, ebx, ecx, edx;

	return (__get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx & 1 << 8) ||
	       (__get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & 1U << 31);
}

static int refuse_events(struct refusal *refusal, int error)
{
	if (error == -ENOENT && processor_shows_counters())
		return refuse(refusal, error,
			      "this kernel offers no perf events for the clock counters, or /sys is hidden; 'cpuclk measure' needs none");
	if (error != -ENOENT && error != -ENODATA)
		return refuse_perf(refusal, error, PARANOIA_CPU);
	refuse(refusal, error, "%s; " WITHOUT_COUNTERS,
	       error == -ENOENT ? "the kernel has no events for clock counters here" : "the counters do not run steadily");
	refusal->no_counters = error == -ENOENT;
	refusal->goes_first = true;
	return error;
}

static int start(struct cpuclk_machine *machine, struct reader *reader, struct refusal *refusal)
{
	int error;

	if (processor_shows_counters())
		learn_rates(machine, reader);
	if (!machine->tsc_hz)
		return refuse_events(refusal, -ENOENT);
	error = perf_source_find(&reader->source, false, machine->tsc_hz);
	if (error == -ENOENT || error == -ENODATA) {
		int second = perf_source_find(&reader->source, true, machine->tsc_hz);

		error = second == -ENOENT ? error : second;
	}
	if (error)
		return refuse_events(refusal, error);
	machine->mperf_hz = machine->tsc_hz * reader->source.mperf_per_tsc + 0.5;
	machine->tsc_stable = tsc_is_stable();
	machine->interval_ns = 0;

	error = list_cpus(reader, refusal);
	for (int i = 0; i < MAX_CPUS && !error && !reader->error; i++)
		if (reader->present.has[i])
			take_sample(machine, i);
	return reader->error ? refuse_events(refusal, reader->error) : error;
}

int machine_start_perf(void *job, struct refusal *refusal)
{
	struct cpuclk_machine *machine = job;
	int error;

	machine->read = read_cpus;
	machine->close = close_reader;
	machine->reader = calloc(1, sizeof(struct reader));
	if (!machine->reader)
		return refuse(refusal, -ENOMEM, "out of memory");
	error = start(machine, machine->reader, refusal);
	if (error)
		close_reader(machine->reader);
	return error;
}
