// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/text.h"
#include "facts.h"
#include "lib/machine.h"
#include "lib/module/absence.h"
#include "lib/module/module_info.h"
#include "lib/system/file.h"

#define CLOCKSOURCE_DIR "/sys/devices/system/clocksource/clocksource0/"

struct explanation {
	const char *name, *text;
};

static const struct explanation source_limits[] = {
	{ "amd_ro", "AMD's read-only copies of APERF and MPERF. Resets of the writable pair are counted, and should leave these alone." },
	{ "msr", "APERF and MPERF themselves. Root, firmware or a hypervisor can reset them. Cycles lost to a reset that was not seen as it happened are estimated, and marked as such." },
	{ "pmu", "Two of the PMU's counters on each CPU, which profilers then lack; on older Intel processors they lose ref-cycles." },
	{ "none", "The module reads no counter, so it has TSC rates but no clocks. The verdict on each source says why. " WITHOUT_COUNTERS "." },
	{}
}, tsc_rules[] = {
	{ "measured", "The TSC timed against CLOCK_MONOTONIC_RAW. Where the TSC drives that clock, this finds the kernel's figure again, and is no check of it." },
	{ "kernel", "What the kernel keeps time with: measured against another timer at boot, or taken from the processor or hypervisor where the kernel trusts that." },
	{ "hypervisor", "What the hypervisor announces. A guest's TSC can be scaled, so the processor's own figures need not hold." },
	{ "cpuid15", "The crystal's nominal rate times a ratio, both from the processor. A real crystal is off by some parts per million." },
	{ "cpuid15_model", "The processor's ratio times a crystal rate inferred from its model. Spread-spectrum clocking can put the real rate about 0.25% lower." },
	{ "cpuid16", "The base clock as it is advertised, in whole MHz. The TSC follows the crystal instead, and can be up to 1% away." },
	{ "platform_info", "The base ratio times a nominal bus clock. A bus that is spread or overclocked runs at another rate." },
	{ "amd_pstate", "The nominal clock of P-state 0. It misses a bus that is off its nominal rate, and is wrong if the P-state was changed after boot." },
	{}
};

static const char *explain(const struct explanation *list, const char *name)
{
	while (list->name && strcmp(list->name, name))
		list++;
	return list->text;
}

static json_t *word_in(const char *path)
{
	char *line = text_from_file(path);
	json_t *word = line ? json_string(line) : json_null();

	free(line);
	return word;
}

/* The module writes 0 for a rate that it does not know. */
static json_t *positive(uint64_t number)
{
	return number && number <= LLONG_MAX ? json_integer(number) : json_null();
}

static json_t *safe_string(const char *bytes)
{
	char *text = text_for_terminal(bytes);
	json_t *string = json_string(text);

	free(text);
	return string;
}

json_t *facts_rule(const char *subject, const char *rule, const char *verdict, uint64_t hz,
		   const char *reason, uint64_t tsc_hz)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o?, s:o?, s:s?}",
			 "subject", safe_string(subject), "rule", safe_string(rule),
			 "verdict", safe_string(verdict), "hz", positive(hz),
			 "ppm_from_tsc", hz && tsc_hz ?
			 json_real(round(((double)hz / tsc_hz - 1) * 1e7) / 10 + 0.0) : NULL,
			 "reason", reason ? safe_string(reason) : NULL,
			 "method", strcmp(subject, "tsc") ? NULL : explain(tsc_rules, rule));
}

static void add_setting(const struct module_setting *setting, void *facts)
{
	json_t *value = setting->kind == SETTING_WORD ? safe_string(setting->word) :
			setting->kind == SETTING_NUMBER ? positive(setting->number) :
			setting->kind == SETTING_SWITCH ? json_boolean(setting->number) : json_null();

	json_object_set_new(facts, setting->name, value);
	if (!strcmp(setting->name, "source"))
		json_object_set_new(facts, "source_limits",
				    json_pack("s?", explain(source_limits, setting->word)));
}

static void add_rule(const struct probe_row *row, void *facts)
{
	json_array_append_new(json_object_get(facts, "rules"),
			      facts_rule(row->subject, row->rule, row->verdict, row->hz, row->reason,
					 json_integer_value(json_object_get(facts, "tsc_hz"))));
}

/* The kernel strikes the TSC from this list when it marks it unstable. */
static bool kernel_distrusts_tsc(void)
{
	char *text = file_text(CLOCKSOURCE_DIR "available_clocksource"), *rest = text;
	bool distrusts = text;

	while (rest) {
		const char *name = strsep(&rest, "\n ");

		if (!strcmp(name, "tsc") || !strcmp(name, "tsc-early"))
			distrusts = false;
	}
	free(text);
	return distrusts;
}

static json_t *gather_warnings(const json_t *facts)
{
	const struct {
		bool holds;
		const char *text;
	} warnings[] = {
		{ kernel_distrusts_tsc(),
		  "The kernel distrusts the TSC and does not keep time with it, so do not use it as a clock either. 'dmesg | grep -i tsc' shows why." },
		{ json_is_false(json_object_get(facts, "tsc_stable")),
		  "The TSC may change its rate, or stop, with the power state. Time things with CLOCK_MONOTONIC." },
		{ json_is_true(json_object_get(facts, "restrict")),
		  "The module was loaded with restrict=1: counts and clocks need root or CAP_PERFMON." },
	};
	json_t *texts = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(warnings); i++)
		if (warnings[i].holds)
			json_array_append_new(texts, json_string(warnings[i].text));
	return texts;
}

void facts_add_kernel(json_t *facts)
{
	json_object_set_new(facts, "current_clocksource",
			    word_in(CLOCKSOURCE_DIR "current_clocksource"));
	json_object_set_new(facts, "warnings", gather_warnings(facts));
}

static json_t *commands_without_module(void)
{
	struct cpuclk_machine *machine;
	struct method_choice choice;

	if (machine_open(&machine, 0, METHOD_PERF, &choice))
		return json_pack("[sss]", "tsc", "measure", "run");
	cpuclk_machine_close(machine);
	return json_pack("[sssss]", "tsc", "measure", "run", "stat", "top");
}

json_t *facts_gather(void)
{
	json_t *facts = json_pack("{s:b}", "loaded", true);
	const struct absence *absence;
	struct refusal refusal;
	int error = module_settings_read(add_setting, facts, &refusal);

	json_object_set_new(facts, "rules", json_array());
	error = error ?: module_probe_read(add_rule, facts, &refusal);
	if (!error) {
		facts_add_kernel(facts);
		return facts;
	}
	json_decref(facts);
	if (error != -ENODEV)
		die("%s", refusal.text);
	absence = absence_diagnose();
	return json_pack("{s:b, s:s, s:s, s:s, s:o}", "loaded", false, "kind", absence->kind,
			 "cause", absence->cause, "fix", absence->fix,
			 "works", commands_without_module());
}
