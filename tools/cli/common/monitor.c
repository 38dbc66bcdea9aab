// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli.h"
#include "lib/module/absence.h"
#include "lib/system/clock.h"
#include "method_option.h"
#include "monitor.h"

#define MIN_SAMPLES 10
/* Two readings of the raw clock that lie further apart were interrupted. */
#define MAX_PAIR_NS 20000
/* How often to look for the module's next samples. */
#define POLL_US 2000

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

static uint64_t now_ns(const struct monitor *monitor)
{
	return clock_ns(CLOCK_MONOTONIC) - monitor->machine->offset_ns;
}

static void read_time(struct monitor *monitor)
{
	struct timebase *timebase = &monitor->timebase;
	uint64_t time_ns, before_ns, raw_ns;
	int tries = 3;

	do {
		before_ns = clock_ns(CLOCK_MONOTONIC_RAW);
		time_ns = now_ns(monitor);
		raw_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	} while (raw_ns - before_ns > MAX_PAIR_NS && --tries);
	if (monitor->raw_ns && time_ns > timebase->time_ns && raw_ns > monitor->raw_ns)
		timebase->slew = (double)(raw_ns - monitor->raw_ns) / (time_ns - timebase->time_ns) - 1;
	timebase->time_ns = time_ns;
	monitor->raw_ns = raw_ns;
}

/* Whether every online CPU that has counts was sampled since then. */
static bool has_samples_since(const struct snapshot *snapshot, uint64_t time_ns)
{
	for_each_sample(cpu, snapshot)
		if (cpu->flags & CPUCLK_CPU_COUNTED && cpu->time_ns < time_ns &&
		    strcmp(cpu->state, "offline"))
			return false;
	return true;
}

/* Polls until every CPU has a sample from after the call, or until such samples are overdue. */
static int await_samples(struct monitor *monitor)
{
	uint64_t start_ns = now_ns(monitor), due_ns = rates_due_ns(&monitor->timebase);
	struct snapshot *snapshot = &monitor->snapshot;
	int error;

	do {
		usleep(POLL_US);
		error = snapshot_take(snapshot, monitor->machine);
	} while (!error && !snapshot->reloaded && !has_samples_since(snapshot, start_ns) &&
		 now_ns(monitor) - start_ns < due_ns);
	read_time(monitor);
	return error;
}

static void read_machine(struct monitor *monitor, bool awaits)
{
	struct cpuclk_machine *machine = monitor->machine;
	struct timebase *timebase = &monitor->timebase;
	int error;

	if (awaits && timebase->sampling_ns) {
		error = await_samples(monitor);
	} else {
		read_time(monitor);
		error = snapshot_take(&monitor->snapshot, machine);
	}
	monitor->failed |= error < 0;
	if (error && monitor->survives)
		return;
	if (error == -EACCES && machine->flags & CPUCLK_MACHINE_NOW)
		die("--now needs privilege; use sudo or CAP_PERFMON, or leave it out");
	if (error)
		die("%s", machine->refusal.text);
	timebase->interval_ns = machine->interval_ns;
	timebase->sampling_ns = machine->now ? 0 : machine->interval_ns;
	timebase->mperf_hz = machine->mperf_hz;
	timebase->tsc_hz = machine->tsc_hz;
	timebase->tsc_varies = !machine->tsc_stable;
}

