// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cli.h"
#include "common/sensors.h"
#include "common/table_writer.h"
#include "common/text.h"
#include "report.h"

/* With the verdict, the sensors and the advice, these make 14 lines at the most. */
#define MAX_CAUSES	5
#define MAX_GROUPS	4
#define MAX_NOTES	2

static const char *const pace_names[PACES] = {
	[PACE_SLOW] = "slow", [PACE_FULL] = "full", [PACE_PARTIAL] = "partial", [PACE_UNRATED] = "unrated",
	[PACE_UNMEASURED] = "unmeasured", [PACE_OFFLINE] = "offline", [PACE_IDLE] = "idle",
};

static const struct {
	const char *key, *words;
} references[] = {
	[FROM_BASE] = { "base", "the base clock" },
	[FROM_SIBLINGS] = { "siblings", "the clock of the siblings" },
	[FROM_HISTORY] = { "history", "the usual clock" },
	[FROM_TURBO_TABLE] = { "turbo_table", "the turbo table" },
	[FROM_TOP] = { "top", "an estimate from the top clock" },
};

#define for_each_chosen(at, report) \
	for (const struct account *at = next_chosen(report, (report)->accounts); at; at = next_chosen(report, at + 1))

static const struct account *next_chosen(const struct why_report *report, const struct account *from)
{
	for (; from < report->accounts + report->scene->count; from++)
		if (from->cpu->chosen)
			return from;
	return NULL;
}

struct range {
	double low, high;
};

/* CPUs that agree. */
struct group {
	struct cpu_list cpus;
	int count;
	struct range mhz, busy, expected_mhz;
};

static void widen(struct range *range, double value, bool first)
{
	range->low = first ? round(value) : fmin(range->low, round(value));
	range->high = first ? round(value) : fmax(range->high, round(value));
}

static void add_to_group(struct group *group, const struct account *account)
{
	bool first = !group->count++;

	group->cpus.has[account->cpu->cpu] = true;
	widen(&group->mhz, account->cpu->khz / 1000, first);
	widen(&group->busy, busy_share(account->cpu) * 100, first);
	widen(&group->expected_mhz, account->expected_khz / 1000, first);
}

static int print_range(const char *before, struct range range, const char *after)
{
	if (range.high > range.low)
		return printf("%s%.0f-%.0f%s", before, range.low, range.high, after);
	return printf("%s%.0f%s", before, range.low, after);
}

static void print_cpus(const struct group *group)
{
	fputs(name_of_cpus(&group->cpus), stdout);
}

static void print_verdict(const struct why_report *report)
{
	const struct answer *answer = &report->answer;
	static struct group slow;
	const char *about = "";

	for_each_chosen(account, report) {
		if (!is_blamed(answer, account))
			continue;
		add_to_group(&slow, account);
		if (account->expected_from == FROM_TOP || account->cpu->is_sampled ||
		    account->findings[REASON_SMI].seen)
			about = "an estimated ";
	}
	if (answer->verdict == VERDICT_UNKNOWN) {
		printf("Unknown: %s.\n", answer->doubt);
	} else if (answer->verdict == VERDICT_HEALTHY) {
		printf("Healthy: %s the speed that %s should give.\n",
		       is_about_program(report->scene) ? "the program gets" : "the busy CPUs deliver",
		       is_about_program(report->scene) ? "its CPUs" : "they");
	} else if (answer->is_of_program || !slow.count) {
		printf("Slow: %s loses %s%.0f%% of its speed.\n",
		       report->scene->program ? "the program" : "this cgroup", about, answer->loss * 100);
	} else {
		fputs("Slow: ", stdout);
		print_cpus(&slow);
		printf(" lose%s %s%.0f%% of %s speed.\n", slow.count > 1 ? "" : "s", about, answer->loss * 100,
		       slow.count > 1 ? "their" : "its");
	}
}

/* The reasons that have a finding, the largest loss first. Returns how many they are. */
static int sort_findings(const struct finding *findings, enum reason order[REASONS])
{
	int count = 0;

	for (enum reason reason = 0; reason < REASONS; reason++) {
		int at = count;

		if (!findings[reason].seen)
			continue;
		for (count++; at && fmax(findings[order[at - 1]].loss, 0) < findings[reason].loss; at--)
			order[at] = order[at - 1];
		order[at] = reason;
	}
	return count;
}

