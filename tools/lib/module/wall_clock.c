// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "module_files.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/scan.h"
#include "system/table.h"
#include "wall_clock.h"

void wall_clock_read(struct wall_clock *clock)
{
	static const char *const names[] = { "time_ns", "slept_ns", NULL };
	char *text = file_text(PROC_DIR "suspends"), *cells[2];
	struct table table;

	clock->offset_ns = clock_namespace_offset_ns();
	clock->offset_ns += clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	clock->count = 0;
	if (!text)
		return;
	for (table_open(&table, text, names); clock->count < MAX_SUSPENDS && table_next(&table, cells);)
		clock->count += !scan_number(cells[0], &clock->suspends[clock->count].time_ns) &&
				!scan_number(cells[1], &clock->suspends[clock->count].slept_ns);
	free(text);
}

uint64_t wall_clock_at(const struct wall_clock *clock, uint64_t time_ns)
{
	uint64_t realtime_ns = time_ns + clock->offset_ns;

	for (int i = 0; i < clock->count; i++)
		if (clock->suspends[i].time_ns > time_ns)
			realtime_ns -= clock->suspends[i].slept_ns;
	return realtime_ns;
}
