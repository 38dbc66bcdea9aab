// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk dips: when busy CPUs ran slowly. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/table_writer.h"
#include "common/text.h"
#include "common/when.h"
#include "lib/module/history.h"
#include "lib/module/module_files.h"
#include "lib/module/wall_clock.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "lib/system/topology.h"

static enum format format;
static bool follow;
static struct cpu_list chosen;
static int64_t since_ms = INT64_MIN;

static void take_since(const char *text)
{
	since_ms = parse_when("--since", text);
}

static const struct command_option options[] = {
	{ 'f', "follow", NULL, "go on, and print each dip as it begins and as it ends",
	  .flag = &follow },
	{ 'S', "since", "WHEN", "only those that lasted until then, such as 03:00 or -2h", .call = take_since, .suggest = "today -1h" },
	{ 'c', "cpu", "LIST", "only these CPUs, such as 0-3,8", .cpus = &chosen },
	{ 0, "json", NULL, "a line of JSON for each dip", OPTION_MODE(&format, FORMAT_JSON) },
	{}
};

struct dip_row {
	struct dip dip;
	uint64_t realtime_ns;
	bool ongoing;
};

static struct cell limits_cell(const struct dip *dip, bool as_json)
{
	json_t *names = as_json ? json_array() : NULL;
	static char text[80];
	char *end = text;

	strcpy(text, "none");
	for (int i = 0; i <= LIMIT_CAPPED; i++) {
		if (dip->limits & 1 << i) {
			end += sprintf(end, "%s%s", end == text ? "" : ",", limit_names[i]);
			json_array_append_new(names, json_string(limit_names[i]));
		}
	}
	return as_json ? cell_json(names) : cell_text(text);
}

static struct cell seconds_cell(const struct dip_row *row)
{
	static char text[32];

	sprintf(text, "%.1f%c", row->dip.duration_ns / 1e9, row->ongoing ? '+' : ' ');
	return cell_text(text);
}

static void dip_columns(struct table_writer *table, const void *data)
{
	const struct dip_row *row = data;

	COLUMN(table, cell_integer(row->dip.seq), "Seq", "seq", .width = -6);
	COLUMN(table, cell_text(text_of_time(row->realtime_ns)), "Start", .width = -28);
	COLUMN(table, cell_integer(row->dip.cpu), "CPU", "cpu", .width = -4);
	COLUMN(table, seconds_cell(row), "Seconds ", .width = 10);
	COLUMN(table, cell_number(row->dip.min_khz / 1e3), "Min_MHz", .width = 7);
	COLUMN(table, cell_number(row->dip.mean_khz / 1e3), "Mean_MHz", .width = 8);
	COLUMN(table, cell_number(epoch_seconds(row->realtime_ns)), NULL, "time", .decimals = 3);
	COLUMN(table, cell_integer(row->dip.duration_ns / NS_PER_MS), NULL, "duration", .decimals = 3);
	COLUMN(table, cell_integer(row->dip.start_ns), NULL, "start_ns");
	COLUMN(table, cell_integer(row->dip.duration_ns), NULL, "duration_ns");
	COLUMN(table, cell_integer(row->dip.min_khz), NULL, "min_khz");
	COLUMN(table, cell_integer(row->dip.mean_khz), NULL, "mean_khz");
	COLUMN(table, row->dip.has_limits ? limits_cell(&row->dip, format == FORMAT_JSON) : UNKNOWN,
	       "Limits", "limits");
	COLUMN(table, cell_json(json_boolean(row->ongoing)), NULL, "ongoing");
}

/* An ongoing dip grows with each sample. One that has not grown for this long has ended. */
static uint64_t end_timeout_ns(void)
{
	uint64_t interval_ms = 0;

	file_number(PARAMETER_DIR "interval_ms", &interval_ms);
	return (interval_ms * 3 / 2 + 50) * NS_PER_MS;
}

/* Returns how many dips the module's log holds. */
static int print_new(struct table_writer *table, bool first)
{
	/* A CPU's dips come one after another, so its latest tells which have been printed. */
	static struct dip_row printed[MAX_CPUS];
	static uint64_t load_id;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) - clock_namespace_offset_ns();
	uint64_t timeout_ns = end_timeout_ns();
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
	if (first)
		table_print_header(table);
	for (const struct dip *dip = dips; dip && dip < dips + count; dip++) {
		struct dip_row *last = &printed[dip->cpu];
		bool ongoing = dip->start_ns + dip->duration_ns + timeout_ns > now_ns;

		/* A later dip of the same CPU has ended this one, however lately. */
		for (const struct dip *next = dip + 1; ongoing && next < dips + count; next++)
			ongoing = next->cpu != dip->cpu;
		if (dip->seq > last->dip.seq ||
		    (dip->seq == last->dip.seq && !ongoing &&
		     (last->ongoing || dip->duration_ns != last->dip.duration_ns))) {
			*last = (struct dip_row){ *dip, wall_clock_at(&wall_clock, dip->start_ns), ongoing };
			if ((chosen.all || chosen.has[dip->cpu]) && (int64_t)((last->realtime_ns + dip->duration_ns) / NS_PER_MS) >= since_ms)
				table_print_row(table, last);
		}
	}
	free(dips);
	flush_output();
	return count;
}

/* Says why the list is empty, or may lack dips. */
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
		warnx("dips cannot be seen on %d of the CPUs: they are isolated, lack counters, or have neither a base clock nor a history yet",
		      unwatched);
	if (total > (uint64_t)listed)
		warnx("%" PRIu64 " earlier dips are no longer in the module's log", total - listed);
	else if (!total)
		warnx("no dip has been seen since the module was loaded");
}

static int run_dips(void)
{
	static struct cpu_list present;
	struct table_writer table;

	for (int cpu = cpus_present(&present) ? 0 : MAX_CPUS; cpu < MAX_CPUS; cpu++)
		if (chosen.has[cpu] && !present.has[cpu])
			errx(EXIT_USAGE, "--cpu: there is no CPU %d; 'lscpu' lists those here", cpu);
	chosen.all |= !memchr(chosen.has, true, sizeof(chosen.has));
	table_init(&table, format, dip_columns);
	explain_gaps(print_new(&table, true));
	while (follow && keep_following())
		print_new(&table, false);
	return 0;
}

const struct command dips_command = {
	.name = "dips",
	.summary = "when busy CPUs ran slowly",
	.usage = "cpuclk dips [OPTION]...\n"
		"Lists the latest times at which a busy CPU ran well below the clock that is expected of it.\n",
	.epilogue = "Examples:\n"
		"  sudo cpuclk dips\n"
		"  cpuclk dips --json | jq 'select(.duration > 1)'\n",
	.options = options,
	.main = run_dips,
};
