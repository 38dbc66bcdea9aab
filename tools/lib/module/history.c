// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "history.h"
#include "module_files.h"
#include "system/cpufreq.h"
#include "system/file.h"
#include "system/table.h"

#define DASH UINT64_MAX

const char *const limit_names[LIMITS + 1] = { "thermal", "prochot", "power", "current", "modulation", "capped" };

/* The first column is the CPU. Each of the first @numbers holds a number or a dash. */
struct layout {
	const char *path;
	const char *names[TABLE_MAX_WANTED];
	int numbers;
	/* False where there is no memory. */
	bool (*take)(void *result, const uint64_t *numbers, char *const *cells);
};

/* No array has been written beyond so many. */
static uint64_t cpus_seen;

static bool scan_row(const struct layout *layout, char *const *cells, uint64_t *numbers)
{
	for (int i = 0; i < layout->numbers; i++) {
		numbers[i] = DASH;
		if (strcmp(cells[i], "-") && scan_number(cells[i], &numbers[i]))
			return false;
	}
	if (numbers[0] >= MAX_CPUS)
		return false;
	cpus_seen = numbers[0] < cpus_seen ? cpus_seen : numbers[0] + 1;
	return true;
}

static int read_rows(const struct layout *layout, void *result, struct refusal *refusal)
{
	char *text = file_text(layout->path), *cells[TABLE_MAX_WANTED];
	uint64_t numbers[TABLE_MAX_WANTED];
	struct table table;
	int error = 0;

	if (!text && errno == ENOENT && file_inode(PROC_DIR "stat"))
		return refuse_malformed(refusal, layout->path, "is missing");
	if (!text)
		return refuse_unreadable(refusal, layout->path);
	table_open(&table, text, layout->names);
	while (!error && table_next(&table, cells)) {
		if (!scan_row(layout, cells, numbers))
			error = refuse_malformed(refusal, layout->path, "has a malformed number");
		else if (!layout->take(result, numbers, cells))
			error = refuse(refusal, -ENOMEM, "no memory for %s", layout->path);
	}
	if (*table.fault)
		error = refuse_malformed(refusal, layout->path, table.fault);
	free(text);
	return error;
}

static int read_cpus(const struct layout *layout, void *cpus, size_t size, struct refusal *refusal)
{
	int error = read_rows(layout, memset(cpus, 0, cpus_seen * size), refusal);

	if (error)
		memset(cpus, 0, cpus_seen * size);
	return error;
}

static uint64_t or_zero(uint64_t number)
{
	return number == DASH ? 0 : number;
}

static bool take_clocks(void *cpus, const uint64_t *numbers, char *const *cells)
{
	(void)cells;
	((struct cpu_clocks *)cpus)[numbers[0]] = (struct cpu_clocks){
		.base_khz = or_zero(numbers[1]),
		.max_khz = or_zero(numbers[2]),
		.has_dips = numbers[3] != DASH,
		.dips = or_zero(numbers[3]),
		.dip_ns = or_zero(numbers[4]),
		.expected_khz = or_zero(numbers[5]),
		.usual_khz = or_zero(numbers[6]),
		.smis = or_zero(numbers[7]),
		.smis_ns = or_zero(numbers[8]),
	};
	return true;
}

int clocks_read(struct cpu_clocks cpus[MAX_CPUS], struct refusal *refusal)
{
	static const struct layout layout = {
		PROC_DIR "clocks",
		{ "cpu", "base_khz", "max_khz", "dips", "dip_ns", "?expected_khz", "?usual_khz", "?smis", "?smis_ns" },
		9, take_clocks
	};

	return read_cpus(&layout, cpus, sizeof(*cpus), refusal);
}

void clocks_complete(int cpu, struct cpu_clocks *clocks)
{
	clocks->base_khz = clocks->base_khz ?: cpufreq_base_khz(cpu);
	clocks->max_khz = clocks->max_khz ?: cpufreq_max_khz(cpu);
}

static bool take_limits(void *cpus, const uint64_t *numbers, char *const *cells)
{
	struct cpu_limits *cpu = (struct cpu_limits *)cpus + numbers[0];

	(void)cells;
	cpu->known = numbers[1] != DASH;
	cpu->busy_ns = or_zero(numbers[1]);
	for (int i = 0; i < LIMITS; i++)
		cpu->limited_ns[i] = or_zero(numbers[2 + i]);
	return true;
}

int limits_read(struct cpu_limits cpus[MAX_CPUS], struct refusal *refusal)
{
	static const struct layout layout = {
		PROC_DIR "limits",
		{ "cpu", "busy_ns", "thermal_ns", "prochot_ns", "power_ns", "current_ns",
		  "modulation_ns" },
		2 + LIMITS, take_limits
	};

	return read_cpus(&layout, cpus, sizeof(*cpus), refusal);
}

/* A later module may have more words, which are passed over. */
static unsigned int scan_limits(char *text)
{
	unsigned int limits = 0;

	for (const char *word; (word = strsep(&text, ","));)
		for (size_t i = 0; i < ARRAY_SIZE(limit_names); i++)
			limits |= !strcmp(word, limit_names[i]) << i;
	return limits;
}

static bool take_settings(void *cpus, const uint64_t *numbers, char *const *cells)
{
	struct cpu_settings *cpu = (struct cpu_settings *)cpus + numbers[0];
	char *steps = cells[5];

	cpu->turbo_off = !numbers[1];
	cpu->cap_percent = or_zero(numbers[2]);
	cpu->pstate_limit = or_zero(numbers[3]);
	cpu->has_limits = strcmp(cells[4], "-");
	cpu->limits = scan_limits(cells[4]);
	for (size_t i = 0; steps && i < ARRAY_SIZE(cpu->turbo_table); i++)
		if (sscanf(strsep(&steps, ","), "%u:%u", &cpu->turbo_table[i].cores, &cpu->turbo_table[i].khz) != 2)
			break;
	return true;
}

int settings_read(struct cpu_settings cpus[MAX_CPUS], struct refusal *refusal)
{
	static const struct layout layout = {
		PROC_DIR "settings", { "cpu", "turbo", "cap_percent", "pstate_limit", "?limits", "?turbo_table" },
		4, take_settings
	};

	return read_cpus(&layout, cpus, sizeof(*cpus), refusal);
}

struct dip_list {
	struct dip *dips;
	int count, room;
};

static bool take_dip(void *result, const uint64_t *numbers, char *const *cells)
{
	struct dip_list *list = result;
	bool has_limits = strcmp(cells[6], "-");

	if (list->count == list->room) {
		struct dip *larger;

		list->room = 2 * list->room ?: 64;
		larger = reallocarray(list->dips, list->room, sizeof(*larger));
		if (!larger)
			return false;
		list->dips = larger;
	}
	list->dips[list->count++] = (struct dip){
		.cpu = numbers[0],
		.seq = numbers[1],
		.start_ns = numbers[2],
		.duration_ns = numbers[3],
		.min_khz = numbers[4],
		.mean_khz = numbers[5],
		.has_limits = has_limits,
		.limits = scan_limits(cells[6]),
	};
	return true;
}

int dips_read(struct dip **dips, struct refusal *refusal)
{
	static const struct layout layout = {
		PROC_DIR "dips",
		{ "cpu", "seq", "start_ns", "duration_ns", "min_khz", "mean_khz", "limits" },
		6, take_dip
	};
	struct dip_list list = {};
	int error = read_rows(&layout, &list, refusal);

	if (error)
		free(list.dips);
	*dips = error ? NULL : list.dips;
	return error ?: list.count;
}
