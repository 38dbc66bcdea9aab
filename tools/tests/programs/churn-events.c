// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens, reads and closes the module's perf events, for itself or for a CPU, until the
 * file "stop" exists, and fails if a count falls. The module may come and go meanwhile.
 * Prints how many events counted something.
 */
#include "event.h"

static int hold(int fd)
{
	uint64_t count, before = 0;

	for (int reads = 0; reads < 4 && read(fd, &count, sizeof(count)) > 0; reads++) {
		if ((int64_t)(count - before) < 0)
			errx(1, "a count fell from %lu to %lu", before, count);
		before = count;
		usleep(2000);
	}
	close(fd);
	return before > 0;
}

int main(int argc, char **argv)
{
	static const char * const names[] = { "aperf", "mperf", "aperf_estimated" };
	int counted = 0;

	if (argc != 2)
		errx(2, "usage: churn-events PAUSE_US");
	for (; access("stop", F_OK); usleep(2 * drand48() * atoi(argv[1]))) {
		struct perf_event_attr attr = named_event("cpuclk", names[lrand48() % 3]);
		int cpu = lrand48() % 2 ? lrand48() % 3 : -1;
		int fd = open_event(&attr, cpu < 0 ? 0 : -1, cpu, -1);

		if (fd >= 0)
			counted += hold(fd);
	}
	printf("%d\n", counted);
	return 0;
}
