// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <unistd.h>

#include "perf_cpu.h"
#include "system/counters.h"
#include "system/file.h"
#include "system/pmu.h"
#include "system/statistics.h"
#include "tsc.h"

/* Short enough for most to escape the halts at a change of clock, in which MPERF stops. */
#define WINDOWS		24
#define WINDOWS_PER_S	2500
#define TRIES		4
/* The smallest real difference known between the rates of MPERF and the TSC is 0.1%. */
#define SAME_RATE	0.0003
/* Knights Landing and Knights Mill count once in 1024 clocks. */
#define KNIGHTS_SHIFT	10
/* By how much the TSC may gain on perf's clock from read to read: a jitter, and a rate's error. */
#define JITTER_NS	10000
#define DRIFT		0.00002

static int add_event(struct perf_cpu *group, uint32_t type, uint64_t config, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		/* Never shared in turns with other events, which would leave holes in the counts. */
		.pinned = !group->count,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED,
	};
	int fd = perf_open(&attr, -1, cpu, group->count ? group->fds[0] : -1);

	if (fd < 0)
		return fd;
	group->fds[group->count++] = fd;
	return 0;
}

/* On a hybrid processor the kernel finds the PMU that belongs to the CPU. */
int perf_cpu_open(struct perf_cpu *group, const struct perf_source *source, int cpu)
{
	int error = 0;

	for (int i = 0; i < PERF_CPU_EVENTS && !error; i++)
		error = add_event(group, source->hardware && i != PERF_CPU_TSC ?
				  PERF_TYPE_HARDWARE : source->msr_type,
				  source->configs[i], cpu);
	if (error)
		perf_cpu_close(group);
	return error;
}

void perf_cpu_close(struct perf_cpu *group)
{
	while (group->count)
		close(group->fds[--group->count]);
	*group = (struct perf_cpu){};
}

static bool read_once(struct perf_cpu *group, const struct perf_source *source,
		      struct perf_sample *sample)
{
	struct {
		uint64_t events, enabled_ns, counts[PERF_CPU_EVENTS];
	} got;

	if (!group->count)
		return false;
	sample->raw_before_ns = tsc_raw_clock_ns();
	if (read(group->fds[0], &got, sizeof(got)) != sizeof(got) ||
	    got.enabled_ns == group->enabled_ns)
		return false;
	sample->raw_after_ns = tsc_raw_clock_ns();
	group->enabled_ns = got.enabled_ns;
	sample->aperf = got.counts[PERF_CPU_APERF] << source->shift;
	sample->mperf = got.counts[PERF_CPU_MPERF] << source->shift;
	sample->tsc = got.counts[PERF_CPU_TSC];
	group->tsc = sample->tsc;
	return true;
}

/*
 * An SMI or a hypervisor that comes between APERF and MPERF moves cycles from one interval into
 * the next. The kernel takes its time before both and the TSC after them, so the delay shows.
 */
static bool was_delayed(const struct perf_cpu *before, const struct perf_cpu *now, uint64_t tsc_hz)
{
	return (now->tsc - before->tsc) * 1e9 / tsc_hz >
	       (now->enabled_ns - before->enabled_ns) * (1 + DRIFT) + JITTER_NS;
}

bool perf_cpu_read(struct perf_cpu *group, const struct perf_source *source, uint64_t tsc_hz,
		   struct perf_sample *sample)
{
	const struct perf_cpu before = *group;

	return read_once(group, source, sample) &&
	       (!was_delayed(&before, group, tsc_hz) || read_once(group, source, sample));
}

/*
 * Halts and resets lower a window's ratio, and only a delay between two reads raises one. So
 * average those that agree with a high one. 0 where too few do.
 */
static double agreed_ratio(double ratios[], int count, double one_count)
{
	double sum = 0, high;
	int agreeing = 0;

	if (count < WINDOWS / 2)
		return 0;
	sort_ascending(ratios, count);
	high = ratios[count - 1 - count / 4];
	for (int i = 0; i < count; i++) {
		if (__builtin_fabs(ratios[i] - high) <= high / 1000 + 2 * one_count) {
			sum += ratios[i];
			agreeing++;
		}
	}
	return agreeing >= count / 4 ? sum / agreeing : 0;
}

/*
 * No manual promises that MPERF runs at the TSC's rate, and on Intel's clients the two differ by
 * up to 1.2%. These events are the CPU's and not the thread's, because the first event of any
 * thread makes the kernel patch its code, which interrupts isolated CPUs too.
 */
static int calibrate(struct perf_source *source, uint64_t tsc_hz)
{
	uint64_t ticks = tsc_hz / WINDOWS_PER_S;
	struct perf_sample last = {}, next;
	struct perf_cpu group = {};
	double ratios[WINDOWS];
	int count = 0, cpu = sched_getcpu(), error = perf_cpu_open(&group, source, cpu);

	if (error)
		return error;
	error = -EBUSY;
	for (int i = 0; i <= WINDOWS; i++) {
		for (uint64_t start = cpuclk_tsc(); cpuclk_tsc() - start < ticks;)
			;
		if (!perf_cpu_read(&group, source, tsc_hz, &next) || sched_getcpu() != cpu)
			break;
		error = -ENODATA;
		if (i && (int64_t)(next.aperf - last.aperf) > 0 &&
		    (int64_t)(next.mperf - last.mperf) > 0)
			ratios[count++] = (double)(next.mperf - last.mperf) / (next.tsc - last.tsc);
		last = next;
	}
	perf_cpu_close(&group);
	source->mperf_per_tsc = agreed_ratio(ratios, count, 1.0 / ticks);
	return source->mperf_per_tsc ? 0 : error;
}

int perf_source_find(struct perf_source *source, bool hardware, uint64_t tsc_hz)
{
	static const char *const names[] = { "events/aperf", "events/mperf", "events/tsc" };
	int error = -ENODATA;
	uint64_t type;

	if (!file_number(PMU_FOLDER "msr/type", &type))
		return -ENOENT;
	*source = (struct perf_source){
		.hardware = hardware,
		.msr_type = type,
		.configs = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES },
	};
	for (int i = hardware ? PERF_CPU_TSC : 0; i < PERF_CPU_EVENTS; i++)
		if (!pmu_number("msr", names[i], "event=", &source->configs[i]))
			return -ENOENT;
	for (int try = 0; try < TRIES && (error == -ENODATA || error == -EBUSY); try++)
		error = calibrate(source, tsc_hz);
	if (error)
		return error == -EINVAL || error == -EOPNOTSUPP ? -ENOENT : error;
	if (source->mperf_per_tsc < 2.0 / (1 << KNIGHTS_SHIFT)) {
		source->shift = KNIGHTS_SHIFT;
		source->mperf_per_tsc *= 1 << KNIGHTS_SHIFT;
	}
	if (__builtin_fabs(source->mperf_per_tsc - 1) < SAME_RATE)
		source->mperf_per_tsc = 1;
	return 0;
}
