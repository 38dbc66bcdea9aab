// SPDX-License-Identifier: GPL-2.0-only
/* Says what it will do, loads the module, runs the checks, and leaves the machine as it was. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verify.h"

atomic_int interrupted;

static const char *module = "cpuclk.ko";
static double seconds = 3;
static bool suspend, write_counters;

static const char usage[] =
	"usage: cpuclk-verify [--seconds N] [--suspend] [--write] [--module FILE]\n"
	"  --seconds N    length of the load, 0.5 to 600; default 3\n"
	"  --suspend      also suspend to RAM, and see what becomes of the counters\n"
	"  --write        also zero the counters of one CPU, after asking\n"
	"  --module FILE  what to load, unless cpuclk is loaded; default cpuclk.ko\n";

static void parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seconds", required_argument, NULL, 't' },
		{ "suspend", no_argument, NULL, 's' },
		{ "write", no_argument, NULL, 'w' },
		{ "module", required_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	char extra;
	int flag;

	while ((flag = getopt_long(argc, argv, "h", options, NULL)) != -1 && flag != '?') {
		switch (flag) {
		case 't':
			if (sscanf(optarg, "%lf %c", &seconds, &extra) != 1 ||
			    !(seconds >= 0.5 && seconds <= 600))
				errx(2, "--seconds takes 0.5 to 600, not '%s'", optarg);
			break;
		case 's':
			suspend = true;
			break;
		case 'w':
			write_counters = true;
			break;
		case 'm':
			module = optarg;
			break;
		default:
			fputs(usage, stdout);
			exit(0);
		}
	}
	if (flag == '?' || optind < argc) {
		fputs(usage, stderr);
		exit(2);
	}
}

static void announce(bool loaded)
{
	fputs("This check will:\n", stderr);
	if (loaded)
		fputs("- use the cpuclk module that is loaded, and leave it loaded\n", stderr);
	else
		fprintf(stderr, "- load %s, which taints the kernel as any outside module does,\n"
			"  and unload it at the end\n", module);
	fprintf(stderr, "- load the msr driver, to read the raw counters\n"
		"- keep every CPU that is not isolated busy for %g seconds\n", seconds);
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

static void unload(void)
{
	if (syscall(SYS_delete_module, "cpuclk", O_NONBLOCK))
		warn("run \"rmmod cpuclk\" later: unloading");
}

static void load(void)
{
	int file = open(module, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		err(1, "build the module with \"make\": %s", module);
	if (syscall(SYS_finit_module, file, "", 0))
		err(1, "%s: loading %s", errno == EKEYREJECTED || errno == EPERM ?
		    "install and sign the module as docs/install.md says, \"modprobe cpuclk\", and try again" :
		    "see dmesg, and build the module for the running kernel", module);
	close(file);
	atexit(unload);
}

static void on_signal(int number)
{
	interrupted = number;
}

static void stop_if_interrupted(void)
{
	if (interrupted)
		errx(1, "interrupted");
}

static bool measure(struct trials *trials)
{
	/* freq_khz looks back over two intervals, which must lie within the load. */
	double least = 3 * number_of("/sys/module/cpuclk/parameters/interval_ms") / 1000;

	if (least > seconds)
		warnx("the module's interval_ms makes the load last %g seconds", least);
	run_load(trials, fmax(seconds, least));
	stop_if_interrupted();
	return compare(trials);
}

/* Whether the module counts with the MSRs. Where it does not although they work, that fails. */
static bool has_counters(int cpu)
{
	uint64_t then[COUNTERS], now[COUNTERS];
	int msr = open_msr(cpu, O_RDONLY);
	bool work = read_pair(msr, MSR_PAIR, then) && !usleep(10000) &&
		    read_pair(msr, MSR_PAIR, now) && now[MPERF] != then[MPERF] &&
		    now[APERF] != then[APERF];
	const char *source = text_of(SYS "source");

	close(msr);
	if (!work)
		report(SKIP, "counters", "MSRs 0xE7 and 0xE8 do not count here");
	else if (!strcmp(source, "pmu"))
		report(SKIP, "counters", "the source is pmu; unload the module and try again");
	else if (!strcmp(source, "none"))
		report(FAIL, "counters", "the MSRs count, but see /proc/cpuclk/probe");
	else
		return true;
	return false;
}

int main(int argc, char **argv)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	bool loaded = !access(SYS, F_OK), compared;
	const char *no_write = NULL;
	struct trials trials;
	struct rlimit files;

	parse(argc, argv);
	if (geteuid())
		errx(1, "this needs root: run \"sudo make verify\"");
	announce(loaded);
	if (write_counters)
		no_write = ask_to_write();

	for (size_t i = 0; i < sizeof(endings) / sizeof(*endings); i++)
		signal(endings[i], on_signal);
	/* Each CPU takes four files. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (access("/sys/class/msr", F_OK) && system("modprobe msr"))
		errx(1, "the raw counters need a kernel with CONFIG_X86_MSR");
	if (!loaded)
		load();

	trials = choose_cpus();
	report_machine();
	if (!has_counters(trials.each->cpu))
		return report_result(false);
	compared = measure(&trials);
	if (suspend && check_suspend(trials.each->cpu))
		measure(&trials);
	stop_if_interrupted();
	if (no_write)
		report(SKIP, "write", "%s", no_write);
	else if (write_counters)
		check_write(trials.each->cpu);
	return report_result(compared);
}
