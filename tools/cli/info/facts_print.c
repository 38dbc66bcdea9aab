// SPDX-License-Identifier: GPL-2.0-only
/* The facts as text or JSON, for cpuclk info and cpuclk tsc. */
#include <math.h>
#include <string.h>

#include "common/table_writer.h"
#include "common/text.h"
#include "facts.h"

#define INDENT 15

/* "" where the key has no string. */
static const char *string_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static json_int_t integer_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void print_item(const char *label, const char *text)
{
	print_wrapped(label, INDENT, text);
}

static void print_rate(const char *label, json_int_t hz, const char *rule)
{
	char text[96] = "unknown";

	if (hz)
		snprintf(text, sizeof(text), "%.6f MHz%s%s", hz / 1e6, *rule ? ", by " : "", rule);
	print_item(label, text);
}

static void print_source(const json_t *values)
{
	print_item("Source", string_of(values, "source"));
	if (*string_of(values, "source_limits"))
		print_item("", string_of(values, "source_limits"));
	if (strcmp(string_of(values, "source"), "none"))
		printf("%-*severy %lld ms; isolated CPUs %s\n", INDENT, "Sampling",
		       integer_of(values, "interval_ms"),
		       json_is_true(json_object_get(values, "sample_isolated")) ?
		       "too" : "are left alone");
}

static void print_overview(const json_t *values)
{
	const json_t *warning;
	size_t i;

	print_rate("TSC", integer_of(values, "tsc_hz"), "");
	print_rate("Nominal TSC", integer_of(values, "tsc_nominal_hz"),
		   string_of(values, "tsc_nominal_source"));
	print_rate("Crystal", integer_of(values, "crystal_hz"), "");
	if (json_object_get(values, "mperf_hz"))
		print_rate("MPERF", integer_of(values, "mperf_hz"), "");
	print_item("TSC is stable", json_is_true(json_object_get(values, "tsc_stable")) ?
		   "yes, in every power state" : "no");
	print_item("Clocksource", string_of(values, "current_clocksource"));
	if (*string_of(values, "source"))
		print_source(values);
	json_array_foreach(json_object_get(values, "warnings"), i, warning)
		print_item("Warning", json_string_value(warning));
}

/* NAN where either rate is not known. */
static double ppm_from_tsc(const struct rule *rule)
{
	return rule->hz && rule->tsc_hz ? ((double)rule->hz / rule->tsc_hz - 1) * 1e6 : NAN;
}

static struct cell percent_from_tsc(const struct rule *rule)
{
	static char text[32];
	/* Adding 0 turns -0 into 0. */
	double ppm = round(ppm_from_tsc(rule) * 10) / 10 + 0.0;

	snprintf(text, sizeof(text), "%+.3f%%", ppm / 1e4);
	return isnan(ppm) ? UNKNOWN : cell_text(text);
}

static void rule_columns(struct table_writer *table, const void *row)
{
	const struct rule *rule = row;

	COLUMN(table, cell_text(rule->subject), "Subject", "subject", .width = -7);
	COLUMN(table, cell_text(rule->name), "Rule", "rule", .width = -13);
	COLUMN(table, cell_text(rule->verdict), "Verdict", "verdict", .width = -8);
	COLUMN(table, cell_nonzero(rule->hz / 1e6), "MHz", .decimals = 3, .width = 8);
	COLUMN(table, percent_from_tsc(rule), "From TSC", .width = 9);
	COLUMN(table, cell_nonzero(rule->hz), NULL, "hz");
	COLUMN(table, cell_number(ppm_from_tsc(rule)), NULL, "ppm_from_tsc", .decimals = 1);
	COLUMN(table, cell_text(*rule->reason ? rule->reason : NULL), "Reason", "reason", .gap = 1);
	COLUMN(table, cell_text(facts_explain(rule)), NULL, "method");
}

static void print_rules(const struct facts *facts)
{
	const struct rule *rule, *end = facts->rules + facts->count;
	struct table_writer table;

	putchar('\n');
	table_init(&table, FORMAT_TEXT, rule_columns);
	table_print_header(&table);
	for (rule = facts->rules; rule < end; rule++)
		table_print_row(&table, rule);
	puts("\nWhy the TSC rates can differ:");
	for (rule = facts->rules; rule < end; rule++)
		if (rule->hz && facts_explain(rule))
			print_item(rule->name, facts_explain(rule));
}

void facts_print(const struct facts *facts, bool as_json, const char *method)
{
	json_object_set_new(facts->values, "rules",
			    table_json_rows(rule_columns, facts->rules, facts->count, sizeof(struct rule)));
	facts_add_kernel(facts->values);
	if (method)
		json_object_set_new(facts->values, "method", json_string(method));
	if (as_json) {
		print_json_line(json_incref(facts->values));
	} else {
		print_overview(facts->values);
		print_rules(facts);
	}
}