static void print_causes(const struct why_report *report)
{
	enum reason order[REASONS];
	int count = sort_findings(report->answer.findings, order);

	for (int i = 0; i < count && i < MAX_CAUSES; i++) {
		const struct finding *finding = &report->answer.findings[order[i]];

		if (finding->loss >= 0.005)
			printf("  %3.0f%%", finding->loss * 100);
		else
			printf("  %4s", isnan(finding->loss) ? "?" : "");
		printf("  %s: %s", order[i] == REASON_UNKNOWN ? "unexplained" : reason_name(order[i]), finding->seen);
		if (finding->share)
			printf(", for %.0f%% of the time", finding->share * 100);
		putchar('\n');
	}
}

static bool agree(const struct account *a, const struct account *b)
{
	if (a->pace != b->pace || (a->pace != PACE_IDLE && !a->cpu->khz != !b->cpu->khz))
		return false;
	return a->pace > PACE_PARTIAL || (!strcmp(a->cpu->place.core_type, b->cpu->place.core_type) &&
					  (a->pace != PACE_SLOW || a->expected_from == b->expected_from));
}

static void print_group(const struct group *group, const struct account *first)
{
	static const char *const remarks[PACES] = {
		[PACE_PARTIAL] = ", which holds up no work", [PACE_UNRATED] = "; no clock to compare it with",
	};

	print_cpus(group);
	if (first->pace >= PACE_OFFLINE) {
		printf(": %s\n", pace_names[first->pace]);
		return;
	}
	if (first->cpu->khz)
		print_range(": ", group->mhz, " MHz");
	else
		fputs(": clock not measured", stdout);
	if (!isnan(group->busy.low))
		print_range(first->cpu->khz ? " at " : ", ", group->busy, "% busy");
	if (first->pace == PACE_SLOW && first->cpu->khz && group->mhz.low < (1 - MIN_LOSS) * group->expected_mhz.high) {
		print_range(", against ", group->expected_mhz, " MHz, ");
		fputs(references[first->expected_from].words, stdout);
	}
	puts(remarks[first->pace] ?: "");
}

static void print_groups(const struct why_report *report)
{
	static struct cpu_list printed;
	static struct group group;
	int lines = 0;

	for (enum pace pace = 0; pace < PACES; pace++) {
		for_each_chosen(first, report) {
			if (first->pace != pace || printed.has[first->cpu->cpu] || lines++ >= MAX_GROUPS)
				continue;
			group = (struct group){};
			for_each_chosen(account, report) {
				if (agree(first, account)) {
					add_to_group(&group, account);
					printed.has[account->cpu->cpu] = true;
				}
			}
			print_group(&group, first);
		}
	}
}

struct package {
	int number;
	double celsius, limit_celsius, watts, limit_watts;
	char limit[16];
};

/* False where nothing is known of it. */
static bool read_package(int number, struct package *package)
{
	*package = (struct package){
		.number = number,
		.celsius = sensors_value(PACKAGE_CELSIUS, number, ANY_PLACE),
		.limit_celsius = sensors_value(THROTTLE_CELSIUS, number, ANY_PLACE),
		.watts = sensors_value(PACKAGE_WATTS, number, ANY_PLACE),
	};
	package->limit_watts = sensors_power_limit(number, package->watts, package->limit);
	return number >= 0 && !(isnan(package->celsius) && isnan(package->watts) && isnan(package->limit_watts));
}

/* Of the package that has lost the most to heat, to power or to nothing known. */
static void print_sensors(const struct why_report *report)
{
	static const int reasons[] = {
		LIMIT_THERMAL, LIMIT_PROCHOT, LIMIT_POWER, LIMIT_CURRENT, REASON_IDLE_INJECTION, REASON_UNKNOWN,
	};
	const struct account *worst = NULL;
	struct package package;

	for_each_chosen(account, report)
		for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
			if (account->findings[reasons[i]].seen && (!worst || account->loss > fmax(worst->loss, 0)))
				worst = account;
	if (!worst || !read_package(worst->cpu->place.package, &package))
		return;
	printf("Package %d:", package.number);
	if (!isnan(package.celsius))
		printf(isnan(package.limit_celsius) ? " %.0f C." : " %.0f C, and it throttles at %.0f C.",
		       package.celsius, package.limit_celsius);
	if (!isnan(package.watts))
		printf(" It draws %.1f W.", package.watts);
	if (!isnan(package.limit_watts))
		printf(" Its %s power limit is %s, at %.0f W.", isnan(package.watts) ? "lowest" : "nearest",
		       package.limit, package.limit_watts);
	putchar('\n');
}

