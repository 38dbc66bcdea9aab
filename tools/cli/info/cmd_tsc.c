// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk tsc: the TSC's rate on any machine, and each way to it with its verdict. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "facts.h"
#include "lib/module/absence.h"
#include "lib/system/file.h"
#include "lib/tsc.h"
#include "registers.h"

/* From syslog(2). */
#define SYSLOG_ACTION_READ_ALL		3
/* The kernel formats each line that it hands out; with more than this, that takes too long. */
#define MAX_LOG_BYTES			(256 * 1024)

static enum { SHOW_TEXT, SHOW_RULES, SHOW_HZ, SHOW_JSON } output;
static enum method wanted;

static const struct command_option options[] = {
	{ 0, "hz", NULL, "only the rate, in Hz", OPTION_MODE(&output, SHOW_HZ) },
	{ 'v', "verbose", NULL, "also each other way to the rate, and why it was not taken", OPTION_MODE(&output, SHOW_RULES) },
	{ 0, "json", NULL, "one JSON object", OPTION_MODE(&output, SHOW_JSON) },
	{ 0, "method", "NAME", "auto, module, perf or timed; the default is auto",
	  OPTION_METHOD(&wanted) },
	{}
};

/* The last rate that arch/x86/kernel/tsc.c has logged, or 0. */
static uint64_t logged_hz(void)
{
	static const char *const formats[] = {
		"tsc: Detected %u.%3u MHz", "tsc: Refined TSC clocksource calibration: %u.%3u MHz",
	};
	char *log = resize_array(NULL, MAX_LOG_BYTES + 1, 1);
	int length = klogctl(SYSLOG_ACTION_READ_ALL, log, MAX_LOG_BYTES);
	unsigned int mhz, khz;
	uint64_t hz = 0;

	log[length > 0 ? length : 0] = '\0';
	for (char *line = log; (line = strstr(line, "tsc: ")); line++)
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
			if (sscanf(line, formats[i], &mhz, &khz) == 2)
				hz = mhz * 1000000ULL + khz * 1000;
	free(log);
	return hz;
}

/*
 * In a guest that is told its rate, and has neither APERF nor cpufreq, "cpu MHz" is that rate
 * (arch_freq_get_on_cpu()). Only then is the file read, since it can interrupt every CPU.
 */
static uint64_t cpuinfo_hz(void)
{
	unsigned int mhz, khz;
	char *text, *line;
	uint64_t hz = 0;

	if (processor_shows_counters() || file_inode("/sys/devices/system/cpu/cpu0/cpufreq"))
		return 0;
	text = file_text("/proc/cpuinfo");
	line = text ? strstr(text, "cpu MHz") : NULL;
	if (line && strstr(line, " tsc_known_freq ") && strstr(line, " hypervisor ") &&
	    sscanf(line, "cpu MHz : %u.%3u", &mhz, &khz) == 2)
		hz = mhz * 1000000ULL + khz * 1000;
	free(text);
	return hz;
}

static void add_measured_rule(struct facts *facts, enum method method, uint64_t tsc_hz)
{
	uint64_t hz = method == METHOD_TIMED ? tsc_hz : tsc_measure_hz();

	facts_add_rule(facts, "tsc", "measured",
		       !hz ? "rejected" : method == METHOD_TIMED ? "taken" : "unused", hz,
		       hz ? "5 ms against the kernel's clock" : "the kernel's clock is too coarse");
}

static void add_kernel_rule(struct facts *facts, enum method method)
{
	const char *reason = "as perf publishes it";
	uint64_t hz;

	if (tsc_perf_hz(&hz)) {
		hz = cpuinfo_hz();
		reason = "from /proc/cpuinfo; the hypervisor told the kernel";
	}
	if (!hz) {
		hz = logged_hz();
		reason = hz ? "from the kernel's log" :
			 "neither perf nor the kernel's log shows it to this user";
	}
	facts_add_rule(facts, "tsc", "kernel",
		       !hz ? "rejected" : method == METHOD_PERF ? "taken" : "unused", hz, reason);
}

static void add_processor(struct facts *facts, uint64_t tsc_hz)
{
	static const char *const outcomes[] = {
		[CPUCLK_REJECTED] = "rejected", [CPUCLK_UNUSED] = "unused", [CPUCLK_TAKEN] = "taken",
	};
	struct cpuclk_tsc_nominal nominal;
	struct cpuclk_tsc_regs regs;

	registers_read(&regs);
	cpuclk_tsc_judge(&regs, tsc_hz, &nominal);
	for (int i = 0; i < CPUCLK_TSC_RULES; i++) {
		const struct cpuclk_verdict *way = &nominal.verdicts[i];

		facts_add_rule(facts, "tsc", way->rule, outcomes[way->outcome], way->hz, way->reason);
	}
	json_object_set_new(facts->values, "tsc_stable", json_boolean(registers_invariant(&regs)));
	json_object_set_new(facts->values, "tsc_nominal_hz", facts_rate(nominal.hz));
	json_object_set_new(facts->values, "tsc_nominal_source", json_string(nominal.rule));
	json_object_set_new(facts->values, "crystal_hz", facts_rate(nominal.crystal_hz));
}

/* The module has judged the same rules, and could read the MSRs. */
static void add_module(struct facts *facts)
{
	static const char *const keys[] = {
		"tsc_stable", "tsc_nominal_hz", "tsc_nominal_source", "crystal_hz",
	};
	static struct facts all;

	all.values = json_object();
	if (!facts_read_module(&all))
		die("the module has just been unloaded; try again");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set(facts->values, keys[i], json_object_get(all.values, keys[i]));
	for (const struct rule *rule = all.rules; rule < all.rules + all.count; rule++)
		if (!strcmp(rule->subject, "tsc"))
			facts_add_rule(facts, "tsc", rule->name, rule->verdict, rule->hz, rule->reason);
}

static int run_tsc(void)
{
	static const char *const sources[METHODS] = {
		[METHOD_MODULE] = "the kernel's figure", [METHOD_PERF] = "the kernel's figure", [METHOD_TIMED] = "timed against the kernel's clock",
	};
	static struct facts facts;
	struct method_choice choice;
	uint64_t hz;

	if (tsc_choose_hz(wanted, &hz, &choice))
		die_without_method("find the TSC's rate", &choice);
	if (output == SHOW_HZ)
		return printf("%" PRIu64 "\n", hz) < 0;
	if (output == SHOW_TEXT)
		return printf("%.6f MHz, %s (method %s)\n", hz / 1e6, sources[choice.method], method_names[choice.method]) < 0;
	facts.values = json_pack("{s:I}", "tsc_hz", (json_int_t)hz);
	add_measured_rule(&facts, choice.method, hz);
	if (choice.method == METHOD_MODULE) {
		add_module(&facts);
	} else {
		add_kernel_rule(&facts, choice.method);
		add_processor(&facts, hz);
	}
	facts_print(&facts, output == SHOW_JSON, method_names[choice.method]);
	return EXIT_SUCCESS;
}

const struct command tsc_command = {
	.name = "tsc",
	.summary = "the TSC's rate; works anywhere",
	.usage = "cpuclk tsc [OPTION]...\n"
		"Shows the rate of the time stamp counter (TSC), and where that comes from.\n"
		"It needs neither the module nor privilege.\n",
	.epilogue = "Examples:\n"
		"  cpuclk tsc\n"
		"  cc -DTSC_HZ=$(cpuclk tsc --hz) bench.c\n",
	.options = options,
	.main = run_tsc,
};
