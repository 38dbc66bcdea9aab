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
#include "lib/clock.h"
#include "replace.h"
#include "series.h"

static const char usage[] =
	"Usage: cpuclk metrics [OPTION]...\n"
	"Prints each CPU's counters for Prometheus.\n"
	"\n"
	"  -o, --output FILE      replace FILE atomically, with mode 0644\n"
	"  -i, --interval TIME    go on, and do so again this often, such as 15 or 1m\n"
	"      --cgroups[=DEPTH]  add each cgroup's cycles, down to DEPTH below the root;\n"
	"                         needs privilege, and the module's tasks=1\n"
	"  -h, --help             this text\n"
	"\n"
	"Examples:\n"
	"  cpuclk metrics | grep aperf\n"
	"  cpuclk metrics -i 15 -o /var/lib/prometheus/node-exporter/cpuclk.prom";

struct writer {
	const char *path;
	/* 0 for a single write. */
	uint64_t interval_ns;
	bool cgroups;
	unsigned int depth;

	/* NULL until the module has first been found. */
	struct cpuclk_machine *machine;
	struct snapshot snapshot;
	/* Why the latest write lacks something or has failed; else empty. */
	struct refusal fault;
};

static void read_module(struct writer *writer)
{
	struct method_choice choice;

	/* A module without a source takes no samples, and so updates its rates only at an open. */
	if (writer->machine && !writer->machine->mperf_hz) {
		cpuclk_machine_close(writer->machine);
		writer->machine = NULL;
		writer->snapshot.count = 0;
	}
	if (!writer->machine && machine_open(&writer->machine, 0, METHOD_MODULE, &choice)) {
		writer->fault = choice.why_not[METHOD_MODULE];
		return;
	}
	/* One who stays must not wake every CPU again and again. */
	writer->machine->now = !writer->interval_ns;
	if (snapshot_take(&writer->snapshot, writer->machine))
		writer->fault = writer->machine->refusal;
}

static void print_metrics(FILE *out, void *context)
{
	struct writer *writer = context;

	series_print_up(out, writer->snapshot.count);
	if (!writer->snapshot.count)
		return;
	series_print_cpus(out, writer->machine, &writer->snapshot);
	if (writer->cgroups)
		series_print_cgroups(out, writer->depth, &writer->fault);
}

/* Returns replace_file()'s error. */
static int write_once(struct writer *writer)
{
	*writer->fault.text = '\0';
	read_module(writer);
	if (strcmp(writer->path, "-"))
		return replace_file(writer->path, print_metrics, writer, &writer->fault);
	print_metrics(stdout, writer);
	flush_output();
	return 0;
}

/* A module that is missing or a disk that is full may mend, so each is only told of, once. */
static void keep_writing(struct writer *writer)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC), now_ns;
	struct refusal told = {};

	for (;;) {
		if (strcmp(told.text, writer->fault.text))
			warnx("%s", *writer->fault.text ? writer->fault.text : "all is well again");
		told = writer->fault;
		now_ns = clock_ns(CLOCK_MONOTONIC);
		if (deadline_ns <= now_ns)
			deadline_ns = now_ns + writer->interval_ns -
				      (now_ns - deadline_ns) % writer->interval_ns;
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
		{ "cgroups", optional_argument, NULL, 'G' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	static struct writer writer = { .path = "-" };
	int option, error;

	while ((option = next_option("metrics", argc, argv, "o:i:h", options)) >= 0) {
		switch (option) {
		case 'o':
			writer.path = parse_output(optarg);
			break;
		case 'i':
			writer.interval_ns = parse_interval("--interval", optarg);
			break;
		case 'G':
			writer.cgroups = true;
			writer.depth = optarg ? parse_number("--cgroups", optarg, 0, INT_MAX) : INT_MAX;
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
	error = write_once(&writer);
	if (error || (*writer.fault.text && !writer.interval_ns))
		errx(error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE, "%s", writer.fault.text);
	if (writer.interval_ns)
		keep_writing(&writer);
	return 0;
}

const struct command metrics_command = { "metrics", "counters for Prometheus", run_metrics };