static void take_snapshot(struct monitor *monitor, bool awaits)
{
	const struct snapshot *snapshot = &monitor->snapshot;
	bool changed;

	read_machine(monitor, awaits);
	changed = monitor->count != snapshot->count;
	for (int i = 0; i < snapshot->count; i++) {
		const struct cpuclk_cpu *sample = &snapshot->samples[i];
		struct cpu *cpu = monitor->by_number[sample->cpu];
		bool is_new = !cpu, was_offline = cpu && cpu->track.rates.offline;

		if (is_new) {
			cpu = resize_array(NULL, 1, sizeof(*cpu));
			*cpu = (struct cpu){ .number = sample->cpu };
			monitor->by_number[sample->cpu] = cpu;
		}
		if (snapshot->reloaded)
			cpu->track = (struct track){};
		rates_update(&cpu->track, sample, &monitor->timebase);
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

static bool has_counters(const struct monitor *monitor)
{
	for (int i = 0; i < monitor->count; i++)
		if (monitor->cpus[i]->track.sample.flags & CPUCLK_CPU_COUNTED)
			return true;
	return false;
}

static void check_cpus(const struct monitor *monitor, const struct cpu_list *chosen)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (chosen->has[cpu] && !monitor->by_number[cpu])
			errx(EXIT_USAGE, "--cpu: there is no CPU %d; 'lscpu' lists the %d here",
			     cpu, monitor->count);
}

static int open_machine(struct cpuclk_machine **machine, unsigned int flags, enum method wanted,
			struct method_choice *choice)
{
	struct rlimit files, more;
	int error;

	/* Perf takes three files for each CPU. */
	getrlimit(RLIMIT_NOFILE, &files);
	more = (struct rlimit){ files.rlim_max, files.rlim_max };
	setrlimit(RLIMIT_NOFILE, &more);
	error = machine_open(machine, flags | MACHINE_NEEDS_COUNTERS, wanted, choice);
	if (choice->method != METHOD_PERF)
		setrlimit(RLIMIT_NOFILE, &files);
	return error;
}

static void await_first_samples(struct monitor *monitor, const struct monitor_request *request)
{
	const struct timebase *timebase = &monitor->timebase;
	uint64_t due_ns = rates_due_ns(timebase);

	/* An interval without a new sample repeats the last figures, so a short one needs some first. */
	if (!timebase->sampling_ns || (request->interval_ns > due_ns && !request->starts_anew))
		return;
	if (request->interval_ns < timebase->sampling_ns && !request->quiet)
		warnx("the module samples every %.0f ms, so figures are held in between; use sudo, or lower its interval_ms",
		      timebase->sampling_ns / 1e6);
	if (due_ns > NS_PER_S && !request->quiet)
		warnx("waiting up to %.0f s for the module's next samples", timebase->sampling_ns / 1e9);
	take_snapshot(monitor, true);
}

static bool start(struct monitor *monitor, const struct monitor_request *request)
{
	unsigned int flags = request->now ? CPUCLK_MACHINE_NOW : request->is_public ? MACHINE_PUBLIC : 0;

	if (open_machine(&monitor->machine, flags, request->method, &monitor->choice)) {
		monitor->machine = NULL;
		return false;
	}
	/* New samples wake every CPU, so take them only where the old ones would be too coarse. */
	if (request->prefers_now || request->interval_ns < MIN_SAMPLES * monitor->machine->interval_ns)
		monitor->machine->now = true;
	take_snapshot(monitor, false);
	if (!has_counters(monitor))
		return false;
	check_cpus(monitor, &request->cpus);
	await_first_samples(monitor, request);
	monitor->interval_ns = request->interval_ns;
	monitor->deadline_ns = monitor->timebase.time_ns + request->interval_ns;
	return true;
}

void monitor_start(struct monitor *monitor, const struct monitor_request *request)
{
	if (start(monitor, request))
		return;
	if (!monitor->machine)
		die_without_method("watch the clocks", &monitor->choice);
	die(NO_SOURCE);
}

bool monitor_try_start(struct monitor *monitor, const struct monitor_request *request)
{
	monitor->survives = true;
	return start(monitor, request);
}

void monitor_stop(struct monitor *monitor)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		free(monitor->by_number[cpu]);
	free(monitor->cpus);
	free(monitor->snapshot.samples);
	cpuclk_machine_close(monitor->machine);
	memset(monitor, 0, sizeof(*monitor));
}

bool monitor_is_possible(void)
{
	static struct monitor_request request = { .interval_ns = UINT64_MAX / 2 };
	static struct monitor monitor;
	bool possible = monitor_try_start(&monitor, &request);

	monitor_stop(&monitor);
	return possible;
}

uint64_t monitor_remaining_ns(const struct monitor *monitor)
{
	uint64_t time_ns = now_ns(monitor);

	return monitor->deadline_ns > time_ns ? monitor->deadline_ns - time_ns : 0;
}

void monitor_update(struct monitor *monitor, bool awaits)
{
	uint64_t time_ns;

	take_snapshot(monitor, awaits);
	time_ns = monitor->timebase.time_ns;
	/* Count from the deadline, so that there is no drift, but do not catch up after a stop. */
	if (time_ns < monitor->deadline_ns ||
	    time_ns - monitor->deadline_ns > monitor->interval_ns / 2)
		monitor->deadline_ns = time_ns;
	monitor->deadline_ns += monitor->interval_ns;
}

void monitor_end_at_command(struct monitor *monitor, uint64_t start_ns)
{
	uint64_t end_ns = now_ns(monitor);
	static struct track during[MAX_CPUS];

	take_snapshot(monitor, true);
	if (!monitor->timebase.sampling_ns || monitor->snapshot.reloaded)
		return;
	for (int i = 0; i < monitor->count; i++)
		during[monitor->cpus[i]->number] = monitor->cpus[i]->track;
	take_snapshot(monitor, true);
	for (int i = 0; i < monitor->count; i++) {
		struct track *track = &during[monitor->cpus[i]->number];
		double wanted_ns = start_ns ? end_ns - (start_ns - monitor->machine->offset_ns) :
			track->rates.window_ns - (int64_t)(track->edge_ns - end_ns);

		rates_trim(&track->rates, &monitor->cpus[i]->track.rates, wanted_ns);
		monitor->cpus[i]->track = *track;
	}
}
