// SPDX-License-Identifier: GPL-2.0-only
/* The facts as text, for cpuclk info and cpuclk tsc. */
#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "facts.h"

#define INDENT 15

const char *facts_string(const json_t *object, const char *key)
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

static void print_source(const json_t *facts)
{
	print_item("Source", facts_string(facts, "source"));
	if (*facts_string(facts, "source_limits"))
		print_item("", facts_string(facts, "source_limits"));
	if (strcmp(facts_string(facts, "source"), "none"))
		printf("%-*severy %lld ms; isolated CPUs %s\n", INDENT, "Sampling",
		       integer_of(facts, "interval_ms"),
		       json_is_true(json_object_get(facts, "sample_isolated")) ?
		       "too" : "are left alone");
}

static void print_overview(const json_t *facts)
{
	const json_t *warning;
	size_t i;

	print_rate("TSC", integer_of(facts, "tsc_hz"), "");
	print_rate("Nominal TSC", integer_of(facts, "tsc_nominal_hz"),
		   facts_string(facts, "tsc_nominal_source"));
	print_rate("Crystal", integer_of(facts, "crystal_hz"), "");
	if (json_object_get(facts, "mperf_hz"))
		print_rate("MPERF", integer_of(facts, "mperf_hz"), "");
	print_item("TSC is stable", json_is_true(json_object_get(facts, "tsc_stable")) ?
		   "yes, in every power state" : "no");
	print_item("Clocksource", facts_string(facts, "current_clocksource"));
	if (*facts_string(facts, "source"))
		print_source(facts);
	json_array_foreach(json_object_get(facts, "warnings"), i, warning)
		print_item("Warning", json_string_value(warning));
}

static void print_rule(const json_t *rule)
{
	const json_t *ppm = json_object_get(rule, "ppm_from_tsc");
	json_int_t hz = integer_of(rule, "hz");

	printf("%-7s %-13s %-8s ", facts_string(rule, "subject"), facts_string(rule, "rule"),
	       facts_string(rule, "verdict"));
	if (hz && json_is_real(ppm))
		printf("%8.3f %+8.3f%%  ", hz / 1e6, json_real_value(ppm) / 1e4);
	else
		printf("%8s %9s  ", "-", "-");
	puts(*facts_string(rule, "reason") ? facts_string(rule, "reason") : "-");
}

static void print_rules(const json_t *rules)
{
	const json_t *rule;
	size_t i;

	printf("\n%-7s %-13s %-8s %8s %9s  %s\n",
	       "Subject", "Rule", "Verdict", "MHz", "From TSC", "Reason");
	json_array_foreach(rules, i, rule)
		print_rule(rule);
	puts("\nWhy the TSC rates can differ:");
	json_array_foreach(rules, i, rule)
		if (integer_of(rule, "hz") && *facts_string(rule, "method"))
			print_item(facts_string(rule, "rule"), facts_string(rule, "method"));
}

void facts_print(const json_t *facts)
{
	print_overview(facts);
	print_rules(json_object_get(facts, "rules"));
}
