// SPDX-License-Identifier: GPL-2.0-only
/* Counts perf events for a task on every kind of core. */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#include "counters.h"
#include "lib/file.h"
#include "lib/scan.h"

#define ALL_PMUS ((1U << PMUS) - 1)

struct affinity {
	cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
};

/* Where this process may run, and the part of that which each kind of core has. */
static struct affinity allowed, allowed_on[MAX_CORE_KINDS];

static bool find_allowed_cpus(const struct core_kind *kind, struct affinity *affinity)
{
	char path[128], *line;
	struct cpu_list cpus;

	snprintf(path, sizeof(path), PMU_FOLDER "%s/cpus", kind->name);
	line = file_text(path);
	if (!line || scan_cpus(line, &cpus))
		errx(1, "cannot read the list of CPUs in %s; try again once no CPU is going offline", path);
	free(line);
	*affinity = allowed;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (!cpus.has[cpu])
			CPU_CLR_S(cpu, sizeof(*affinity), affinity->cpus);
	return CPU_COUNT_S(sizeof(*affinity), affinity->cpus);
}

void counters_init(struct counters *counters)
{
	memset(counters, 0, sizeof(*counters));
	counters->kind_count = pmu_find_core_kinds(counters->kinds);
	counters->in_reach[0] = true;
	counters->in_reach[MODULE_PMU] = true;
	if (counters->kind_count == 1)
		return;
	sched_getaffinity(0, sizeof(allowed), allowed.cpus);
	for (int kind = 0; kind < counters->kind_count; kind++)
		counters->in_reach[kind] = find_allowed_cpus(&counters->kinds[kind], &allowed_on[kind]);
}

void counters_define(struct counters *counters, int number, const struct perf_event_attr *attr,
		     bool everywhere)
{
	memset(&counters->list[number], 0, sizeof(struct counter));
	for (int i = 0; i < counters->kind_count; i++) {
		const struct core_kind *kind = &counters->kinds[i];
		struct perf_event_attr own = *attr;

		own.size = sizeof(own);
		if (own.type == PERF_TYPE_HARDWARE || own.type == PERF_TYPE_HW_CACHE)
			own.config = pmu_generic_config(kind, own.config);
		else if (kind->type && everywhere)
			own.type = kind->type;
		else if (kind->type && own.type != (uint32_t)kind->type)
			continue;
		counters->list[number].attr[i] = own;
	}
}

/*
 * The groups are not pinned: a child's copy of a pinned group that finds no counter stops
 * without a trace, whereas the times of a flexible one show it.
 */
static int open_pmus(struct gauge *gauge, const struct counters *counters, uint64_t set,
		     unsigned int pmus, pid_t task, bool at_exec)
{
	gauge->count = 0;
	for_each_item(pmu, pmus) {
		int leader = -1;

		for_each_item(number, set) {
			struct perf_event_attr attr = counters->list[number].attr[pmu];
			int fd, error;

			if (!attr.size)
				continue;
			attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
			attr.inherit = 1;
			attr.disabled = leader < 0;
			attr.enable_on_exec = leader < 0 && at_exec;
			fd = perf_event_open(&attr, task, -1, leader, PERF_FLAG_FD_CLOEXEC);
			if (fd >= 0) {
				gauge->events[gauge->count++] = (struct gauge_event){ fd, number, leader < 0 };
				leader = leader < 0 ? fd : leader;
			} else if (counters->in_reach[pmu]) {
				error = errno == EPERM ? -EACCES : -errno;
				gauge_close(gauge);
				return error;
			}
		}
	}
	return 0;
}

int gauge_open(struct gauge *gauge, const struct counters *counters, uint64_t set, pid_t task,
	       bool at_exec)
{
	return open_pmus(gauge, counters, set, ALL_PMUS, task, at_exec);
}

