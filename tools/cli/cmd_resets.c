// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk resets: who reset the counters. */
#include <err.h>
#include <inttypes.h>
#include <string.h>

#include "common/cli.h"
#include "common/table_writer.h"
#include "common/text.h"
#include "lib/module/module_files.h"
#include "lib/module/reset_log.h"

static enum format format;
static bool follow;

static const struct command_option options[] = {
	{ 'f', "follow", NULL, "go on, and print each new reset", .flag = &follow },
	{ 0, "json", NULL, "a line of JSON for each reset", OPTION_MODE(&format, FORMAT_JSON) },
	{}
};

static void reset_columns(struct table_writer *table, const void *row)
{
	const struct reset *reset = row;

	COLUMN(table, cell_integer(reset->seq), "Seq", "seq", .width = -6);
	COLUMN(table, cell_text(text_of_time(reset->realtime_ns)), "Time", .width = -28);
	COLUMN(table, cell_number(epoch_seconds(reset->realtime_ns)), NULL, "time", .decimals = 3);
	COLUMN(table, cell_integer(reset->time_ns), NULL, "time_ns");
	COLUMN(table, cell_integer(reset->cpu), "CPU", "cpu", .width = -4);
	COLUMN(table, cell_text(reset->counter), "Counter", "counter", .width = -7);
	COLUMN(table, cell_text(reset->kind), "Kind", "kind", .width = -8);
	COLUMN(table, cell_nonzero(reset->pid), "PID", "pid", .width = -7);
	COLUMN(table, cell_text(reset->who), "Who", "who");
	COLUMN(table, cell_integer(reset->missed), NULL, "missed");
}

static void print_new(struct reset_log *log, struct table_writer *table)
{
	static bool advised;
	struct reset next;
	bool unnamed = false;
	int found;

	while ((found = reset_log_next(log, &next)) > 0) {
		if (next.missed) {
			flush_output();
			warnx("%" PRIu64 " earlier resets are no longer in the module's log",
			      next.missed);
		}
		table_print_row(table, &next);
		unnamed |= !next.pid && !strcmp(next.who, "unknown");
	}
	flush_output();
	if (found < 0)
		die("%s", log->refusal.text);
	if (unnamed && !advised)
		warnx("'unknown' is kernel code, firmware or a hypervisor; to name kernel code, write 1 to "
		      PARAMETER_DIR "trace_writes");
	advised |= unnamed;
}

static void read_log(struct reset_log *log)
{
	if (reset_log_read(log))
		die("%s", log->refusal.text);
	if (log->reloaded)
		warnx("the module was reloaded; resets from just before that may be missing");
}

static int run_resets(void)
{
	static struct reset_log log;
	struct table_writer table;

	read_log(&log);
	table_init(&table, format, reset_columns);
	table_print_header(&table);
	print_new(&log, &table);
	if (!follow && !log.last_seq)
		warnx("nobody has reset the counters since the module was loaded");
	while (follow && keep_following()) {
		read_log(&log);
		print_new(&log, &table);
	}
	return 0;
}

const struct command resets_command = {
	.name = "resets",
	.summary = "who reset the counters",
	.usage = "cpuclk resets [OPTION]...\n"
		"Lists the latest resets of APERF and MPERF, and who made them. Needs privilege.\n",
	.epilogue = "Examples:\n"
		"  sudo cpuclk resets -f\n"
		"  sudo cpuclk resets --json | jq .who | sort | uniq -c\n",
	.options = options,
	.main = run_resets,
};
