// SPDX-License-Identifier: GPL-2.0-only
/* In a guest where a nanosecond is an instruction: what reading a task's cycles takes. */
#include <sys/ioctl.h>

#include "tests/programs/event.h"

static char text[16 << 20];
static int fd;

static void by_pread(void)
{
	if (pread(fd, text, sizeof(text), 0) <= 0)
		err(1, "pread");
}

static void by_ioctl(void)
{
	if (ioctl(fd, _IOR(0xc7, 1, uint64_t[5]), text))
		err(1, "ioctl");
}

static void by_read(void)
{
	if (read(fd, text, 64) <= 0)
		err(1, "read");
}

static void by_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
}

static uint64_t cost(void (*call)(void), int calls)
{
	uint64_t best = UINT64_MAX, took;

	for (int round = 0; round < (calls > 1 ? 20 : 3); round++) {
		took = now_ns();
		for (int i = 0; i < calls; i++)
			call();
		took = now_ns() - took;
		best = took < best ? took : best;
	}
	return best / calls;
}

static void open_group(const char *pmu)
{
	struct perf_event_attr aperf = named_event(pmu, "aperf"), mperf = named_event(pmu, "mperf");

	aperf.read_format = PERF_FORMAT_GROUP;
	fd = open_event(&aperf, 0, -1, -1);
	if (fd < 0 || open_event(&mperf, 0, -1, fd) < 0)
		err(1, "the events of %s", pmu);
}

int main(int argc, char **argv)
{
	if (argc < 2 || (argc < 3 && strcmp(argv[1], "clock")))
		errx(2, "usage: counter-cost clock | perf PMU | pread|ioctl|table FILE");
	pin(1);
	if (!strcmp(argv[1], "clock")) {
		printf("%lu\n", cost(by_clock, 100));
	} else if (!strcmp(argv[1], "perf")) {
		open_group(argv[2]);
		printf("%lu\n", cost(by_read, 100));
	} else {
		fd = openat(open("/proc/cpuclk", O_PATH), argv[2], O_RDONLY);
		printf("%lu\n", cost(strcmp(argv[1], "ioctl") ? by_pread : by_ioctl,
				     strcmp(argv[1], "table") ? 100 : 1));
	}
	return 0;
}