void gauge_start(const struct gauge *gauge)
{
	for (int i = 0; i < gauge->count; i++)
		if (gauge->events[i].leader)
			ioctl(gauge->events[i].fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* In reverse, so that all groups are on for as long as the last one is. */
void gauge_stop(const struct gauge *gauge)
{
	for (int i = gauge->count - 1; i >= 0; i--)
		if (gauge->events[i].leader)
			ioctl(gauge->events[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* An event runs only on its own kind of core. Together they must cover the time that all were on. */
void gauge_add(const struct gauge *gauge, struct tally tallies[MAX_ITEMS])
{
	uint64_t enabled_ns[MAX_ITEMS], running_ns[MAX_ITEMS] = { 0 }, seen = 0;

	for (int i = 0; i < gauge->count; i++) {
		int number = gauge->events[i].counter;
		struct {
			uint64_t count, enabled_ns, running_ns;
		} value;

		if (read(gauge->events[i].fd, &value, sizeof(value)) != sizeof(value))
			errx(1, "the kernel gave no count for an open event; see \"dmesg\"");
		tallies[number].count += value.count;
		running_ns[number] += value.running_ns;
		if (!(seen & ITEM(number)) || value.enabled_ns < enabled_ns[number])
			enabled_ns[number] = value.enabled_ns;
		seen |= ITEM(number);
	}
	for_each_item(number, seen) {
		tallies[number].running_ns += running_ns[number];
		tallies[number].missed_ns += enabled_ns[number] - MIN(enabled_ns[number], running_ns[number]);
	}
}

void gauge_close(struct gauge *gauge)
{
	while (gauge->count)
		close(gauge->events[--gauge->count].fd);
}

static int try_pmu(const struct counters *counters, uint64_t set, int pmu, uint64_t *advanced)
{
	bool move = pmu != MODULE_PMU && counters->kind_count > 1;
	struct tally tallies[MAX_ITEMS] = { 0 };
	struct gauge gauge;
	int error = open_pmus(&gauge, counters, set, 1U << pmu, 0, false);

	if (error || !gauge.count)
		return error;
	if (move)
		sched_setaffinity(0, sizeof(allowed), allowed_on[pmu].cpus);
	gauge_start(&gauge);
	/* Long enough for a counter that moves in steps. */
	for (int i = 0; advanced && i < 10000; i++)
		__asm__ __volatile__("");
	gauge_stop(&gauge);
	if (move)
		sched_setaffinity(0, sizeof(allowed), allowed.cpus);
	gauge_add(&gauge, tallies);
	gauge_close(&gauge);
	for_each_item(number, set) {
		if (tallies[number].missed_ns)
			return -EBUSY;
		if (advanced && !tallies[number].count && counters->list[number].attr[pmu].size)
			*advanced &= ~ITEM(number);
	}
	return 0;
}

int counters_try(const struct counters *counters, uint64_t set, uint64_t *advanced)
{
	int error = 0;

	if (advanced)
		*advanced = set;
	for (int pmu = 0; pmu < PMUS && !error; pmu++)
		if (counters->in_reach[pmu])
			error = try_pmu(counters, set, pmu, advanced);
	return error;
}

int counters_try_alone(struct counters *counters, int number)
{
	int result = -ENOENT;

	for (int kind = 0; kind < counters->kind_count; kind++) {
		struct perf_event_attr *attr = &counters->list[number].attr[kind];
		int error;

		if (!attr->size || !counters->in_reach[kind])
			continue;
		error = try_pmu(counters, ITEM(number), kind, NULL);
		if (error == -ENOENT || error == -EINVAL || error == -EOPNOTSUPP)
			attr->size = 0;
		else if (result == -ENOENT || error)
			result = error;
	}
	return result;
}

const char *counters_strerror(int error)
{
	static char text[160];

	switch (-error) {
	case EBUSY:
		return "others hold the counters; stop any profiler, or free the watchdog's with \"sysctl kernel.nmi_watchdog=0\"";
	case EMFILE:
		return "too many open files; raise \"ulimit -n\"";
	case ENOENT:
		return "this processor lacks it, or the module was unloaded; see \"cpuclk events\"";
	default:
		snprintf(text, sizeof(text), "%s; see \"man perf_event_open\", and let any sandbox allow that call",
			 strerror(-error));
		return text;
	}
}

void counters_fail(const char *what, int error)
{
	errx(1, "cannot count %s: %s", what, counters_strerror(error));
}
