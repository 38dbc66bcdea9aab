// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/text.h"
#include "facts.h"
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

const char *facts_explain(const struct rule *rule)
{
	return strcmp(rule->subject, "tsc") ? NULL : explain(tsc_rules, rule->name);
}

json_t *facts_rate(uint64_t hz)
{
	return hz && hz <= LLONG_MAX ? json_integer(hz) : json_null();
}

void facts_add_rule(struct facts *facts, const char *subject, const char *name,
		    const char *verdict, uint64_t hz, const char *reason)
{
	struct rule *rule;

	facts->rules = resize_array(facts->rules, facts->count + 1, sizeof(*rule));
	rule = &facts->rules[facts->count++];
	rule->hz = hz <= LLONG_MAX ? hz : 0;
	rule->tsc_hz = json_integer_value(json_object_get(facts->values, "tsc_hz"));
	snprintf(rule->subject, sizeof(rule->subject), "%s", subject);
	snprintf(rule->name, sizeof(rule->name), "%s", name);
	snprintf(rule->verdict, sizeof(rule->verdict), "%s", verdict);
	snprintf(rule->reason, sizeof(rule->reason), "%s", reason ?: "");
}

static void add_setting(const struct module_setting *setting, void *values)
{
	json_t *value = setting->kind == SETTING_WORD ? json_string(printable(setting->word)) :
			setting->kind == SETTING_NUMBER ? facts_rate(setting->number) :
			setting->kind == SETTING_SWITCH ? json_boolean(setting->number) : json_null();

	json_object_set_new(values, setting->name, value);
	if (!strcmp(setting->name, "source"))
		json_object_set_new(values, "source_limits",
				    json_pack("s?", explain(source_limits, setting->word)));
}

static void add_probe_row(const struct probe_row *row, void *facts)
{
	facts_add_rule(facts, row->subject, row->rule, row->verdict, row->hz, row->reason);
}

bool facts_read_module(struct facts *facts)
{
	struct refusal refusal;
	int error = module_settings_read(add_setting, facts->values, &refusal) ?:
		    module_probe_read(add_probe_row, facts, &refusal);

	if (error && error != -ENODEV)
		die("%s", refusal.text);
	return !error;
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

static json_t *gather_warnings(const json_t *values)
{
	const struct {
		bool holds;
		const char *text;
	} warnings[] = {
		{ kernel_distrusts_tsc(),
		  "The kernel distrusts the TSC and does not keep time with it, so do not use it as a clock either. 'dmesg | grep -i tsc' shows why." },
		{ json_is_false(json_object_get(values, "tsc_stable")),
		  "The TSC may change its rate, or stop, with the power state. Time things with CLOCK_MONOTONIC." },
		{ json_is_true(json_object_get(values, "restrict")),
		  "The module was loaded with restrict=1: counts and clocks need root or CAP_PERFMON." },
	};
	json_t *texts = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(warnings); i++)
		if (warnings[i].holds)
			json_array_append_new(texts, json_string(warnings[i].text));
	return texts;
}

void facts_add_kernel(json_t *values)
{
	char *clocksource = text_from_file(CLOCKSOURCE_DIR "current_clocksource");

	json_object_set_new(values, "current_clocksource", json_pack("s?", clocksource));
	json_object_set_new(values, "warnings", gather_warnings(values));
	free(clocksource);
}
