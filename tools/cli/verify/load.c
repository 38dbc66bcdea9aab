// SPDX-License-Identifier: GPL-2.0-only
/* Keeps CPUs busy, a thread on each, and records what the module and the witnesses count. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

#include "lib/system/perf_call.h"
#include "lib/system/pmu.h"
#include "lib/system/statistics.h"
#include "lib/system/topology.h"
#include "verify.h"

#define SLICE_NS	10000000
/* A core halts at each change of its clock. Many pieces this short hold no halt, and so give MPERF's true rate. */
#define PIECE_NS	100000
#define SLEEPS		10
#define SLEEP_US	20000

/* What a slice of the load yields. */
enum { MPERF_PER_TSC, TSC_HZ, RATIO, SERIES };

struct point {
	uint64_t ns, tsc, raw[COUNTERS];
};

static int slices, recent_slices;

struct trials choose_cpus(void)
{
	struct trials trials = { .each = resize_array(NULL, MAX_CPUS, sizeof(*trials.each)) };
	cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE] = {};
	struct cpu_list isolated;

	sched_getaffinity(0, sizeof(allowed), allowed);
	cpus_isolated(&isolated);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed) && !isolated.has[cpu] && strcmp(text_of(SYS "cpu%d/state", cpu), "stale"))
			trials.each[trials.count++] = (struct trial){ .cpu = cpu };
	if (!trials.count)
		errx(1, "every CPU that this process may use is isolated; widen its affinity");
	return trials;
}

/* Pinned, so that it is never multiplexed: it counts all the time, or its reads fail. */
static int open_event(int cpu, const char *pmu, const char *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };
	int type = PERF_TYPE_HARDWARE, config = PERF_COUNT_HW_CPU_CYCLES;

	if (pmu && !(pmu_number(pmu, "type", "", &type) && pmu_number(pmu, event, "event=", &config)))
		return -1;
	attr.type = type;
	attr.config = config;
	return perf_open(&attr, -1, cpu, -1);
}

