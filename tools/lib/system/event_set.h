/* SPDX-License-Identifier: MIT */
/* Open perf events of some tasks, and what they gain between a begin and an end. */
#ifndef CPUCLK_EVENT_SET_H
#define CPUCLK_EVENT_SET_H

#include "counters.h"

/* In place of a task's ID: the calling thread, without the tasks that it starts. */
#define THIS_THREAD_ONLY (-1)

struct event_reading {
	uint64_t count, enabled_ns, running_ns;
	bool off;	/* RDPMC did not find the event on a counter */
};

/* A task has a group of events for each PMU. The first of a group leads it. */
struct event {
	int fd;
	pid_t task;
	uint8_t counter, pmu;
	uint8_t members;	/* of a leader's group, itself included; else 0 */
	bool time_only;
	bool keeps_time;	/* it is no counter's, and comes first among its task's events */
	struct perf_event_mmap_page *page;	/* where it is read with RDPMC */
	struct event_reading ends[2];
};

/* Starts as zeroes, which is empty. */
struct event_set {
	uint64_t counters;
	int count;
	struct event *list;
	/*
	 * prctl(PR_TASK_PERF_EVENTS_DISABLE) stops a thread's events together with their times, so
	 * nothing in them shows the gap. But the call that ends it enables every event of the
	 * thread, also this dummy, which is otherwise off. That changes the "lock" in its page.
	 */
	struct perf_event_mmap_page *dummy_page;
	uint32_t dummy_lock;
	int dummy_fd;
};

struct gains {
	uint64_t counts[MAX_ITEMS];
	uint64_t missed;	/* the counters that were off the hardware for a part of the time */
	uint64_t cpu_ns;	/* how long the tasks ran; not known from RDPMC */
};

/*
 * Those that return an int give 0 or -errno. This starts to count @numbers for @task and all that
 * it starts, on the PMUs in @pmus. After an error the set is as it was.
 */
int event_set_add(struct event_set *set, const struct counters *counters, uint64_t numbers,
		  unsigned int pmus, pid_t task);
/* Fills an empty set with new descriptors for the events that this thread has in @from. */
int event_set_share(struct event_set *set, const struct event_set *from);
/* From now on, reads this thread's hardware events with RDPMC. -EOPNOTSUPP if that is forbidden. */
int event_set_map(struct event_set *set);
int event_set_begin(struct event_set *set);
int event_set_end(struct event_set *set, struct gains *gains);
void event_set_close(struct event_set *set);

/* For a set of THIS_THREAD_ONLY: whether prctl() has enabled it since the last rearming. */
static inline bool event_set_was_toggled(const struct event_set *set)
{
	return __atomic_load_n(&set->dummy_page->lock, __ATOMIC_RELAXED) != set->dummy_lock;
}

void event_set_rearm(struct event_set *set);

#endif