void why_print_text(const struct why_report *report)
{
	print_verdict(report);
	print_causes(report);
	print_groups(report);
	print_sensors(report);
	if (report->answer.advice)
		printf("Next: %s.\n", report->answer.advice);
	for (size_t i = 0; i < json_array_size(report->notes) && i < MAX_NOTES; i++)
		puts(json_string_value(json_array_get(report->notes, i)));
}

/* For the columns, which get only a row. */
static const struct scene *shown_scene;

static json_t *json_percent(double share)
{
	return isnan(share) ? json_null() : json_integer(lround(share * 100));
}

/* A list of the findings, or only of their reasons. */
static json_t *json_findings(const struct finding *findings, bool only_reasons)
{
	json_t *list = json_array();
	enum reason order[REASONS];

	for (int i = 0, count = sort_findings(findings, order); i < count; i++) {
		const struct finding *finding = &findings[order[i]];

		json_array_append_new(list, only_reasons ? json_string(reason_name(order[i])) :
			json_pack("{s:s, s:o, s:o, s:s, s:o}", "reason", reason_name(order[i]),
				  "evidence", text_for_json(finding->seen),
				  "percent", json_percent(finding->share ?: NAN),
				  "advice", advice_for(shown_scene, order[i], finding),
				  "lost_percent", json_percent(finding->loss)));
	}
	return list;
}

static void cpu_columns(struct table_writer *table, const void *row)
{
	const struct account *account = row;

	COLUMN(table, cell_integer(account->cpu->cpu), NULL, "cpu");
	COLUMN(table, cell_text(pace_names[account->pace]), NULL, "pace");
	COLUMN(table, cell_number(busy_share(account->cpu) * 100), NULL, "busy_percent");
	COLUMN(table, cell_nonzero(account->cpu->khz / 1e3), NULL, "bzy_mhz");
	COLUMN(table, cell_nonzero(account->cpu->base_khz / 1e3), NULL, "base_mhz");
	COLUMN(table, cell_nonzero(account->cpu->top_khz / 1e3), NULL, "max_mhz");
	COLUMN(table, cell_json(json_findings(account->findings, true)), NULL, "reasons");
	COLUMN(table, cell_json(json_findings(account->findings, false)), NULL, "findings");
	COLUMN(table, cell_nonzero(account->expected_khz / 1e3), NULL, "expected_mhz");
	COLUMN(table, cell_text(references[account->expected_from].key), NULL, "expected_from");
	COLUMN(table, cell_number(account->loss * 100), NULL, "lost_percent");
}

static void package_columns(struct table_writer *table, const void *row)
{
	const struct package *package = row;

	COLUMN(table, cell_integer(package->number), NULL, "package");
	COLUMN(table, cell_number(package->celsius), NULL, "celsius");
	COLUMN(table, cell_number(package->limit_celsius), NULL, "limit_celsius");
	COLUMN(table, cell_number(package->watts), NULL, "watts", .decimals = 1);
	COLUMN(table, cell_number(package->limit_watts), NULL, "limit_watts", .decimals = 1);
	COLUMN(table, cell_text(*package->limit ? package->limit : NULL), NULL, "limit");
}

void why_print_json(const struct why_report *report)
{
	const struct answer *answer = &report->answer;
	struct table_writer cpus, packages;
	struct package package;
	int last_package = -1;

	shown_scene = report->scene;
	table_init(&cpus, FORMAT_JSON, cpu_columns);
	table_init(&packages, FORMAT_JSON, package_columns);
	cpus.array = json_array();
	packages.array = json_array();
	for_each_chosen(account, report) {
		table_print_row(&cpus, account);
		last_package = MAX(last_package, account->cpu->place.package);
	}
	for (int number = 0; number <= MIN(last_package, report->scene->count); number++)
		if (read_package(number, &package))
			table_print_row(&packages, &package);
	print_json_line(json_pack("{s:s?, s:o, s:O, s:s, s:o, s:o, s:o, s:s?, s:o}",
				  "method", report->scene->method, "cpus", cpus.array, "notes", report->notes,
				  "verdict", verdict_names[answer->verdict], "lost_percent", json_percent(answer->loss),
				  "reasons", json_findings(answer->findings, true),
				  "findings", json_findings(answer->findings, false),
				  "advice", answer->advice, "packages", packages.array));
}
