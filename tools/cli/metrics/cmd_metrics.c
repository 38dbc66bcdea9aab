// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk metrics: the totals in Prometheus's text format. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/parse.h"
#include "common/snapshot.h"
#include "common/text.h"
#include "lib/clock.h"
#include "lib/fields.h"

static const char usage[] =
	"Usage: cpuclk metrics [OPTION]...\n"
	"Prints each CPU's counters for Prometheus.\n"
	"\n"
	"  -o, --output FILE  replace FILE atomically, with mode 0644\n"
	"  -h, --help         this text\n"
	"\n"
	"Examples:\n"
	"  cpuclk metrics | grep aperf\n"
	"  cpuclk metrics -o /var/lib/prometheus/node-exporter/cpuclk.prom";

static void describe(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP cpuclk_%s %s\n# TYPE cpuclk_%s %s\n", name, help, name, type);
}

static void print_counter(FILE *out, const struct field *field, const struct snapshot *snapshot)
{
	describe(out, field->metric, "counter", field->help);
	for (const struct cpuclk_cpu *sample = snapshot->samples;
	     sample < snapshot->samples + snapshot->count; sample++)
		if (sample->flags & CPUCLK_CPU_COUNTED)
			fprintf(out, "cpuclk_%s{cpu=\"%d\"} %" PRIu64 "\n", field->metric,
				sample->cpu, field_get(field, sample));
}

static void print_state(FILE *out, int cpu, const char *state, bool holds)
{
	fprintf(out, "cpuclk_state{cpu=\"%d\",state=\"%s\"} %d\n", cpu, state, holds);
}

/* All the known states, so that no series comes and goes, and that of a newer module. */
static void print_states(FILE *out, const struct cpuclk_cpu *sample)
{
	static const char *const states[] = {
		"running", "idle", "stale", "offline", "unsupported",
	};
	bool known = false;

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		bool holds = !strcmp(sample->state, states[i]);

		print_state(out, sample->cpu, states[i], holds);
		known |= holds;
	}
	if (!known)
		print_state(out, sample->cpu, sample->state, true);
}

static void print_rate(FILE *out, const char *name, const char *help, uint64_t hz)
{
	describe(out, name, "gauge", help);
	if (hz)
		fprintf(out, "cpuclk_%s %" PRIu64 "\n", name, hz);
}

static void print_metrics(FILE *out, const struct cpuclk_machine *machine,
			  const struct snapshot *snapshot)
{
	const struct cpuclk_cpu *first = snapshot->samples;
	const struct cpuclk_cpu *end = first + snapshot->count;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) - machine->offset_ns;

	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (fields[i].metric)
			print_counter(out, &fields[i], snapshot);
	describe(out, "sample_age_seconds", "gauge", "Age of the sample when it was read.");
	for (const struct cpuclk_cpu *sample = first; sample < end; sample++)
		if (sample->flags & CPUCLK_CPU_COUNTED)
			fprintf(out, "cpuclk_sample_age_seconds{cpu=\"%d\"} %.6f\n", sample->cpu,
				now_ns > sample->time_ns ? (now_ns - sample->time_ns) / 1e9 : 0);
	describe(out, "state", "gauge", "1 for the state that the CPU is in.");
	for (const struct cpuclk_cpu *sample = first; sample < end; sample++)
		print_states(out, sample);
	print_rate(out, "mperf_hertz", "Rate of the reference cycles while a CPU runs.",
		   machine->mperf_hz);
	print_rate(out, "tsc_hertz", "Rate of the TSC.", machine->tsc_hz);
}

static _Noreturn void fail_to_write(const char *path, const char *temporary)
{
	const char *cause = strerror(errno);

	if (temporary)
		unlink(temporary);
	die("cannot write '%s': %s; its folder must exist, be writable and have room",
	    text_for_terminal(path), cause);
}

static void replace_file(const char *path, const struct cpuclk_machine *machine,
			 const struct snapshot *snapshot)
{
	struct stat status;
	sigset_t all, before;
	char *temporary;
	FILE *out;
	int fd;

	/* A rename would put a plain file in the place of /dev/null or /dev/stdout. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		errx(EXIT_USAGE, "--output: '%s' is not a plain file; name one, or leave it out",
		     text_for_terminal(path));
	/* No signal may end the program while the temporary file is there. */
	signal(SIGXFSZ, SIG_IGN);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	/* node_exporter reads only names that end in ".prom", so never this one. */
	fd = asprintf(&temporary, "%s.XXXXXX", path) < 0 ? -1 : mkstemp(temporary);
	if (fd < 0)
		fail_to_write(path, NULL);
	out = fdopen(fd, "w");
	if (!out || fchmod(fd, 0644))
		fail_to_write(path, temporary);
	print_metrics(out, machine, snapshot);
	if (ferror(out) || fclose(out) || rename(temporary, path))
		fail_to_write(path, temporary);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(temporary);
}

static int run_metrics(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	static struct snapshot snapshot;
	static struct cpuclk_machine *machine;
	struct method_choice choice;
	const char *path = "-";
	int option;

	while ((option = next_option("metrics", argc, argv, "o:h", options)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		path = parse_output(optarg);
	}
	refuse_operands("metrics", argc, argv);

	if (machine_open(&machine, 0, METHOD_MODULE, &choice))
		die("%s", choice.why_not[METHOD_MODULE].text);
	machine->now = true;
	if (snapshot_take(&snapshot, machine))
		die("%s", machine->refusal.text);
	if (strcmp(path, "-"))
		replace_file(path, machine, &snapshot);
	else
		print_metrics(stdout, machine, &snapshot);
	return 0;
}

const struct command metrics_command = { "metrics", "counters for Prometheus", run_metrics };
