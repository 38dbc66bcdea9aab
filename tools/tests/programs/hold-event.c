// SPDX-License-Identifier: GPL-2.0-only
/* Opens a perf event in one of the ways that perf itself would not, and works with it open. */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "event.h"

/* Pinned, and older than the module's: once enabled, these take every counter of CPU 1. */
static void hog_counters(double seconds)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = PERF_COUNT_HW_CPU_CYCLES, .pinned = 1, .disabled = 1,
	};
	int fds[8];

	for (int i = 0; i < 8; i++)
		fds[i] = open_event(&attr, -1, 1, -1);
	usleep(seconds * 1e6);
	for (int i = 0; i < 8; i++)
		if (ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0))
			err(1, "enabling");
	usleep(seconds * 1e6);
}

/* A leader that has its group read whenever CPU 1 passes the trace event with this id. */
static int open_trace_event(uint64_t id)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_TRACEPOINT, .config = id, .disabled = 1,
		.sample_period = 1, .sample_type = PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_GROUP,
	};
	int fd;

	fd = open_event(&attr, -1, 1, -1);
	/* Mapped read-only, the buffer is overwritten and never fills. */
	if (fd < 0 || mmap(NULL, 2 * 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		err(1, "the tracepoint");
	pin(1);
	return fd;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = named_event("cpuclk", "aperf");
	uint64_t count, before = 0, end;
	int fd, status, leader = -1;

	if (argc != 3)
		errx(2, "usage: hold-event plain|sample|exclude|unknown|fork|linger|init|hog|TRACE_ID SECONDS");
	if (!strcmp(argv[1], "hog")) {
		hog_counters(atof(argv[2]));
		return 0;
	}
	attr.sample_period = strcmp(argv[1], "sample") ? 0 : 100000;
	attr.exclude_user = !strcmp(argv[1], "exclude");
	attr.config += strcmp(argv[1], "unknown") ? 0 : 4;
	attr.inherit = !strcmp(argv[1], "fork");
	if (atoi(argv[1]))
		leader = open_trace_event(atoi(argv[1]));
	fd = leader < 0 ? open_event(&attr, !strcmp(argv[1], "init"), -1, -1) : open_event(&attr, -1, 1, leader);
	if (fd < 0 || (leader >= 0 && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0)))
		err(1, "perf_event_open");

	if (!strcmp(argv[1], "linger"))
		close(fd);
	if (attr.inherit) {
		status = setuid(65534) ?: fork();
		if (status < 0)
			err(1, "forking without privilege");
		if (!status)
			return 0;
		wait(&status);
	}
	for (end = now_ns() + atof(argv[2]) * 1e9; now_ns() < end; usleep(500)) {
		burn(1000);
		if (read(fd, &count, sizeof(count)) < 0)
			continue;
		if (count < before)
			errx(1, "the count fell from %lu to %lu", before, count);
		before = count;
	}
	printf("%lu\n", before);
	return 0;
}
