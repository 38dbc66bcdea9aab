// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk info: the source of the counts, and every way to the TSC's rate. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/text.h"
#include "facts.h"
#include "lib/machine.h"
#include "lib/module/absence.h"

static bool as_json;

static const struct command_option options[] = {
	{ 0, "json", NULL, "the same as one JSON object", .flag = &as_json },
	{}
};

static void explain_absence(void)
{
	const struct absence *absence = absence_diagnose();
	struct cpuclk_machine *machine;
	struct method_choice choice;
	bool has_perf = !machine_open(&machine, 0, METHOD_PERF, &choice);

	if (has_perf)
		cpuclk_machine_close(machine);
	warnx("%s; %s", absence->cause, absence->fix);
	/* Without counters, the fix has named them already. */
	if (strcmp(absence->kind, "no_counters"))
		warnx("these commands work here without it: tsc, measure, run%s",
		      has_perf ? ", stat, top" : "");
	if (as_json)
		print_json_line(json_pack("{s:b, s:s, s:s, s:s, s:o}", "loaded", false,
					  "kind", absence->kind, "cause", absence->cause,
					  "fix", absence->fix, "works",
					  json_pack(has_perf ? "[sssss]" : "[sss]",
						    "tsc", "measure", "run", "stat", "top")));
}

static int run_info(void)
{
	static struct facts facts;

	facts.values = json_pack("{s:b}", "loaded", true);
	if (!facts_read_module(&facts)) {
		explain_absence();
		return EXIT_FAILURE;
	}
	facts_print(&facts, as_json, NULL);
	return EXIT_SUCCESS;
}

const struct command info_command = {
	.name = "info",
	.summary = "the TSC's rate by every method, and the source of the counts",
	.usage = "cpuclk info [OPTION]...\n"
		"Shows where the counts come from, the TSC's rate by every method, and why those\n"
		"differ. Without the module, it gives the likely cause, the fix, and what works.\n",
	.epilogue = "Examples:\n"
		"  cpuclk info\n"
		"  cpuclk info --json | jq .tsc_hz\n",
	.options = options,
	.main = run_info,
};
