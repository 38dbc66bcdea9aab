// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk tsc: the TSC's rate on any machine, and each way to it with its verdict. */
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/text.h"
#include "facts.h"
#include "lib/module/absence.h"
#include "lib/system/file.h"
#include "lib/tsc.h"
#include "registers.h"

/* From syslog(2). */
#define SYSLOG_ACTION_READ_ALL		3
/* The kernel formats each line that it hands out; with more than this, that takes too long. */
#define MAX_LOG_BYTES			(256 * 1024)

static const char usage[] =
	"Usage: cpuclk tsc [OPTION]...\n"
	"Shows the rate of the time stamp counter (TSC), and each way to it with its\n"
	"verdict. It needs neither the module nor privilege.\n"
	"\n"
	"      --hz           only the rate, in Hz\n"
	"      --json         one JSON object\n"
	"      --method NAME  auto, module, perf or timed; the default is auto\n"
	"  -h, --help         this text\n"
	"\n"
	"Examples:\n"
	"  cpuclk tsc\n"
	"  cc -DTSC_HZ=$(cpuclk tsc --hz) bench.c";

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

static json_t *measured_rule(enum method method, uint64_t tsc_hz)
{
	uint64_t hz = method == METHOD_TIMED ? tsc_hz : tsc_measure_hz();

	return facts_rule("tsc", "measured",
			  !hz ? "rejected" : method == METHOD_TIMED ? "taken" : "unused", hz,
			  hz ? "5 ms against the kernel's clock" :
			  "the kernel's clock is too coarse", tsc_hz);
}

static json_t *kernel_rule(enum method method, uint64_t tsc_hz)
{
	uint64_t hz;

	if (!tsc_perf_hz(&hz))
		return facts_rule("tsc", "kernel", method == METHOD_PERF ? "taken" : "unused", hz,
				  "as perf publishes it", tsc_hz);
	hz = cpuinfo_hz();
	if (hz)
		return facts_rule("tsc", "kernel", "unused", hz,
				  "from /proc/cpuinfo; the hypervisor told the kernel", tsc_hz);
	hz = logged_hz();
	return facts_rule("tsc", "kernel", hz ? "unused" : "rejected", hz,
			  hz ? "from the kernel's log" :
			  "neither perf nor the kernel's log shows it to this user", tsc_hz);
}

static json_t *rate_or_null(uint64_t hz)
{
	return hz ? json_integer(hz) : json_null();
}

static json_t *gather_here(enum method method, uint64_t tsc_hz)
{
	static const char *const outcomes[] = {
		[CPUCLK_REJECTED] = "rejected", [CPUCLK_UNUSED] = "unused", [CPUCLK_TAKEN] = "taken",
	};
	json_t *rules = json_pack("[o]", kernel_rule(method, tsc_hz)), *facts;
	struct cpuclk_tsc_nominal nominal;
	struct cpuclk_tsc_regs regs;

	registers_read(&regs);
	cpuclk_tsc_judge(&regs, tsc_hz, &nominal);
	for (int i = 0; i < CPUCLK_TSC_RULES; i++) {
		const struct cpuclk_probe_result *way = &nominal.verdicts[i];

		json_array_append_new(rules, facts_rule("tsc", way->rule, outcomes[way->outcome],
							way->hz, way->reason, tsc_hz));
	}
	facts = json_pack("{s:I, s:b, s:o, s:s, s:o, s:o}", "tsc_hz", (json_int_t)tsc_hz,
			  "tsc_stable", registers_invariant(&regs),
			  "tsc_nominal_hz", rate_or_null(nominal.hz),
			  "tsc_nominal_source", nominal.rule,
			  "crystal_hz", rate_or_null(nominal.crystal_hz), "rules", rules);
	facts_add_kernel(facts);
	return facts;
}

/* The module has judged the same rules, and could read the MSRs. */
static json_t *gather_from_module(void)
{
	static const char *const keys[] = {
		"tsc_hz", "tsc_stable", "tsc_nominal_hz", "tsc_nominal_source", "crystal_hz",
	};
	json_t *all = facts_gather(), *facts = json_object(), *rules = json_array(), *rule;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set(facts, keys[i], json_object_get(all, keys[i]));
	json_array_foreach(json_object_get(all, "rules"), i, rule)
		if (!strcmp(facts_string(rule, "subject"), "tsc"))
			json_array_append(rules, rule);
	json_object_set_new(facts, "rules", rules);
	facts_add_kernel(facts);
	json_decref(all);
	return facts;
}

static void report(enum method method, uint64_t tsc_hz, bool json)
{
	json_t *facts = method == METHOD_MODULE ? gather_from_module() : gather_here(method, tsc_hz);

	json_array_insert_new(json_object_get(facts, "rules"), 0, measured_rule(method, tsc_hz));
	json_object_set_new(facts, "method", json_string(method_names[method]));
	if (json)
		print_json_line(json_incref(facts));
	else
		facts_print(facts);
	json_decref(facts);
}

static int run_tsc(int argc, char **argv)
{
	static const struct option options[] = {
		{ "hz", no_argument, NULL, 'Z' },
		{ "json", no_argument, NULL, 'J' },
		{ "method", required_argument, NULL, 'M' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	enum method wanted = METHOD_AUTO;
	bool json = false, bare = false;
	struct method_choice choice;
	uint64_t hz;
	int option;

	while ((option = next_option("tsc", argc, argv, "h", options)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		if (option == 'M')
			wanted = parse_method(optarg);
		json |= option == 'J';
		bare |= option == 'Z';
	}
	refuse_operands("tsc", argc, argv);
	if (json && bare)
		errx(EXIT_USAGE, "give either --hz or --json");

	if (tsc_choose_hz(wanted, &hz, &choice))
		die_without_method("find the TSC's rate", &choice);
	if (bare)
		return printf("%" PRIu64 "\n", hz) < 0;
	if (!json && choice.method != METHOD_MODULE)
		warnx("method %s: %s", method_names[choice.method], choice.method == METHOD_PERF ?
		      "the kernel's figure" : "the TSC against the kernel's clock");
	report(choice.method, hz, json);
	return EXIT_SUCCESS;
}

const struct command tsc_command = {
	"tsc", "the TSC's rate, and each way to it; works anywhere", run_tsc,
};
