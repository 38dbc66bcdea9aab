// SPDX-License-Identifier: GPL-2.0-only
/* Keeps CPUs busy, a thread on each, and records what the module and the witnesses count. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "lib/system/scan.h"
#include "lib/system/statistics.h"
#include "verify.h"

#define SLICE_NS	10000000
#define PMU		"/sys/bus/event_source/devices/cpuclk/"

/* What a slice of the load yields. */
enum { MPERF_HZ, TSC_HZ, RATIO, SERIES };

enum { CYCLES, CPUCLK_APERF, EVENTS };

struct point {
	uint64_t ns, tsc, raw[COUNTERS];
};

static int slices, recent_slices;

struct trials choose_cpus(void)
{
	struct trials trials = { .each = calloc(MAX_CPUS, sizeof(*trials.each)) };
	cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];

	if (!trials.each || sched_getaffinity(0, sizeof(allowed), allowed))
		err(1, "listing the CPUs");
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed) && !is_isolated(cpu))
			trials.each[trials.count++].cpu = cpu;
	if (!trials.count)
		errx(1, "every CPU that this process may use is isolated; widen its affinity");
	return trials;
}

/* Pinned, so that it is never multiplexed: it counts all the time, or its reads fail. */
static int open_event(int cpu, uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = type, .config = config, .pinned = 1,
	};

	return syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_aperf_event(int cpu)
{
	const char *config = strchr(text_of(PMU "events/aperf"), '=');
	uint64_t event;

	if (!config)
		return -1;
	event = strtoull(config + 1, NULL, 0);
	return open_event(cpu, number_of(PMU "type"), event);
}

static double count_of(int event)
{
	uint64_t count;

	return read(event, &count, sizeof(count)) == sizeof(count) ? (double)count : NAN;
}

/* As take_reading(), with what the events count just before and after, however long it takes. */
static struct reading read_between(int cpu, int msr, const int events[EVENTS],
				   struct range counts[EVENTS])
{
	struct reading reading;

	for (int i = 0; i < EVENTS; i++)
		counts[i].low = count_of(events[i]);
	reading = take_reading(cpu, msr);
	for (int i = 0; i < EVENTS; i++)
		counts[i].high = count_of(events[i]);
	return reading;
}

static struct range gained(struct range first, struct range last)
{
	return (struct range){ last.low - first.high, last.high - first.low };
}

/* Spins until @ns, and then reads the clocks at one moment, as nearly as it can. */
static struct point point_at(uint64_t ns, int msr)
{
	struct point best = {}, p;
	uint64_t best_took = UINT64_MAX, took;

	spin_until(ns);
	for (int i = 0; i < 3; i++) {
		p.ns = now_ns();
		p.tsc = __rdtsc();
		need_pair(msr, MSR_PAIR, p.raw);
		took = now_ns() - p.ns;
		if (took < best_took) {
			best_took = took;
			best = p;
		}
	}
	return best;
}

static bool fell(const uint64_t from[COUNTERS], const uint64_t to[COUNTERS])
{
	return to[MPERF] < from[MPERF] || to[APERF] < from[APERF];
}

/* Returns the last point. */
static struct point spin(struct trial *t, int msr, double series[SERIES][slices])
{
	double clocks_per_count = identify().clocks_per_count;
	struct point last = point_at(0, msr), now;

	t->raw_fell = fell(t->first.before, last.raw);
	for (int i = 0; i < slices; i++, last = now) {
		double seconds, mperf;

		/* Within the last slice, so that the slices cover all that it looks back on. */
		if (i == slices - 1) {
			const char *freq_khz = text_of(SYS "cpu%d/freq_khz", t->cpu);

			t->freq_khz = *freq_khz ? atof(freq_khz) : NAN;
		}
		now = point_at(last.ns + SLICE_NS, msr);
		t->raw_fell |= fell(last.raw, now.raw);
		seconds = (now.ns - last.ns) / 1e9;
		mperf = now.raw[MPERF] - last.raw[MPERF];
		series[MPERF_HZ][i] = mperf * clocks_per_count / seconds;
		series[TSC_HZ][i] = (now.tsc - last.tsc) / seconds;
		series[RATIO][i] = mperf ? (now.raw[APERF] - last.raw[APERF]) / mperf : 0;
	}
	return last;
}

static double *sorted(double *values, int count)
{
	sort_ascending(values, count);
	return values;
}

/* A real clock climbs as the load begins: a range that took that in would allow any figure. */
static void sum_up(struct trial *t, double series[SERIES][slices])
{
	const double *recent = sorted(series[RATIO] + slices - recent_slices, recent_slices);

	t->mperf_hz = sorted(series[MPERF_HZ], slices)[slices / 2];
	t->tsc_hz = sorted(series[TSC_HZ], slices)[slices / 2];
	t->raw_khz.low = recent[0] * t->mperf_hz / 1000;
	t->raw_khz.high = recent[recent_slices - 1] * t->mperf_hz / 1000;
}

static void *try_cpu(void *argument)
{
	double (*series)[slices] = calloc(SERIES, sizeof(*series));
	struct range first[EVENTS], last[EVENTS];
	struct trial *t = argument;
	int msr, events[EVENTS];
	struct point end;

	if (!series)
		err(1, "CPU %d", t->cpu);
	if (!move_to(t->cpu))
		err(1, "keep the CPUs online and try again: moving to CPU %d", t->cpu);
	msr = open_msr(t->cpu, O_RDONLY);
	events[CYCLES] = open_event(t->cpu, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	events[CPUCLK_APERF] = open_aperf_event(t->cpu);

	t->first = read_between(t->cpu, msr, events, first);
	end = spin(t, msr, series);
	t->last = read_between(t->cpu, msr, events, last);
	t->raw_fell |= fell(end.raw, t->last.after);
	t->cycles = gained(first[CYCLES], last[CYCLES]);
	t->event = gained(first[CPUCLK_APERF], last[CPUCLK_APERF]);
	sum_up(t, series);

	for (int i = 0; i < EVENTS; i++)
		close(events[i]);
	close(msr);
	free(series);
	return NULL;
}

void run_load(struct trials *trials, double seconds, double recent_seconds)
{
	pthread_t threads[trials->count];

	slices = ceil(seconds * 1e9 / SLICE_NS);
	recent_slices = fmin(slices, ceil(recent_seconds * 1e9 / SLICE_NS) + 1);
	turbostat_start();
	for (int i = 0; i < trials->count; i++) {
		errno = pthread_create(&threads[i], NULL, try_cpu, &trials->each[i]);
		if (errno)
			err(1, "starting a thread for each CPU");
	}
	for (int i = 0; i < trials->count; i++)
		pthread_join(threads[i], NULL);
	turbostat_finish(trials);
}
