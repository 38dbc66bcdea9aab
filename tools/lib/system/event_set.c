// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "event_set.h"
#include "rdpmc.h"

/* A read fails with ECHILD while the kernel takes the group of an exiting child apart. */
#define READ_TRIES	100
#define READ_PAUSE_US	500

enum { BEGIN, END };

#define for_each_event(event, set) \
	for (struct event *event = (set)->list; event < (set)->list + (set)->count; event++)

#define GROUP_FORMAT (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static const struct perf_event_attr dummy_attr = {
	.size = sizeof(dummy_attr),
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_DUMMY,
	.read_format = GROUP_FORMAT,
	.exclude_kernel = 1,
};

static int open_dummy(struct event_set *set)
{
	struct perf_event_attr attr = dummy_attr;

	attr.disabled = 1;
	set->dummy_fd = perf_open(&attr, 0, -1, -1);
	if (set->dummy_fd < 0)
		return set->dummy_fd;
	set->dummy_page = perf_map(set->dummy_fd);
	if (!set->dummy_page) {
		close(set->dummy_fd);
		return -ENOMEM;
	}
	set->dummy_lock = set->dummy_page->lock;
	return 0;
}

void event_set_rearm(struct event_set *set)
{
	if (!set->dummy_page || !event_set_was_toggled(set))
		return;
	ioctl(set->dummy_fd, PERF_EVENT_IOC_DISABLE, 0);
	set->dummy_lock = set->dummy_page->lock;
}

/* Takes over the event's descriptor, which may be an error. */
static int append(struct event_set *set, struct event event)
{
	struct event *list;

	if (event.fd < 0)
		return event.fd;
	list = reallocarray(set->list, set->count + 1, sizeof(*list));
	if (!list) {
		close(event.fd);
		return -ENOMEM;
	}
	set->list = list;
	list[set->count++] = event;
	return 0;
}

static void close_from(struct event_set *set, int first)
{
	while (set->count > first) {
		perf_unmap(set->list[--set->count].page);
		close(set->list[set->count].fd);
	}
}

/*
 * The group is not pinned: a child's copy of a pinned group that finds no counter stops without
 * a trace, whereas the times of a flexible one show it.
 */
static int add_group(struct event_set *set, const struct counters *counters, uint64_t numbers, int pmu,
		     pid_t task)
{
	int first = set->count;

	for_each_item(number, numbers) {
		struct perf_event_attr attr = counters->list[number].attr[pmu];
		bool leads = set->count == first;
		int error;

		if (!attr.size)
			continue;
		attr.read_format = GROUP_FORMAT;
		attr.inherit = task != THIS_THREAD_ONLY;
		attr.disabled = leads;
		error = append(set, (struct event){
			.fd = perf_open(&attr, MAX(task, 0), -1, leads ? -1 : set->list[first].fd),
			.task = task,
			.counter = number,
			.pmu = pmu,
			.time_only = counters->list[number].time_only & ITEM(pmu),
		});
		if (error && counters->in_reach[pmu])
			return error;
	}
	if (set->count > first) {
		set->list[first].members = set->count - first;
		ioctl(set->list[first].fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	return 0;
}

/*
 * Some kernels drop the time for which a child's event has waited for a counter when the child
 * exits, so that its count looks whole. A software event never waits, and so has all the time.
 * Before Linux 6.2 its clock is not that of the hardware's events.
 */
static int add_timekeeper(struct event_set *set, const struct counters *counters, uint64_t numbers, pid_t task)
{
	struct perf_event_attr attr = dummy_attr;
	bool takes_counters = false;
	struct utsname kernel;

	for_each_item(number, numbers)
		takes_counters |= !counters->list[number].attr[SOFTWARE_PMU].size;
	if (task <= 0 || !takes_counters || uname(&kernel) || strverscmp(kernel.release, "6.2") < 0)
		return 0;
	attr.inherit = 1;
	return append(set, (struct event){
		.fd = perf_open(&attr, task, -1, -1), .task = task, .pmu = SOFTWARE_PMU, .members = 1, .keeps_time = true,
	});
}

int event_set_add(struct event_set *set, const struct counters *counters, uint64_t numbers,
		  unsigned int pmus, pid_t task)
{
	int first = set->count, error = numbers && task == THIS_THREAD_ONLY ? open_dummy(set) : add_timekeeper(set, counters, numbers, task);

	set->counters = numbers;
	for_each_item(pmu, pmus)
		error = error ?: add_group(set, counters, numbers, pmu, task);
	if (error)
		close_from(set, first);
	return error;
}

int event_set_share(struct event_set *set, const struct event_set *from)
{
	int error = open_dummy(set);

	set->counters = from->counters;
	for (int i = 0; i < from->count && !error; i++) {
		struct event event = from->list[i];

		event.page = NULL;
		event.fd = fcntl(event.fd, F_DUPFD_CLOEXEC, 0);
		error = event.fd < 0 ? -errno : append(set, event);
	}
	return error;
}

int event_set_map(struct event_set *set)
{
	int error = 0;

	for_each_event(event, set) {
		if (error || event->pmu == SOFTWARE_PMU)
			continue;
		event->page = perf_map(event->fd);
		error = !event->page ? -ENOMEM : event->page->cap_user_rdpmc ? 0 : -EOPNOTSUPP;
	}
	for (int i = 0; error && i < set->count; i++) {
		perf_unmap(set->list[i].page);
		set->list[i].page = NULL;
	}
	return error;
}

void event_set_close(struct event_set *set)
{
	close_from(set, 0);
	free(set->list);
	if (set->dummy_page) {
		perf_unmap(set->dummy_page);
		close(set->dummy_fd);
	}
	*set = (struct event_set){ 0 };
}

/* The protocol is that of struct perf_event_mmap_page. */
static void read_page(const struct perf_event_mmap_page *page, struct event_reading *now)
{
	uint64_t pmc = 0;
	uint32_t lock;

	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_RELAXED);
		rdpmc_fence();
		now->off = !rdpmc_read(page, &pmc);
		now->count = page->offset + rdpmc_signed(page, pmc);
		now->enabled_ns = page->time_enabled;
		now->running_ns = page->time_running;
		rdpmc_fence();
	} while (lock != __atomic_load_n(&page->lock, __ATOMIC_RELAXED));
}