/* A reset sets the kernel's msr events back, also to below 0. */
static double count_of(int event)
{
	int64_t count;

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
	for (int i = 0; i < EVENTS; i++) {
		counts[i].high = count_of(events[i]);
		if (counts[i].high < counts[i].low)
			counts[i] = (struct range){ NAN, NAN };
	}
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
		p.ns = raw_ns();
		p.tsc = __rdtsc();
		need_pair(msr, MSR_PAIR, p.raw);
		took = raw_ns() - p.ns;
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
static struct point spin(struct trial *t, int msr, double series[SERIES][slices], double *mean_mperf_hz)
{
	struct point first = point_at(0, msr), last = first, now, piece;

	t->raw_fell = fell(t->first.before, last.raw);
	for (int i = 0; i < slices; i++, last = now) {
		double seconds, mperf;

		/* Within the last slice, so that the slices cover all that it looks back on. */
		if (i == slices - 1) {
			const char *freq_khz = text_of(SYS "cpu%d/freq_khz", t->cpu);

			t->freq_khz = *freq_khz ? atof(freq_khz) : NAN;
		}
		piece = point_at(last.ns + SLICE_NS - PIECE_NS, msr);
		now = point_at(piece.ns + PIECE_NS, msr);
		t->raw_fell |= fell(last.raw, piece.raw) || fell(piece.raw, now.raw);
		seconds = (now.ns - last.ns) / 1e9;
		mperf = now.raw[MPERF] - last.raw[MPERF];
		/* Where a count is 1024 clocks, a piece has too few. */
		piece = clocks_per_count() > 1 ? last : piece;
		series[MPERF_PER_TSC][i] = (now.raw[MPERF] - piece.raw[MPERF]) * clocks_per_count() / (now.tsc - piece.tsc);
		series[TSC_HZ][i] = (now.tsc - last.tsc) / seconds;
		series[RATIO][i] = mperf ? (now.raw[APERF] - last.raw[APERF]) / mperf : 0;
	}
	*mean_mperf_hz = (last.raw[MPERF] - first.raw[MPERF]) * clocks_per_count() * 1e9 / (last.ns - first.ns);
	return last;
}

static double *sorted(double *values, int count)
{
	sort_ascending(values, count);
	return values;
}

/* The median of the fastest pieces. A halt takes several percent off one, and the reads' jitter far less. */
static double pace_without_halts(double *pieces)
{
	double fast = sorted(pieces, slices)[slices * 9 / 10];
	int first = 0;

	while (pieces[first] < 0.99 * fast)
		first++;
	return pieces[(first + slices) / 2];
}

/* A real clock climbs as the load begins: a range that took that in would allow any figure. */
static void sum_up(struct trial *t, double series[SERIES][slices])
{
	const double *recent = sorted(series[RATIO] + slices - recent_slices, recent_slices);

	t->tsc_hz = sorted(series[TSC_HZ], slices)[slices / 2];
	t->mperf_hz = pace_without_halts(series[MPERF_PER_TSC]) * t->tsc_hz;
	t->raw_khz.low = recent[0] * t->mperf_hz / 1000;
	t->raw_khz.high = recent[recent_slices - 1] * t->mperf_hz / 1000;
}

/* The kernel's idle time for the CPU, in seconds; it counts in hundredths. */
static double idle_seconds(unsigned int cpu)
{
	char *text = file_text("/proc/stat"), *rest = text;
	double idle = NAN;

	for (struct cpu_times times; next_cpu_times(&rest, &times);)
		if (times.cpu == cpu)
			idle = times.idle_ns / 1e9;
	free(text);
	return idle;
}

/* The counters are meant to stand still in a sleep. Only a CPU that was mostly idle can show that. */
static void try_sleeps(struct trial *t, int msr)
{
	double idle_s = -idle_seconds(t->cpu), start_s = raw_ns() / 1e9;

	t->awake = NAN;
	t->fell_asleep = true;
	for (int i = 0; i < SLEEPS; i++) {
		struct point before, after;

		before = point_at(raw_ns() + 1000000, msr);
		usleep(SLEEP_US);
		after = point_at(0, msr);
		t->fell_asleep &= fell(before.raw, after.raw);
		if (!fell(before.raw, after.raw))
			t->awake = fmin(t->awake, (after.raw[MPERF] - before.raw[MPERF]) * clocks_per_count() / (after.tsc - before.tsc));
	}
	if (!(idle_s + idle_seconds(t->cpu) > 0.75 * (raw_ns() / 1e9 - start_s)))
		t->awake = NAN;
}

static void *try_cpu(void *argument)
{
	double (*series)[slices] = resize_array(NULL, SERIES, sizeof(*series)), mean_mperf_hz;
	struct range first[EVENTS], last[EVENTS];
	struct trial *t = argument;
	int msr = open_msr(t->cpu, O_RDONLY), events[EVENTS] = {
		[HARDWARE_CYCLES] = open_event(t->cpu, NULL, NULL),
		[OWN_APERF] = open_event(t->cpu, "cpuclk", "events/aperf"),
		[KERNEL_MPERF] = open_event(t->cpu, "msr", "events/mperf"),
		[KERNEL_APERF] = open_event(t->cpu, "msr", "events/aperf"),
	};
	struct point end;

	t->first = read_between(t->cpu, msr, events, first);
	end = spin(t, msr, series, &mean_mperf_hz);
	t->last = read_between(t->cpu, msr, events, last);
	t->raw_fell |= fell(end.raw, t->last.after);
	sum_up(t, series);
	t->halted = fmax(1 - mean_mperf_hz / t->mperf_hz, 0);
	for (int i = 0; i < EVENTS; i++) {
		t->events[i] = gained(first[i], last[i]);
		close(events[i]);
	}
	try_sleeps(t, msr);
	close(msr);
	free(series);
	return NULL;
}

static void read_raw(int cpu, uint64_t raw[COUNTERS])
{
	int msr = open_msr(cpu, O_RDONLY);

	need_pair(msr, MSR_PAIR, raw);
	close(msr);
}

void run_load(struct trials *trials, double seconds, double recent_seconds)
{
	uint64_t start[trials->count][COUNTERS], end[COUNTERS];
	pthread_t threads[trials->count];

	slices = ceil(seconds * 1e9 / SLICE_NS);
	recent_slices = fmin(slices, ceil(recent_seconds * 1e9 / SLICE_NS) + 1);
	for (int i = 0; i < trials->count; i++)
		read_raw(trials->each[i].cpu, start[i]);
	turbostat_start();
	for (int i = 0; i < trials->count; i++) {
		errno = thread_start_on(trials->each[i].cpu, &threads[i], try_cpu, &trials->each[i]);
		if (errno)
			die("cannot start a thread on CPU %d: %s; keep the CPUs online, and try again", trials->each[i].cpu, strerror(errno));
	}
	for (int i = 0; i < trials->count; i++)
		pthread_join(threads[i], NULL);
	turbostat_finish(trials);
	for (int i = 0; i < trials->count; i++) {
		struct trial *t = &trials->each[i];

		read_raw(t->cpu, end);
		t->raw_fell_nearby = fell(start[i], t->first.before) || t->raw_fell || fell(t->last.after, end);
	}
}
