// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "file.h"

int64_t clock_namespace_offset_ns(void)
{
	char *offsets = file_text("/proc/self/timens_offsets");
	long long seconds, nanoseconds;
	bool found = offsets && sscanf(offsets, "monotonic %lld %lld", &seconds, &nanoseconds) == 2;

	free(offsets);
	return found ? seconds * (int64_t)NS_PER_S + nanoseconds : 0;
}

/* A line is: user nice system idle iowait irq softirq steal. sscanf() would take three times as long. */
bool next_cpu_times(char **rest, struct cpu_times *times)
{
	uint64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);

	for (char *line; (line = strsep(rest, "\n")) && !strncmp(line, "cpu", 3);) {
		/* The line without a number is the sum. */
		unsigned long cpu = line[3] == ' ' ? MAX_CPUS : strtoul(line + 3, &line, 10);
		uint64_t ns[8], sum = 0;
		int count = 0;

		for (char *end; count < 8 && (ns[count] = strtoull(line, &end, 10) * tick_ns, end > line); line = end)
			sum += ns[count++];
		if (count == 8 && cpu < MAX_CPUS) {
			*times = (struct cpu_times){ cpu, sum, ns[3] + ns[4], ns[7] };
			return true;
		}
	}
	return false;
}
