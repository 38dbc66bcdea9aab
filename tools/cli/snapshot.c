// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cli.h"
#include "lib/scan.h"
#include "snapshot.h"

static const char *const names[] = {
	"state", "cpu", "freq_khz",
	"time_ns", "tsc", "aperf", "mperf", "resets", "aperf_estimated", "mperf_estimated", NULL
};

enum { STATE, CPU, FREQ_KHZ, TIME_NS, TSC, APERF, MPERF, RESETS, APERF_ESTIMATED, MPERF_ESTIMATED };

static void copy_word(char *to, const char *from, size_t size)
{
	memset(to, 0, size);
	for (; *from && --size; from++)
		*to++ = (*from >= 'a' && *from <= 'z') || (*from >= '0' && *from <= '9') ?
			*from : '_';
}

/* A cell that the table could not read is "-", which becomes 0, a very long number, or wrong. */
static bool settle(const char *cell, uint64_t *number, bool *known)
{
	if (strcmp(cell, "-"))
		return !scan_number(cell, number);
	*number = 0;
	*known = false;
	return true;
}

static bool parse_row(struct sample *sample, char *const cells[], uint64_t numbers[])
{
	bool counted = true, has_cpu = true, has_clock = true;

	for (int i = CPU; i <= MPERF_ESTIMATED; i++)
		if (numbers[i] == TABLE_NO_NUMBER &&
		    !settle(cells[i], &numbers[i],
			    i == CPU ? &has_cpu : i == FREQ_KHZ ? &has_clock : &counted))
			return false;
	sample->cpu = numbers[CPU];
	copy_word(sample->state, cells[STATE], sizeof(sample->state));
	sample->counted = counted;
	sample->freq_khz = numbers[FREQ_KHZ];
	sample->time_ns = numbers[TIME_NS];
	sample->tsc = numbers[TSC];
	sample->aperf = numbers[APERF];
	sample->mperf = numbers[MPERF];
	sample->resets = numbers[RESETS];
	sample->aperf_estimated = numbers[APERF_ESTIMATED];
	sample->mperf_estimated = numbers[MPERF_ESTIMATED];
	return has_cpu && numbers[CPU] < MAX_CPUS;
}

const char *snapshot_parse(struct snapshot *snapshot, char *text)
{
	char *cells[ARRAY_SIZE(names)];

	table_open(&snapshot->table, text, names);
	for (snapshot->count = 0; table_next(&snapshot->table, cells); snapshot->count++) {
		if (snapshot->count == snapshot->capacity) {
			snapshot->capacity = 2 * snapshot->capacity ?: 16;
			snapshot->samples = resize_array(snapshot->samples, snapshot->capacity,
							 sizeof(*snapshot->samples));
		}
		if (!parse_row(&snapshot->samples[snapshot->count], cells, snapshot->table.numbers))
			return "has a malformed number";
	}
	if (*snapshot->table.fault)
		return snapshot->table.fault;
	return snapshot->count ? NULL : "has no rows";
}
