// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk verify: says what it will do, and runs the checks that were asked for. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/text.h"
#include "lib/module/absence.h"
#include "verify.h"

static const char *module, *no_write;
static double seconds = 3;
static bool suspend, write_counters;

static void take_seconds(const char *text)
{
	uint64_t ns;

	if (scan_interval(text, &ns) || ns < NS_PER_S / 2 || ns > 600 * NS_PER_S)
		errx(EXIT_USAGE, "--seconds takes a number from 0.5 to 600");
	seconds = ns / 1e9;
}

static const struct command_option options[] = {
	{ 0, "seconds", "N", "length of the load, 0.5 to 600; the default is 3", .call = take_seconds },
	{ 0, "suspend", NULL, "also suspend to RAM, and see what becomes of the counters", .flag = &suspend },
	{ 0, "write", NULL, "also zero the counters of one CPU, after asking", .flag = &write_counters },
	{ 0, "module", "FILE", "load this in place of the installed module, unless one is loaded", .text = &module,
	  .suggest = SUGGEST_FILES },
	{}
};

static void announce(bool loaded)
{
	fputs("This check will:\n", stderr);
	if (loaded)
		fputs("- use the cpuclk module that is loaded, and leave it loaded\n", stderr);
	else
		fprintf(stderr, "- load %s, which taints the kernel as any outside module does,\n"
			"  and unload it at the end\n", module ? printable(module) : "the cpuclk module");
	if (access(MSR_DRIVER, F_OK))
		fputs("- load the msr driver, to read the raw counters, and unload it at the end\n",
		      stderr);
	fprintf(stderr, "- keep every CPU that is not isolated busy for %g seconds\n"
		"- time chains of instructions on a few of them, for a tenth of a second each\n"
		"- run turbostat if it is installed, which briefly visits every CPU\n"
		"- count one thread for a moment, for which the kernel interrupts every CPU\n", seconds);
	if (suspend)
		fputs("- suspend to RAM for 10 seconds, and repeat the load; if the machine\n"
		      "  does not wake by itself, press its power button\n", stderr);
	if (write_counters)
		fputs("- zero APERF and MPERF on one CPU, if you agree\n", stderr);
	fputc('\n', stderr);
}

/* Returns NULL where the counters may be written, or else why not. */
static const char *ask_to_write(void)
{
	char line[64], word[8], extra;

	if (locked_down())
		return "the kernel is in lockdown, which forbids it";
	fputs("Writing the counters taints the kernel, and can switch off the scheduler's\n"
	      "frequency invariance until reboot. Write them? [yes/NO] ", stderr);
	if (!fgets(line, sizeof(line), stdin) || sscanf(line, "%7s %c", word, &extra) != 1)
		*word = '\0';
	fputc('\n', stderr);
	return strcasecmp(word, "yes") && strcasecmp(word, "y") ? "the answer was not yes" : NULL;
}

static bool measure(struct trials *trials)
{
	/* freq_khz looks back over two intervals, which must lie within the load. */
	double least = 3 * file_value_at(PARAMS "interval_ms") / 1000;

	if (least > seconds)
		warnx("the module's interval_ms makes the load last %g seconds", least);
	run_load(trials, fmax(seconds, least), least);
	time_instructions(trials);
	return judge_trials(trials);
}

/* Whether the module counts with the MSRs. Where it does not although they work, that fails. */
static bool has_counters(int cpu)
{
	uint64_t then[COUNTERS], now[COUNTERS];
	int msr = open_msr(cpu, O_RDONLY);
	bool work = read_pair(msr, MSR_PAIR, then) && !usleep(10000) &&
		    read_pair(msr, MSR_PAIR, now) && now[MPERF] != then[MPERF] &&
		    now[APERF] != then[APERF];
	bool forced = strcmp(text_of(PARAMS "source"), "auto");
	const char *source = text_of(SYS "source");

	close(msr);
	if (!work)
		report(SKIP, "counters", "MSRs 0xE7 and 0xE8 do not count here");
	else if (!strcmp(source, "msr") || !strcmp(source, "amd_ro"))
		return true;
	else if (forced)
		report(SKIP, "counters", "the module has source=%s; unload it and try again", source);
	else
		report(FAIL, "counters", "the MSRs count, but the module declines them; " SEE_PROBE);
	return false;
}

/* A CPU whose counters nothing reset, at work or asleep. Without one, reports @subject as skipped. */
static int calm_cpu(const struct trials *trials, const char *subject)
{
	for (int i = 0; i < trials->count; i++)
		if (!trials->each[i].raw_fell_nearby)
			return trials->each[i].cpu;
	report(SKIP, subject, KEEPS_RESETTING);
	return -1;
}

static int run_checks(void)
{
	struct trials trials = choose_cpus();
	bool compared;
	int cpu;

	report_machine();
	if (!has_counters(trials.each->cpu))
		return report_result(false);
	compared = measure(&trials);
	if (suspend) {
		cpu = calm_cpu(&trials, "suspend");
		if (cpu >= 0 && check_suspend(cpu))
			measure(&trials);
	}
	if (no_write) {
		report(SKIP, "write", "%s", no_write);
	} else if (write_counters) {
		cpu = calm_cpu(&trials, "write");
		if (cpu >= 0)
			check_write(cpu);
	}
	check_limits(trials.each->cpu);
	measure_costs(trials.each->cpu);
	return report_result(compared);
}

static int run_verify(void)
{
	bool loaded = file_inode(SYS);
	struct rlimit files;

	processor_read(&processor);
	if (!loaded && !module && !processor_shows_counters()) {
		report_machine();
		report(SKIP, "counters", "this processor shows none, as in most virtual machines");
		return report_result(false);
	}
	if (geteuid())
		die("the check reads MSRs, which takes root; use sudo");
	announce(loaded);
	if (write_counters)
		no_write = ask_to_write();

	/* Each CPU takes six files. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	return run_with_modules(module, run_checks);
}

const struct command verify_command = {
	.name = "verify",
	.summary = "check that the module counts right on this machine",
	.usage = "cpuclk verify [OPTION]...\n"
		"Checks what the module assumes of the processor, holds its totals against other\n"
		"witnesses, and measures what it costs. The report names no host or person.\n",
	.epilogue = "Examples:\n"
		"  sudo cpuclk verify\n"
		"  sudo cpuclk verify --suspend --write\n",
	.options = options,
	.main = run_verify,
};
