// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/table_writer.h"
#include "common/text.h"
#include "report.h"

static const char *const pace_names[] = {
	[PACE_OFFLINE] = "offline", [PACE_UNMEASURED] = "unmeasured", [PACE_IDLE] = "idle",
	[PACE_UNRATED] = "unrated", [PACE_SLOW] = "slow", [PACE_FULL] = "full",
};

struct range {
	double low, high;
};

/* CPUs that agree. */
struct group {
	const struct diagnosis *first;
	struct cpu_list cpus;
	int count;
	struct range mhz, busy, max_mhz, shares[REASONS];
};

static bool agree(const struct diagnosis *a, const struct diagnosis *b)
{
	for (int i = 0; i < REASONS; i++)
		if (strcmp(a->findings[i].seen, b->findings[i].seen))
			return false;
	return a->pace == b->pace && a->evidence.clocks.base_khz == b->evidence.clocks.base_khz;
}

static void widen(struct range *range, double value, bool first)
{
	range->low = first ? round(value) : fmin(range->low, round(value));
	range->high = first ? round(value) : fmax(range->high, round(value));
}

static void add_to_group(struct group *group, const struct diagnosis *cpu)
{
	bool first = !group->count++;

	group->cpus.has[cpu->evidence.cpu] = true;
	widen(&group->mhz, cpu->evidence.khz / 1000, first);
	widen(&group->busy, cpu->evidence.busy * 100, first);
	widen(&group->max_mhz, cpu->evidence.clocks.max_khz / 1000.0, first);
	for (int i = 0; i < REASONS; i++)
		widen(&group->shares[i], cpu->findings[i].share * 100, first);
}

static void print_range(const char *before, struct range range, const char *after)
{
	printf("%s%.0f", before, range.low);
	if (range.high > range.low)
		printf("-%.0f", range.high);
	fputs(after, stdout);
}

static void print_cpus(const struct group *group)
{
	const char *before = group->count > 1 ? "CPUs " : "CPU ";

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct range run = { cpu, cpu };

		if (!group->cpus.has[cpu])
			continue;
		while (cpu + 1 < MAX_CPUS && group->cpus.has[cpu + 1])
			run.high = ++cpu;
		print_range(before, run, "");
		before = ",";
	}
}

static void print_heading(const struct group *group)
{
	const struct diagnosis *first = group->first;
	uint64_t base_khz = first->evidence.clocks.base_khz;

	print_cpus(group);
	if (first->pace == PACE_OFFLINE) {
		puts(": offline");
		return;
	}
	if (first->pace == PACE_UNMEASURED || first->pace == PACE_IDLE) {
		fputs(first->pace == PACE_IDLE ? ": idle" : ": clock not measured", stdout);
	} else {
		print_range(first->pace == PACE_SLOW ? ": SLOW, " : ": ", group->mhz, " MHz");
		print_range(" at ", group->busy, "% busy");
	}
	if (base_khz)
		printf("; base %.0f MHz", base_khz / 1000.0);
	else
		fputs("; base clock unknown", stdout);
	if (group->max_mhz.low)
		print_range(", top ", group->max_mhz, " MHz");
	putchar('\n');
}

static bool print_findings(const struct group *group)
{
	bool any = false;

	for (int i = 0; i < REASONS; i++) {
		const struct finding *finding = &group->first->findings[i];

		if (!finding->advice)
			continue;
		printf("  %s: %s", reason_name(i), finding->seen);
		if (finding->share)
			print_range(", for ", group->shares[i], "% of the busy time");
		printf("\n    -> %s\n", finding->advice);
		any = true;
	}
	return any;
}

/* The verdict where nothing was found. It says "Healthy" only if every CPU could be judged. */
static const char *all_clear(const bool paces[])
{
	if (paces[PACE_UNMEASURED] || paces[PACE_UNRATED])
		return "Nothing that can be read here holds the clock back.";
	if (paces[PACE_FULL])
		return "Healthy: every busy CPU reaches its base clock, and nothing seen holds it back.";
	return "Healthy as far as an idle machine shows: nothing seen holds it back. Ask again under load.";
}

void why_print_text(const struct why_report *report)
{
	bool paces[ARRAY_SIZE(pace_names)] = {}, any = false;
	struct cpu_list printed = {};

	for (int i = 0; i < report->count; i++) {
		if (!printed.has[report->cpus[i].evidence.cpu]) {
			struct group group = { .first = &report->cpus[i] };

			for (int j = i; j < report->count; j++) {
				if (agree(group.first, &report->cpus[j])) {
					add_to_group(&group, &report->cpus[j]);
					printed.has[report->cpus[j].evidence.cpu] = true;
				}
			}
			print_heading(&group);
			any |= print_findings(&group);
			paces[group.first->pace] = true;
		}
	}
	if (!any)
		puts(all_clear(paces));
	for (size_t i = 0; i < json_array_size(report->notes); i++)
		puts(json_string_value(json_array_get(report->notes, i)));
}

/* A list of the findings, or only of their reasons. */
static struct cell findings_cell(const struct diagnosis *cpu, bool only_reasons)
{
	json_t *list = json_array();

	for (int i = 0; i < REASONS; i++) {
		const struct finding *finding = &cpu->findings[i];

		if (!finding->advice)
			continue;
		json_array_append_new(list, only_reasons ? json_string(reason_name(i)) :
			json_pack("{s:s, s:s, s:o?, s:s}", "reason", reason_name(i),
				  "evidence", finding->seen,
				  "percent", finding->share ? json_integer(lround(finding->share * 100)) : NULL,
				  "advice", finding->advice));
	}
	return cell_json(list);
}

static void cpu_columns(struct table_writer *table, const void *row)
{
	const struct diagnosis *cpu = row;

	COLUMN(table, cell_integer(cpu->evidence.cpu), NULL, "cpu");
	COLUMN(table, cell_text(pace_names[cpu->pace]), NULL, "pace");
	COLUMN(table, cpu->evidence.measured ? cell_number(cpu->evidence.busy * 100) : UNKNOWN,
	       NULL, "busy_percent");
	COLUMN(table, cell_nonzero(cpu->evidence.khz / 1e3), NULL, "bzy_mhz");
	COLUMN(table, cell_nonzero(cpu->evidence.clocks.base_khz / 1e3), NULL, "base_mhz");
	COLUMN(table, cell_nonzero(cpu->evidence.clocks.max_khz / 1e3), NULL, "max_mhz");
	COLUMN(table, findings_cell(cpu, true), NULL, "reasons");
	COLUMN(table, findings_cell(cpu, false), NULL, "findings");
}

void why_print_json(const struct why_report *report)
{
	json_t *cpus = table_json_rows(cpu_columns, report->cpus, report->count, sizeof(*report->cpus));

	print_json_line(json_pack("{s:s?, s:o, s:O}",
				  "method", report->method ? method_names[report->method] : NULL,
				  "cpus", cpus, "notes", report->notes));
}
