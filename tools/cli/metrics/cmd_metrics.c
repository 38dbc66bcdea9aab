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

static const char usage[] =
	"Usage: cpuclk metrics [OPTION]...\n"
	"Prints each CPU's counters for Prometheus.\n"
	"\n"
	"  -o, --output FILE      replace FILE atomically, with what any user may read\n"
	"  -i, --interval TIME    go on, and do so again this often, such as 15 or 1m\n"
	"  -h, --help             this text\n"
	"\n"
	"These need privilege. In FILE, the first two are refreshed every 15 s at most.\n"
	"      --limits           add the causes of throttling\n"
	"      --cgroups[=DEPTH]  add each cgroup's cycles, down to DEPTH below the root;\n"
	"                         needs the module's tasks=1\n"
	"      --ignore-restrict  write FILE although the module has restrict=1\n"
	"\n"
	"Examples:\n"
	"  cpuclk metrics | grep aperf\n"
	"  cpuclk metrics -i 15 -o /var/lib/prometheus/node-exporter/cpuclk.prom";

struct writer {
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
};

static void read_module(struct writer *writer)
{
	unsigned int flags = writer->path ? MACHINE_PUBLIC : 0;
	struct method_choice choice;

	/* A module without a source takes no samples, and so updates its rates only at an open. */
	if (writer->machine && !writer->machine->mperf_hz) {
		cpuclk_machine_close(writer->machine);
		writer->machine = NULL;
		writer->snapshot.count = 0;
	}
	if (!writer->machine && machine_open(&writer->machine, flags, METHOD_MODULE, &choice)) {
		writer->fault = choice.why_not[METHOD_MODULE];
		return;
	}
	/* One who stays must not wake every CPU again and again. */
	writer->machine->now = !writer->path && !writer->interval_ns;
	if (snapshot_take(&writer->snapshot, writer->machine)) {
		writer->fault = writer->machine->refusal;
	} else if (writer->path && writer->machine->restricted && !writer->ignore_restrict) {
		writer->snapshot.count = 0;
		refuse(&writer->fault, -EACCES,
		       "the module has restrict=1, which keeps the counts from ordinary users; to write them to a file all the same, add --ignore-restrict");
	}
}

static int print_limits(FILE *out, void *context)
{
	struct writer *writer = context;
	struct refusal unasked;

	return series_print_limits(out, &writer->snapshot,
				   *writer->limits.option ? &writer->fault : &unasked);
}

static int print_cgroups(FILE *out, void *context)
{
	struct writer *writer = context;

	return series_print_cgroups(out, writer->depth, &writer->fault);
}

static void print_metrics(FILE *out, void *context)
{
	struct writer *writer = context;

	series_print_up(out, writer->snapshot.count);
	if (!writer->snapshot.count)
		return;
	series_print_cpus(out, writer->machine, &writer->snapshot);
	if (writer->path) {
		fputs(writer->limits.text ?: "", out);
		fputs(writer->cgroups.text ?: "", out);
		return;
	}
	print_limits(out, writer);
	if (*writer->cgroups.option)
		print_cgroups(out, writer);
}

/* Returns replace_file()'s error. */
static int write_once(struct writer *writer)
{
	*writer->fault.text = '\0';
	read_module(writer);
	writer->read_ns = clock_ns(CLOCK_MONOTONIC);
	if (!writer->path) {
		print_metrics(stdout, writer);
		flush_output();
		return 0;
	}
	if (writer->snapshot.count) {
		held_refresh(&writer->limits, writer->read_ns, print_limits, writer);
		held_refresh(&writer->cgroups, writer->read_ns, print_cgroups, writer);
	}
	return replace_file(writer->path, print_metrics, writer, &writer->fault);
}

/* So that a writer which is started again and again refreshes them no more often than one that stays. */
static void restore_held(struct writer *writer)
{
	char *contents = replace_read_own(writer->path);

	held_restore(&writer->limits, contents ?: "");
	held_restore(&writer->cgroups, contents ?: "");
	free(contents);
}

/* A module that is missing or a disk that is full may mend, so each is only told of, once. */
static void keep_writing(struct writer *writer)
{
	uint64_t deadline_ns = 0, now_ns;
	struct refusal told = {};

	for (;;) {
		if (strcmp(told.text, writer->fault.text))
			warnx("%s", *writer->fault.text ? writer->fault.text : "all is well again");
		told = writer->fault;
		now_ns = clock_ns(CLOCK_MONOTONIC);
		/* From the last reading, so that with -i 15 the held series are due at each write. */
		if (deadline_ns <= now_ns)
			deadline_ns = now_ns + writer->interval_ns -
				      (now_ns - writer->read_ns) % writer->interval_ns;
		sleep_until(deadline_ns);
		if (asked_to_end())
			break;
		write_once(writer);
	}
	alarm(0);
}

static int run_metrics(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "interval", required_argument, NULL, 'i' },
		{ "limits", no_argument, NULL, 'L' },
		{ "cgroups", optional_argument, NULL, 'G' },
		{ "ignore-restrict", no_argument, NULL, 'R' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	static struct writer writer;
	int option, error;

	while ((option = next_option("metrics", argc, argv, "o:i:h", options)) >= 0) {
		switch (option) {
		case 'o':
			writer.path = strcmp(optarg, "-") ? parse_output(optarg) : NULL;
			break;
		case 'i':
			writer.interval_ns = parse_interval("--interval", optarg);
			break;
		case 'L':
			strcpy(writer.limits.option, "--limits");
			break;
		case 'G':
			writer.depth = optarg ? parse_number("--cgroups", optarg, 0, INT_MAX) : INT_MAX;
			sprintf(writer.cgroups.option, optarg ? "--cgroups=%u" : "--cgroups", writer.depth);
			break;
		case 'R':
			writer.ignore_restrict = true;
			break;
		case 'h':
			return puts(usage) < 0;
		}
	}
	refuse_operands("metrics", argc, argv);

	if (writer.interval_ns) {
		end_gently_on(SIGINT);
		end_gently_on(SIGTERM);
	}
	if (writer.path && (*writer.limits.option || *writer.cgroups.option))
		restore_held(&writer);
	error = write_once(&writer);
	if (error || (*writer.fault.text && !writer.interval_ns))
		errx(error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE, "%s", writer.fault.text);
	if (writer.interval_ns)
		keep_writing(&writer);
	return 0;
}

const struct command metrics_command = { "metrics", "counters for Prometheus", run_metrics };
