// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk info: the source of the counts, and every way to the TSC's rate. */
#include <err.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "facts.h"
#include "text.h"

#define WIDTH 80
#define INDENT 15

static const char usage[] =
	"Usage: cpuclk info [OPTION]...\n"
	"Shows where the counts come from, the TSC's rate by every method, and why those\n"
	"differ. Without the module, it gives the likely cause and the fix.\n"
	"\n"
	"      --json  the same as one JSON object\n"
	"  -h, --help  this text\n"
	"\n"
	"Examples:\n"
	"  cpuclk info\n"
	"  cpuclk info --json | jq .tsc_hz";

static const char *string_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static json_int_t integer_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

/* Goes on in a line that is filled up to the indent. */
static void print_wrapped(const char *text, int indent)
{
	for (int at = indent; *text; text += strspn(text, " ")) {
		int length = strcspn(text, " ");

		if (at > indent && at + 1 + length > WIDTH)
			at = printf("\n%*s", indent, "") - 1;
		at += printf("%s%.*s", at > indent ? " " : "", length, text);
		text += length;
	}
	putchar('\n');
}

static void print_item(const char *label, const char *text)
{
	printf("%-*s ", INDENT - 1, label);
	print_wrapped(text, INDENT);
}

static void print_rate(const char *label, json_int_t hz, const char *rule)
{
	char text[96] = "unknown";

	if (hz)
		snprintf(text, sizeof(text), "%.6f MHz%s%s", hz / 1e6, *rule ? ", by " : "", rule);
	print_item(label, text);
}

static void print_overview(const json_t *facts)
{
	const json_t *warning;
	size_t i;

	print_rate("TSC", integer_of(facts, "tsc_hz"), "");
	print_rate("Nominal TSC", integer_of(facts, "tsc_nominal_hz"),
		   string_of(facts, "tsc_nominal_source"));
	print_rate("Crystal", integer_of(facts, "crystal_hz"), "");
	print_rate("MPERF", integer_of(facts, "mperf_hz"), "");
	print_item("TSC is stable", json_is_true(json_object_get(facts, "tsc_stable")) ?
		   "yes, in every power state" : "no");
	print_item("Clocksource", string_of(facts, "current_clocksource"));
	print_item("Source", string_of(facts, "source"));
	if (*string_of(facts, "source_limits"))
		print_item("", string_of(facts, "source_limits"));
	if (strcmp(string_of(facts, "source"), "none"))
		printf("%-*severy %lld ms; isolated CPUs %s\n", INDENT, "Sampling",
		       integer_of(facts, "interval_ms"),
		       json_is_true(json_object_get(facts, "sample_isolated")) ?
		       "too" : "are left alone");
	json_array_foreach(json_object_get(facts, "warnings"), i, warning)
		print_item("Warning", json_string_value(warning));
}

static void print_rule(const json_t *rule)
{
	const json_t *ppm = json_object_get(rule, "ppm_from_tsc");
	json_int_t hz = integer_of(rule, "hz");

	printf("%-7s %-13s %-8s ", string_of(rule, "subject"), string_of(rule, "rule"),
	       string_of(rule, "verdict"));
	if (hz && json_is_real(ppm))
		printf("%8.3f %+8.3f%%  ", hz / 1e6, json_real_value(ppm) / 1e4);
	else
		printf("%8s %9s  ", "-", "-");
	puts(*string_of(rule, "reason") ? string_of(rule, "reason") : "-");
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
		if (integer_of(rule, "hz") && *string_of(rule, "method"))
			print_item(string_of(rule, "rule"), string_of(rule, "method"));
}

static int run_info(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	bool json = false, loaded;
	json_t *facts;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		if (option == '?')
			refuse_option("info");
		json = true;
	}
	refuse_operands("info", argc, argv);

	facts = facts_gather();
	loaded = json_is_true(json_object_get(facts, "loaded"));
	if (!loaded)
		warnx("%s; %s", string_of(facts, "cause"), string_of(facts, "fix"));
	if (json) {
		print_json_line(json_incref(facts));
	} else if (loaded) {
		print_overview(facts);
		print_rules(json_object_get(facts, "rules"));
	}
	json_decref(facts);
	return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command info_command = {
	"info", "the TSC's rate by every method, and the source of the counts", run_info,
};
