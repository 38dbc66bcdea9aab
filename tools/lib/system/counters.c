// SPDX-License-Identifier: MIT
/* Counts perf events for a task on every kind of core. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters.h"
#include "file.h"

#define ALL_PMUS ((1U << PMUS) - 1)

/* Returns whether any CPU is left in @affinity. */
static bool keep_cpus_of(const struct core_kind *kind, struct affinity *affinity)
{
	char path[128], *line;
	struct cpu_list cpus;

	snprintf(path, sizeof(path), PMU_FOLDER "%s/cpus", kind->name);
	line = file_text(path);
	if (line && !scan_cpus(line, &cpus))
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			if (!cpus.has[cpu])
				CPU_CLR_S(cpu, sizeof(*affinity), affinity->cpus);
	free(line);
	return CPU_COUNT_S(sizeof(*affinity), affinity->cpus);
}

void counters_init(struct counters *counters)
{
	memset(counters, 0, sizeof(*counters));
	counters->kind_count = pmu_find_core_kinds(counters->kinds);
	counters->in_reach[0] = true;
	counters->in_reach[SOFTWARE_PMU] = true;
	if (counters->kind_count == 1)
		return;
	sched_getaffinity(0, sizeof(counters->allowed), counters->allowed.cpus);
	for (int kind = 0; kind < counters->kind_count; kind++) {
		counters->allowed_on[kind] = counters->allowed;
		counters->in_reach[kind] = keep_cpus_of(&counters->kinds[kind],
							&counters->allowed_on[kind]);
	}
}

bool counters_exist(const struct counters *counters)
{
	int type;

	return !file_inode(PMU_FOLDER) || pmu_number(counters->kinds[0].name, "type", "", &type);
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

void counters_confine(struct counters *counters, int number, int kind)
{
	struct counter *counter = &counters->list[number];

	for (int other = 0; other < counters->kind_count; other++) {
		if (other == kind)
			continue;
		counter->time_only |= ITEM(other);
		counter->attr[other] = (struct perf_event_attr){
			.size = sizeof(struct perf_event_attr),
			.type = PERF_TYPE_HARDWARE,
			.config = pmu_generic_config(&counters->kinds[other], PERF_COUNT_HW_CPU_CYCLES),
			.exclude_kernel = 1,
		};
	}
}

bool counters_define_software(struct counters *counters, int number, const char *pmu,
			      const char *name)
{
	char file[64];
	int type, config;

	snprintf(file, sizeof(file), "events/%s", name);
	if (!pmu_number(pmu, "type", "", &type) || !pmu_number(pmu, file, "event=", &config))
		return false;
	counters->list[number] = (struct counter){
		.attr[SOFTWARE_PMU] = {
			.size = sizeof(struct perf_event_attr),
			.type = type,
			.config = config,
		},
	};
	return true;
}

int perf_open(struct perf_event_attr *attr, pid_t task, int cpu, int leader)
{
	int fd = syscall(SYS_perf_event_open, attr, task, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	return fd >= 0 ? fd : errno == EPERM ? -EACCES : -errno;
}

struct perf_event_mmap_page *perf_map(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

void perf_unmap(struct perf_event_mmap_page *page)
{
	if (page)
		munmap(page, getpagesize());
}

/*
 * The groups are not pinned: a child's copy of a pinned group that finds no counter stops
 * without a trace, whereas the times of a flexible one show it.
 */
static int open_pmus(struct gauge *gauge, const struct counters *counters, uint64_t set,
		     unsigned int pmus, pid_t task, enum gauge_mode mode)
{
	gauge->count = 0;
	for_each_item(pmu, pmus) {
		int leader = -1;

		for_each_item(number, set) {
			struct perf_event_attr attr = counters->list[number].attr[pmu];
			int fd;

			if (!attr.size)
				continue;
			attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
					   (mode == GAUGE_THREAD ? PERF_FORMAT_GROUP : 0);
			attr.inherit = mode != GAUGE_THREAD;
			attr.disabled = leader < 0;
			attr.enable_on_exec = leader < 0 && mode == GAUGE_FROM_EXEC;
			fd = perf_open(&attr, task, -1, leader);
			if (fd >= 0) {
				gauge->events[gauge->count++] = (struct gauge_event){
					.fd = fd,
					.counter = number,
					.leader = leader < 0,
					.time_only = counters->list[number].time_only & ITEM(pmu),
				};
				leader = leader < 0 ? fd : leader;
			} else if (counters->in_reach[pmu]) {
				gauge_close(gauge);
				return fd;
			}
		}
	}
	return 0;
}

int gauge_open(struct gauge *gauge, const struct counters *counters, uint64_t set, pid_t task,
	       enum gauge_mode mode)
{
	return open_pmus(gauge, counters, set, ALL_PMUS, task, mode);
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
int gauge_add(const struct gauge *gauge, struct tally tallies[MAX_ITEMS])
{
	uint64_t enabled_ns[MAX_ITEMS], running_ns[MAX_ITEMS] = { 0 }, seen = 0;

	for (int i = 0; i < gauge->count; i++) {
		int number = gauge->events[i].counter;
		struct {
			uint64_t count, enabled_ns, running_ns;
		} value;

		if (read(gauge->events[i].fd, &value, sizeof(value)) != sizeof(value))
			return -EIO;
		if (!gauge->events[i].time_only)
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
	return 0;
}

void gauge_close(struct gauge *gauge)
{
	while (gauge->count)
		close(gauge->events[--gauge->count].fd);
}

static int try_pmu(const struct counters *counters, uint64_t set, int pmu, bool must_advance)
{
	bool move = pmu != SOFTWARE_PMU && counters->kind_count > 1;
	struct tally tallies[MAX_ITEMS] = { 0 };
	struct gauge gauge;
	int error = open_pmus(&gauge, counters, set, 1U << pmu, 0, GAUGE_TASKS);

	if (error || !gauge.count)
		return error;
	if (move)
		sched_setaffinity(0, sizeof(struct affinity), counters->allowed_on[pmu].cpus);
	gauge_start(&gauge);
	/* Long enough for a counter that moves in steps. */
	for (int i = 0; must_advance && i < 10000; i++)
		__asm__ __volatile__("");
	gauge_stop(&gauge);
	if (move)
		sched_setaffinity(0, sizeof(struct affinity), counters->allowed.cpus);
	error = gauge_add(&gauge, tallies);
	for (int i = 0; i < gauge.count && !error; i++) {
		const struct tally *tally = &tallies[gauge.events[i].counter];

		error = tally->missed_ns ? -EBUSY : must_advance && !tally->count ? -ENODATA : 0;
	}
	gauge_close(&gauge);
	return error;
}

int counters_try(const struct counters *counters, uint64_t set, bool must_advance)
{
	int error = 0;

	for (int pmu = 0; pmu < PMUS && !error; pmu++)
		if (counters->in_reach[pmu])
			error = try_pmu(counters, set, pmu, must_advance);
	return error;
}

int counters_try_alone(struct counters *counters, int number)
{
	int result = -ENOENT;

	for (int kind = 0; kind < counters->kind_count; kind++) {
		struct perf_event_attr *attr = &counters->list[number].attr[kind];
		int error;

		if (!attr->size || !counters->in_reach[kind] ||
		    counters->list[number].time_only & ITEM(kind))
			continue;
		error = try_pmu(counters, ITEM(number), kind, false);
		if (error == -ENOENT || error == -EINVAL || error == -EOPNOTSUPP)
			attr->size = 0;
		else if (result == -ENOENT || error)
			result = error;
	}
	return result;
}
