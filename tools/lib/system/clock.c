// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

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