struct group_reading {
	uint64_t members, enabled_ns, running_ns, counts[MAX_ITEMS];
};

static int read_leader(const struct event *leader, struct group_reading *group)
{
	int tries = READ_TRIES;
	ssize_t size;

	while ((size = read(leader->fd, group, sizeof(*group))) < 0 && errno == ECHILD && tries--)
		usleep(READ_PAUSE_US);
	return size < 0 ? -errno : size && group->members == leader->members ? 0 : -EAGAIN;
}

static int read_group(struct event *leader, int end)
{
	struct group_reading group;
	int error;

	if (leader->page) {
		for (int i = 0; i < leader->members; i++)
			read_page(leader[i].page, &leader[i].ends[end]);
		return 0;
	}
	error = read_leader(leader, &group);
	for (int i = 0; i < leader->members && !error; i++)
		leader[i].ends[end] = (struct event_reading){
			.count = group.counts[i],
			.enabled_ns = group.enabled_ns,
			.running_ns = group.running_ns,
		};
	return error;
}

/* In the reverse order of the end, so that each group's time holds that of the first group. */
int event_set_begin(struct event_set *set)
{
	int error = 0;

	event_set_rearm(set);
	for (int i = set->count - 1; i >= 0 && !error; i--)
		error = set->list[i].members ? read_group(&set->list[i], BEGIN) : 0;
	return error;
}

/* To read(2), events that are still switched off differ only in that nothing changes. */
static bool was_switched_off(const struct event_set *set)
{
	const struct event *first = set->list;
	struct group_reading now;

	return event_set_was_toggled(set) ||
	       (!first->page && (read_leader(first, &now) || (now.enabled_ns == first->ends[END].enabled_ns &&
							      now.counts[0] == first->ends[END].count)));
}

/*
 * A page's times are not current, but their difference is: it grows while the event is on no
 * counter. So an event that RDPMC reads is taken to have run either all the time or never.
 */
static struct event_reading gain_of(const struct event *event)
{
	const struct event_reading *begin = &event->ends[BEGIN], *end = &event->ends[END];
	struct event_reading gain = {
		.count = event->time_only ? 0 : end->count - begin->count,
		.enabled_ns = end->enabled_ns - begin->enabled_ns,
		.running_ns = end->running_ns - begin->running_ns,
	};
	bool whole = !begin->off && !end->off && gain.running_ns == gain.enabled_ns;

	if (!event->page)
		return gain;
	return (struct event_reading){ .count = whole ? gain.count : 0, .enabled_ns = 1, .running_ns = whole };
}

/*
 * An event runs only on its own kind of core, so a counter's events must together cover the time
 * in which their task ran. Returns the first event of the next task.
 */
static const struct event *add_task(const struct event_set *set, const struct event *event, struct gains *gains)
{
	uint64_t running_ns[MAX_ITEMS] = { 0 }, cpu_ns = UINT64_MAX;
	uint64_t kept_ns = event->keeps_time ? gain_of(event).enabled_ns : 0;
	pid_t task = event->task;

	for (event += event->keeps_time; event < set->list + set->count && event->task == task; event++) {
		struct event_reading gain = gain_of(event);

		gains->counts[event->counter] += gain.count;
		running_ns[event->counter] += gain.running_ns;
		cpu_ns = MIN(cpu_ns, gain.enabled_ns);
	}
	cpu_ns = MAX(cpu_ns, kept_ns);
	for_each_item(number, set->counters)
		if (running_ns[number] < cpu_ns)
			gains->missed |= ITEM(number);
	gains->cpu_ns += cpu_ns;
	return event;
}

int event_set_end(struct event_set *set, struct gains *gains)
{
	int error = 0;

	for_each_event(event, set)
		if (event->members)
			error = error ?: read_group(event, END);
	*gains = (struct gains){ 0 };
	if (error || (set->dummy_page && (!set->count || was_switched_off(set))))
		gains->missed = set->counters;
	for (const struct event *event = set->list; event < set->list + set->count;)
		event = add_task(set, event, gains);
	return error;
}
