// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <unistd.h>

#include "groups.h"

int groups_open(struct groups *groups, const struct counters *counters, uint64_t set)
{
	int error = gauge_open(&groups->gauge, counters, set, 0, GAUGE_THREAD);

	groups->set = set;
	if (!error)
		gauge_start(&groups->gauge);
	return error;
}

void groups_close(struct groups *groups)
{
	gauge_close(&groups->gauge);
}

/* Returns the size of the reading, or -errno. */
static int read_group(const struct gauge_event *leader, struct group_reading *now)
{
	ssize_t size = read(leader->fd, now, sizeof(*now));

	return size > 0 ? size : size < 0 ? -errno : -EAGAIN;
}

int groups_begin(struct groups *groups)
{
	struct group_reading *start = groups->start;

	for (int first = 0; first < groups->gauge.count; first += start++->events) {
		int size = read_group(&groups->gauge.events[first], start);

		if (size < 0)
			return size;
	}
	return 0;
}

static int end_group(const struct gauge_event *leader, const struct group_reading *start,
		     uint64_t set, uint64_t gains[MAX_ITEMS])
{
	struct group_reading now, again;
	int size = read_group(leader, &now);

	if (size < 0)
		return size;
	/* Only a second reading tells a group that is switched off from one that is running. */
	if (now.running_ns - start->running_ns != now.enabled_ns - start->enabled_ns ||
	    read_group(leader, &again) != size || !memcmp(&now, &again, size))
		return -EAGAIN;
	for (uint64_t i = 0; i < now.events; i++) {
		gains[leader[i].counter] = now.counts[i] - start->counts[i];
		set &= ~ITEM(leader[i].counter);
	}
	return set ? -EAGAIN : 0;
}

int groups_end(const struct groups *groups, uint64_t gains[MAX_ITEMS])
{
	const struct group_reading *start = groups->start;
	int error = -EAGAIN;

	for (int first = 0; first < groups->gauge.count && error == -EAGAIN; first += start++->events)
		error = end_group(&groups->gauge.events[first], start, groups->set, gains);
	return error;
}
