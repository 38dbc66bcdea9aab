// SPDX-License-Identifier: GPL-2.0-only
/* The metrics of "cpuclk metrics --cgroups". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "lib/module/task_table.h"
#include "series.h"

static unsigned int depth_of(const char *path)
{
	unsigned int depth = 0;

	for (; *path; path++)
		depth += path[0] == '/' && path[1];
	return depth;
}

/* UTF-8, which Prometheus demands, with no control character of either range. */
static bool is_plain_text(const char *path)
{
	json_t *string = json_string(path);
	bool plain = string;

	json_decref(string);
	for (const unsigned char *byte = (const unsigned char *)path; plain && *byte; byte++)
		plain = *byte >= ' ' && *byte != 0x7f && !(*byte == 0xc2 && byte[1] < 0xa0);
	return plain;
}

/* The prefix keeps an escaped path apart from one that really has "\x", as systemd's do. */
static void print_label(FILE *out, const char *path)
{
	char *escaped = is_plain_text(path) ? NULL : text_for_terminal(path);

	if (escaped)
		fputs("escaped:", out);
	for (const char *at = escaped ?: path; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	free(escaped);
}

/* printf() has no format for 128 bits. */
static void print_number(FILE *out, __uint128_t number)
{
	const uint64_t ten_to_the_19 = 10000000000000000000ULL;
	uint64_t upper = number / ten_to_the_19, lower = number % ten_to_the_19;

	if (upper)
		fprintf(out, "%" PRIu64 "%019" PRIu64 "\n", upper, lower);
	else
		fprintf(out, "%" PRIu64 "\n", lower);
}

static void print_total(FILE *out, const char *name, const char *help,
			const struct task_table *table, unsigned int depth, bool aperf)
{
	series_describe(out, name, "counter", help);
	for (const struct task_row *row = table->rows; row < table->rows + table->count; row++) {
		if (!row->known || !row->name || depth_of(row->name) > depth)
			continue;
		fprintf(out, "cpuclk_%s{cgroup=\"", name);
		print_label(out, row->name);
		fputs("\"} ", out);
		print_number(out, aperf ? row->aperf : row->mperf);
	}
}

int series_print_cgroups(FILE *out, unsigned int depth, struct refusal *refusal)
{
	struct task_table table;
	int error = task_table_read(&table, TASKS_CGROUPS, refusal);

	if (error)
		return error;
	print_total(out, "cgroup_aperf_cycles_total",
		    "Core clock cycles of the cgroup and its descendants.", &table, depth, true);
	print_total(out, "cgroup_mperf_cycles_total",
		    "Reference cycles over the same running time.", &table, depth, false);
	task_table_free(&table);
	return 0;
}
