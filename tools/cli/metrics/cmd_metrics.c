// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk metrics: the totals in Prometheus's text format. */
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/parse.h"
#include "common/signals.h"
#include "held.h"
#include "lib/system/clock.h"
#include "replace.h"
#include "series.h"

static struct {
	/* NULL for standard output, which gets all that the caller itself may read. */
	const char *path;
	/* 0 for a single write. */
	uint64_t interval_ns;
	bool ignore_restrict;
	struct held limits, cgroups;
	unsigned int depth;

	/* NULL until the module has first been found. */
	struct cpuclk_machine *machine;
	struct snapshot snapshot;
	/* When the latest write had its snapshot, by CLOCK_MONOTONIC. */
	uint64_t read_ns;
	/* Why the latest write lacks something or has failed; else empty. */
	struct refusal fault;
} writer = { .limits.option = "--limits" };

static void choose_cgroups(const char *depth)
{
	writer.depth = depth ? parse_number("--cgroups", depth, 0, INT_MAX) : INT_MAX;
	sprintf(writer.cgroups.option, depth ? "--cgroups=%u" : "--cgroups", writer.depth);
	writer.cgroups.wanted = true;
}

static const struct command_option options[] = {
	{ 'o', "output", "FILE", "replace FILE atomically, with what any user may read",
	  .output = &writer.path },
	{ 'i', "interval", "TIME", "go on, and do so again this often, such as 15 or 1m",
	  .interval_ns = &writer.interval_ns },
	{ 0, "limits", NULL, "add the causes of throttling", .flag = &writer.limits.wanted },
	{ 0, "cgroups", "[=DEPTH]",
	  "add each cgroup's cycles, down to DEPTH below the root; needs the module's tasks=1",
	  .call = choose_cgroups },
	{ 0, "ignore-restrict", NULL, "write FILE although the module has restrict=1",
	  .flag = &writer.ignore_restrict },
	{}
};

static void read_module(void)
{
	unsigned int flags = writer.path ? MACHINE_PUBLIC : 0;
	struct method_choice choice;

	/* A module without a source takes no samples, and so updates its rates only at an open. */
	if (writer.machine && !writer.machine->mperf_hz) {
		cpuclk_machine_close(writer.machine);
		writer.machine = NULL;
		writer.snapshot.count = 0;
	}
	if (!writer.machine && machine_open(&writer.machine, flags, METHOD_MODULE, &choice)) {
		writer.fault = choice.why_not[METHOD_MODULE];
		return;
	}
	/* New samples wake every CPU, so only a single write to standard output asks for them. */
	writer.machine->now = !writer.path && !writer.interval_ns;
	if (snapshot_take(&writer.snapshot, writer.machine)) {
		writer.fault = writer.machine->refusal;
	} else if (writer.path && writer.machine->restricted && !writer.ignore_restrict) {
		writer.snapshot.count = 0;
		refuse(&writer.fault, -EACCES,
		       "the module has restrict=1, which keeps the counts from ordinary users; to write them to a file all the same, add --ignore-restrict");
	}
}

static int print_limits(FILE *out)
{
	struct refusal unasked;

	return series_print_limits(out, &writer.snapshot,
				   writer.limits.wanted ? &writer.fault : &unasked);
}

static int print_cgroups(FILE *out)
{
	return series_print_cgroups(out, writer.depth, &writer.fault);
}

static void print_metrics(FILE *out)
{
	series_print_up(out, writer.snapshot.count);
	if (!writer.snapshot.count)
		return;
	series_print_cpus(out, writer.machine, &writer.snapshot);
	if (writer.path) {
		fputs(writer.limits.text ?: "", out);
		fputs(writer.cgroups.text ?: "", out);
		return;
	}
	print_limits(out);
	if (writer.cgroups.wanted)
		print_cgroups(out);
}

/* Returns replace_file()'s error. */
static int write_once(void)
{
	*writer.fault.text = '\0';
	read_module();
	writer.read_ns = clock_ns(CLOCK_MONOTONIC);
	if (!writer.path) {
		print_metrics(stdout);
		flush_output();
		return 0;
	}
	if (writer.snapshot.count) {
		held_refresh(&writer.limits, writer.read_ns, print_limits);
		held_refresh(&writer.cgroups, writer.read_ns, print_cgroups);
	}
	return replace_file(writer.path, print_metrics, &writer.fault);
}

/* Reuses the old file's privileged series, so that repeated runs cannot refresh them more often. */
static void restore_held(void)
{
	char *contents = replace_read_own(writer.path);

	held_restore(&writer.limits, contents ?: "");
	held_restore(&writer.cgroups, contents ?: "");
	free(contents);
}

/* A missing module or a full disk may be put right, so each fault is reported once and outlived. */
static void keep_writing(void)
{
	uint64_t deadline_ns = 0, now_ns;
	struct refusal told = {};

	for (;;) {
		if (strcmp(told.text, writer.fault.text))
			warnx("%s", *writer.fault.text ? writer.fault.text : "all is well again");
		told = writer.fault;
		now_ns = clock_ns(CLOCK_MONOTONIC);
		/* From the last reading, so that with -i 15 the held series are due at each write. */
		if (deadline_ns <= now_ns)
			deadline_ns = now_ns + writer.interval_ns -
				      (now_ns - writer.read_ns) % writer.interval_ns;
		sleep_until(deadline_ns);
		if (asked_to_end())
			break;
		write_once();
	}
	alarm(0);
}

static int run_metrics(void)
{
	int error;

	if (writer.path && !strcmp(writer.path, "-"))
		writer.path = NULL;
	if (writer.interval_ns) {
		hold_wake_ups();
		end_gently_on(SIGINT);
		end_gently_on(SIGTERM);
	}
	if (writer.path && (writer.limits.wanted || writer.cgroups.wanted))
		restore_held();
	error = write_once();
	if (error || (*writer.fault.text && !writer.interval_ns))
		errx(error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE, "%s", writer.fault.text);
	if (writer.interval_ns)
		keep_writing();
	return 0;
}

const struct command metrics_command = {
	.name = "metrics",
	.summary = "counters for Prometheus",
	.usage = "cpuclk metrics [OPTION]...\n"
		"Prints each CPU's counters for Prometheus.\n",
	.epilogue = "The limits, the cgroups and ignoring restrict=1 need privilege. In FILE, the\n"
		"first two are refreshed every 15 s at most.\n\n"
		"Examples:\n"
		"  cpuclk metrics | grep aperf\n"
		"  cpuclk metrics -i 15 -o /var/lib/prometheus/node-exporter/cpuclk.prom\n",
	.options = options,
	.main = run_metrics,
};
