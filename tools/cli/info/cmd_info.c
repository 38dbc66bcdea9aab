// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk info: the source of the counts, and every way to the TSC's rate. */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/text.h"
#include "facts.h"

static const char usage[] =
	"Usage: cpuclk info [OPTION]...\n"
	"Shows where the counts come from, the TSC's rate by every method, and why those\n"
	"differ. Without the module, it gives the likely cause, the fix, and what works.\n"
	"\n"
	"      --json  the same as one JSON object\n"
	"  -h, --help  this text\n"
	"\n"
	"Examples:\n"
	"  cpuclk info\n"
	"  cpuclk info --json | jq .tsc_hz";

static void explain_absence(const json_t *facts)
{
	const json_t *name;
	size_t i;

	warnx("%s; %s", facts_string(facts, "cause"), facts_string(facts, "fix"));
	/* There the fix is to use these. */
	if (!strcmp(facts_string(facts, "kind"), "no_counters"))
		return;
	fputs("cpuclk: these commands work here without it:", stderr);
	json_array_foreach(json_object_get(facts, "works"), i, name)
		fprintf(stderr, "%s %s", i ? "," : "", json_string_value(name));
	fputc('\n', stderr);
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

	while ((option = next_option("info", argc, argv, "h", options)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		json = true;
	}
	refuse_operands("info", argc, argv);

	facts = facts_gather();
	loaded = json_is_true(json_object_get(facts, "loaded"));
	if (!loaded)
		explain_absence(facts);
	if (json)
		print_json_line(json_incref(facts));
	else if (loaded)
		facts_print(facts);
	json_decref(facts);
	return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command info_command = {
	"info", "the TSC's rate by every method, and the source of the counts", run_info,
};
