// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "monitor.h"

#define MIN_SAMPLES 10

/* Unsigned, so that what is unknown comes last. */
static int compare_ids(unsigned int a, unsigned int b)
{
	return (a > b) - (a < b);
}

int compare_packages(const struct cpu *a, const struct cpu *b)
{
	return compare_ids(a->topology.package, b->topology.package);
}

int compare_cores(const struct cpu *a, const struct cpu *b)
{
	return compare_packages(a, b) ?: compare_ids(a->topology.die, b->topology.die) ?:
	       compare_ids(a->topology.core, b->topology.core);
}

static int compare_cpus(const void *left, const void *right)
{
	const struct cpu *a = *(struct cpu *const *)left, *b = *(struct cpu *const *)right;

	return compare_cores(a, b) ?: compare_ids(a->number, b->number);
}

static void take_snapshot(struct monitor *monitor)
{
	struct machine *machine = &monitor->machine;
	const struct snapshot *snapshot = &machine->snapshot;
	unsigned int loads = machine->loads;
	bool changed;

	machine_read(machine);
	monitor->reloaded = loads && loads != machine->loads;
	changed = monitor->count != snapshot->count;
	for (int i = 0; i < snapshot->count; i++) {
		const struct sample *sample = &snapshot->samples[i];
		struct cpu *cpu = monitor->by_number[sample->cpu];
		bool is_new = !cpu, was_offline = cpu && cpu->track.rates.offline;

		if (is_new) {
			cpu = resize_array(NULL, 1, sizeof(*cpu));
			*cpu = (struct cpu){ .number = sample->cpu };
			monitor->by_number[sample->cpu] = cpu;
		}
		if (monitor->reloaded)
			cpu->track = (struct track){};
		rates_update(&cpu->track, sample, &machine->reading);
		/* The kernel tells where a CPU is only while that is online. */
		if (is_new || (was_offline && !cpu->track.rates.offline)) {
			topology_read(cpu->number, &cpu->topology);
			changed = true;
		}
	}
	if (!changed)
		return;
	monitor->count = snapshot->count;
	monitor->cpus = resize_array(monitor->cpus, monitor->count, sizeof(*monitor->cpus));
	for (int i = 0; i < snapshot->count; i++)
		monitor->cpus[i] = monitor->by_number[snapshot->samples[i].cpu];
	qsort(monitor->cpus, monitor->count, sizeof(*monitor->cpus), compare_cpus);
}

static void need_counters(const struct monitor *monitor)
{
	for (int i = 0; i < monitor->count; i++)
		if (monitor->cpus[i]->track.sample.counted)
			return;
	die("this machine has no working clock counters; 'cpuclk info' says why, and what helps");
}

void monitor_start(struct monitor *monitor, uint64_t interval_ns, bool now)
{
	const struct reading *reading = &monitor->machine.reading;

	/* New samples wake every CPU, so take them only where the old ones would be too coarse. */
	monitor->machine.background = !now && interval_ns >= MIN_SAMPLES * machine_sampling_ns();
	take_snapshot(monitor);
	if (now && monitor->machine.background)
		die("--now needs privilege; use sudo or CAP_PERFMON, or leave it out");
	need_counters(monitor);
	/* So short an interval may see no new sample, and then needs figures to hold. */
	if (reading->sampling_ns && interval_ns <= rates_due_ns(reading)) {
		usleep(rates_due_ns(reading) / 1000);
		take_snapshot(monitor);
	}
	monitor->interval_ns = interval_ns;
	monitor->deadline_ns = reading->time_ns + interval_ns;
}

uint64_t monitor_remaining_ns(const struct monitor *monitor)
{
	uint64_t now_ns = machine_time_ns();

	return monitor->deadline_ns > now_ns ? monitor->deadline_ns - now_ns : 0;
}

void monitor_update(struct monitor *monitor)
{
	uint64_t now_ns;

	take_snapshot(monitor);
	now_ns = monitor->machine.reading.time_ns;
	/* Keep the beat, so that there is no drift, but do not hurry to make up for a stop. */
	if (now_ns < monitor->deadline_ns ||
	    now_ns - monitor->deadline_ns > monitor->interval_ns / 2)
		monitor->deadline_ns = now_ns;
	monitor->deadline_ns += monitor->interval_ns;
}

void monitor_check_cpus(const struct monitor *monitor, const struct cpu_list *chosen)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (chosen->has[cpu] && !monitor->by_number[cpu])
			errx(EXIT_USAGE, "--cpu: there is no CPU %d; 'lscpu' lists the %d here",
			     cpu, monitor->count);
}
