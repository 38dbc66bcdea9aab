// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stddef.h>
#include <unistd.h>

#include "groups.h"
#include "rdpmc.h"

int groups_open(struct groups *groups, const struct counters *counters, uint64_t set)
{
	int error = gauge_open(&groups->gauge, counters, set, 0, GAUGE_THREAD);

	groups->set = set;
	if (!error)
		gauge_start(&groups->gauge);
	return error;
}

static void unmap(struct groups *groups)
{
	for (int i = 0; i < groups->gauge.count; i++) {
		perf_unmap(groups->pages[i]);
		groups->pages[i] = NULL;
	}
}

void groups_map(struct groups *groups)
{
	for (int i = 0; i < groups->gauge.count; i++) {
		groups->pages[i] = perf_map(groups->gauge.events[i].fd);
		if (!groups->pages[i] || !groups->pages[i]->cap_user_rdpmc) {
			unmap(groups);
			return;
		}
	}
}

void groups_close(struct groups *groups)
{
	unmap(groups);
	gauge_close(&groups->gauge);
}

/* The protocol is that of struct perf_event_mmap_page. False while the event is on no counter. */
static bool read_page(const struct perf_event_mmap_page *page, uint64_t *count, uint64_t *missed_ns)
{
	uint32_t lock;
	uint64_t pmc;

	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_RELAXED);
		rdpmc_fence();
		if (!rdpmc_read(page, &pmc))
			return false;
		*count = page->offset + rdpmc_signed(page, pmc);
		*missed_ns = page->time_enabled - page->time_running;
		rdpmc_fence();
	} while (lock != __atomic_load_n(&page->lock, __ATOMIC_RELAXED));
	return true;
}

/* The pages' times are not current, but their difference is, and only that is used. */
static int read_pages(const struct groups *groups, int first, struct group_reading *now)
{
	const struct gauge *gauge = &groups->gauge;
	bool whole = true;
	uint64_t missed_ns = 0;
	int i = first;

	do {
		whole = whole && read_page(groups->pages[i], &now->counts[i - first], &missed_ns);
		if (i == first)
			now->enabled_ns = missed_ns;
	} while (++i < gauge->count && !gauge->events[i].leader);
	now->events = i - first;
	now->running_ns = 0;
	now->off = !whole || missed_ns != now->enabled_ns;
	return 0;
}

static int read_group(const struct groups *groups, int first, struct group_reading *now)
{
	ssize_t size;

	if (groups->pages[first])
		return read_pages(groups, first, now);
	size = read(groups->gauge.events[first].fd, now, offsetof(struct group_reading, off));
	now->off = false;
	return size > 0 ? 0 : size < 0 ? -errno : -EAGAIN;
}

int groups_begin(struct groups *groups)
{
	struct group_reading *start = groups->start;

	for (int first = 0; first < groups->gauge.count; first += start++->events) {
		int error = read_group(groups, first, start);

		if (error)
			return error;
	}
	return 0;
}

/* To read(2), a group that is switched off differs only in that nothing changes. */
static bool still_runs(const struct groups *groups, int first, const struct group_reading *last)
{
	struct group_reading now;

	if (groups->pages[first])
		return true;
	return !read_group(groups, first, &now) &&
	       (now.enabled_ns != last->enabled_ns || now.counts[0] != last->counts[0]);
}

static int end_group(const struct groups *groups, int first, const struct group_reading *start,
		     uint64_t gains[MAX_ITEMS])
{
	const struct gauge_event *events = &groups->gauge.events[first];
	uint64_t unread = groups->set;
	struct group_reading now;
	int error = start->off ? -EAGAIN : read_group(groups, first, &now);

	if (error)
		return error;
	if (now.off || now.running_ns - start->running_ns != now.enabled_ns - start->enabled_ns ||
	    !still_runs(groups, first, &now))
		return -EAGAIN;
	for (uint64_t i = 0; i < now.events; i++) {
		gains[events[i].counter] = events[i].time_only ? 0 : now.counts[i] - start->counts[i];
		unread &= ~ITEM(events[i].counter);
	}
	return unread ? -EAGAIN : 0;
}

int groups_end(const struct groups *groups, uint64_t gains[MAX_ITEMS])
{
	const struct group_reading *start = groups->start;
	int error = groups->set ? -EAGAIN : 0;

	for (int first = 0; first < groups->gauge.count && error == -EAGAIN; first += start++->events)
		error = end_group(groups, first, start, gains);
	return error;
}
