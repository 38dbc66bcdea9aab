// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk dips: when busy CPUs ran slowly. */
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/text.h"
#include "lib/module/history.h"
#include "lib/module/module_files.h"
#include "lib/module/wall_clock.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "lib/system/topology.h"

#define POLL_MS 200
#define NS_PER_MS (NS_PER_S / 1000)

static const char usage[] =
	"Usage: cpuclk dips [OPTION]...\n"
	"Lists the latest times at which a busy CPU ran below its base clock.\n"
	"\n"
	"  -f, --follow  go on, and print each dip as it begins and as it ends\n"
	"      --json    a line of JSON for each dip\n"
	"  -h, --help    this text\n"
	"\n"
	"Examples:\n"
	"  sudo cpuclk dips\n"
	"  cpuclk dips --json | jq 'select(.duration > 1)'";

/* A CPU's dips come one after another, so its latest tells which have been printed. */
struct printed {
	uint64_t seq, duration_ns;
	bool lasts;
};

static void print_text(const struct dip *dip, uint64_t realtime_ns, bool lasts)
{
	const char *before = "";

	printf("%-6" PRIu64 " %s %-4" PRIu64 " %9.1f%c %7.0f %8.0f ", dip->seq,
	       text_of_time(realtime_ns), dip->cpu, dip->duration_ns / 1e9, lasts ? '+' : ' ',
	       dip->min_khz / 1e3, dip->mean_khz / 1e3);
	for (int i = 0; i < LIMITS; i++) {
		if (dip->limits & 1 << i) {
			printf("%s%s", before, limit_names[i]);
			before = ",";
		}
	}
	puts(!dip->has_limits ? "-" : dip->limits ? "" : "none");
}

static void print_json(const struct dip *dip, uint64_t realtime_ns, bool lasts)
{
	json_t *limits = dip->has_limits ? json_array() : json_null();

	for (int i = 0; i < LIMITS; i++)
		if (dip->limits & 1 << i)
			json_array_append_new(limits, json_string(limit_names[i]));
	print_json_line(json_pack("{s:I, s:I, s:f, s:f, s:I, s:I, s:I, s:I, s:o, s:b}",
				  "seq", (json_int_t)dip->seq,
				  "cpu", (json_int_t)dip->cpu,
				  "time", epoch_seconds(realtime_ns),
				  "duration", dip->duration_ns / NS_PER_MS / 1e3,
				  "start_ns", (json_int_t)dip->start_ns,
				  "duration_ns", (json_int_t)dip->duration_ns,
				  "min_khz", (json_int_t)dip->min_khz,
				  "mean_khz", (json_int_t)dip->mean_khz,
				  "limits", limits,
				  "ongoing", lasts));
}

/* A dip that lasts grows with each sample. One that has missed a sample, and slack, has ended. */
static uint64_t patience_ns(void)
{
	uint64_t interval_ms = 0;

	file_number(PARAMETER_DIR "interval_ms", &interval_ms);
	return (interval_ms * 3 / 2 + 50) * NS_PER_MS;
}

/* Returns how many dips the module's log holds. */
static int print_new(bool json, bool first)
{
	static struct printed printed[MAX_CPUS];
	static uint64_t load_id;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) - clock_namespace_offset_ns();
	uint64_t patience = patience_ns();
	struct wall_clock wall_clock;
	struct refusal refusal;
	struct dip *dips;
	int count = dips_read(&dips, &refusal);

	if (count < 0)
		die("%s", refusal.text);
	wall_clock_read(&wall_clock);
	/* Each load of the module counts from 1 again, and its folder gets a new inode. */
	if (load_id != file_inode(SYS_DIR))
		memset(printed, 0, sizeof(printed));
	load_id = file_inode(SYS_DIR);
	if (first && !json)
		printf("%-6s %-28s %-4s %9s  %7s %8s %s\n",
		       "Seq", "Start", "CPU", "Seconds", "Min_MHz", "Mean_MHz", "Limits");
	for (const struct dip *dip = dips; dip && dip < dips + count; dip++) {
		struct printed *last = &printed[dip->cpu];
		bool lasts = dip->start_ns + dip->duration_ns + patience > now_ns;

		/* A later dip of the same CPU has ended this one, however lately. */
		for (const struct dip *next = dip + 1; lasts && next < dips + count; next++)
			lasts = next->cpu != dip->cpu;
		if (dip->seq > last->seq ||
		    (dip->seq == last->seq && !lasts &&
		     (last->lasts || dip->duration_ns != last->duration_ns))) {
			(json ? print_json : print_text)(dip, wall_clock_at(&wall_clock, dip->start_ns),
							 lasts);
			*last = (struct printed){ dip->seq, dip->duration_ns, lasts };
		}
	}
	free(dips);
	flush_output();
	return count;
}

/* An empty list, or a short one, must not pass for a quiet night where it is none. */
static void explain_gaps(int listed)
{
	static struct cpu_clocks cpus[MAX_CPUS];
	struct cpu_list online, isolated;
	uint64_t total = 0, sampled = 0;
	struct refusal refusal;
	int unwatched = 0;

	if (clocks_read(cpus, &refusal) || !cpus_online(&online))
		return;
	cpus_isolated(&isolated);
	file_number(PARAMETER_DIR "sample_isolated", &sampled);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		total += cpus[cpu].dips;
		unwatched += online.has[cpu] && (!cpus[cpu].has_dips || (isolated.has[cpu] && !sampled));
	}
	if (unwatched)
		warnx("dips cannot be seen on %d of the CPUs: they are isolated, or lack counters or a known base clock",
		      unwatched);
	if (total > (uint64_t)listed)
		warnx("%" PRIu64 " earlier dips are no longer in the module's log", total - listed);
	else if (!total)
		warnx("no dip has been seen since the module was loaded");
}

static int run_dips(int argc, char **argv)
{
	static const struct option options[] = {
		{ "follow", no_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	bool follow = false, json = false;
	int option;

	while ((option = next_option("dips", argc, argv, "fh", options)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		follow |= option == 'f';
		json |= option == 'J';
	}
	refuse_operands("dips", argc, argv);

	explain_gaps(print_new(json, true));
	/* It ends with its reader, as in "| grep -m1": the next dip and its SIGPIPE may never come. */
	while (follow && poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, POLL_MS) <= 0)
		print_new(json, false);
	return 0;
}

const struct command dips_command = { "dips", "when busy CPUs ran slowly", run_dips };
