// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cli.h"
#include "parse.h"
#include "snapshot.h"

static const char *const names[] = {
	"cpu", "state", "freq_khz",
	"time_ns", "tsc", "aperf", "mperf", "resets", "aperf_estimated", "mperf_estimated", NULL
};

enum { CPU, STATE, FREQ_KHZ, FIRST_TOTAL };

static void copy_word(char *to, const char *from, size_t size)
{
	for (; *from && --size; from++)
		*to++ = (*from >= 'a' && *from <= 'z') || (*from >= '0' && *from <= '9') ?
			*from : '_';
	*to = '\0';
}

static bool is_unknown(const char *cell)
{
	return cell[0] == '-' && !cell[1];
}

static bool parse_row(struct sample *sample, char *const cells[])
{
	uint64_t cpu, *const totals[] = {
		&sample->time_ns, &sample->tsc, &sample->aperf, &sample->mperf,
		&sample->resets, &sample->aperf_estimated, &sample->mperf_estimated,
	};

	if (scan_number(cells[CPU], &cpu) || cpu >= MAX_CPUS)
		return false;
	*sample = (struct sample){ .cpu = cpu, .counted = true };
	copy_word(sample->state, cells[STATE], sizeof(sample->state));
	for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
		if (is_unknown(cells[FIRST_TOTAL + i]))
			sample->counted = false;
		else if (scan_number(cells[FIRST_TOTAL + i], totals[i]))
			return false;
	}
	return is_unknown(cells[FREQ_KHZ]) || !scan_number(cells[FREQ_KHZ], &sample->freq_khz);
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
		if (!parse_row(&snapshot->samples[snapshot->count], cells))
			return "has a malformed number";
	}
	if (*snapshot->table.fault)
		return snapshot->table.fault;
	return snapshot->count ? NULL : "has no rows";
}
