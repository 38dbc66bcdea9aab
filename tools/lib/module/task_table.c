// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "module_files.h"
#include "system/file.h"
#include "system/scan.h"
#include "system/table.h"
#include "task_table.h"

enum { ID, APERF, MPERF, APERF_ESTIMATED, MPERF_ESTIMATED, NAME, COLUMNS };

/* Any number of this length fits 128 bits. */
#define MAX_DIGITS 38

#define TOTALS "aperf", "mperf", "aperf_estimated", "mperf_estimated"

static const struct {
	const char *path, *columns[COLUMNS + 1];
} kinds[] = {
	[TASKS_PROCESSES] = { PROC_DIR "processes", { "pid", TOTALS, "name" } },
	[TASKS_CGROUPS] = { PROC_DIR "cgroups", { "id", TOTALS, "path" } },
};

static int refuse_table(struct refusal *refusal, const char *path)
{
	int error = errno;

	if (error == ENODATA)
		return refuse(refusal, -error, "the module does not count processes and cgroups; run 'echo 1 | sudo tee " PARAMETER_DIR "tasks'");
	if (error == EACCES)
		return refuse(refusal, -error, "%s is for privileged readers; use sudo or CAP_PERFMON",
			      path);
	if (error == ENOENT && file_inode(PROC_DIR "stat"))
		return refuse(refusal, -error, "the loaded module has no %s; if it is an older release, reload it",
			      path);
	errno = error;
	return refuse_unreadable(refusal, path);
}

static bool parse_total(const char *text, __uint128_t *total)
{
	const char *digit = text;

	for (*total = 0; *digit >= '0' && *digit <= '9'; digit++)
		*total = *total * 10 + (*digit - '0');
	return !*digit && digit > text && digit - text <= MAX_DIGITS;
}

static bool parse_row(char *const cells[COLUMNS], struct task_row *row)
{
	*row = (struct task_row){ .id = TASK_NO_ID, .known = strcmp(cells[APERF], "-") };
	if (strcmp(cells[NAME], "-"))
		row->name = table_unescape(cells[NAME]);
	if (strcmp(cells[ID], "-") && scan_number(cells[ID], &row->id))
		return false;
	return !row->known ||
	       (parse_total(cells[APERF], &row->aperf) && parse_total(cells[MPERF], &row->mperf) &&
		parse_total(cells[APERF_ESTIMATED], &row->aperf_estimated) &&
		parse_total(cells[MPERF_ESTIMATED], &row->mperf_estimated));
}

static int parse(struct task_table *table, enum task_kind kind, struct refusal *refusal)
{
	char *cells[COLUMNS];
	struct table text;
	size_t lines = 1;

	for (const char *at = table->text; (at = strchr(at, '\n')); at++)
		lines++;
	table->rows = calloc(lines, sizeof(*table->rows));
	if (!table->rows)
		return refuse(refusal, -ENOMEM, "out of memory");
	for (table_open(&text, table->text, kinds[kind].columns); table_next(&text, cells);)
		if (!parse_row(cells, &table->rows[table->count++]))
			return refuse_malformed(refusal, kinds[kind].path,
						"has a count that is no number");
	return *text.fault ? refuse_malformed(refusal, kinds[kind].path, text.fault) : 0;
}

int task_table_read(struct task_table *table, enum task_kind kind, struct refusal *refusal)
{
	int error;

	*table = (struct task_table){ .text = file_text(kinds[kind].path) };
	if (!table->text)
		return refuse_table(refusal, kinds[kind].path);
	error = parse(table, kind, refusal);
	if (error)
		task_table_free(table);
	return error;
}

void task_table_free(struct task_table *table)
{
	free(table->rows);
	free(table->text);
	*table = (struct task_table){};
}
