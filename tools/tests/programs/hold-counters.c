// SPDX-License-Identifier: GPL-2.0-only
/* Runs a command while COUNT pinned copies of a raw event hold counters on every CPU. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "model.h"

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_RAW, .pinned = 1 };

	if (argc < 4)
		errx(2, "usage: hold-counters CONFIG COUNT COMMAND [ARGUMENT]...");
	attr.config = strtoull(argv[1], NULL, 0);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		for (int i = 0; i < atoi(argv[2]); i++)
			if (syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0) < 0)
				err(1, "holding a counter");
	execvp(argv[3], argv + 3);
	err(127, "%s", argv[3]);
}
