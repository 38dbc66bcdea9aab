// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk resets: who reset the counters. */
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/text.h"
#include "lib/module/module_files.h"
#include "lib/module/reset_log.h"

#define POLL_MS 200

static const char usage[] =
	"Usage: cpuclk resets [OPTION]...\n"
	"Lists the latest resets of APERF and MPERF, and who made them. Needs privilege.\n"
	"\n"
	"  -f, --follow  go on, and print each new reset\n"
	"      --json    a line of JSON for each reset\n"
	"  -h, --help    this text\n"
	"\n"
	"Examples:\n"
	"  sudo cpuclk resets -f\n"
	"  sudo cpuclk resets --json | jq .who | sort | uniq -c";

static void print_field(const char *bytes, int width)
{
	char *text = text_for_terminal(bytes);

	printf(" %-*s", width, text);
	free(text);
}

static void print_text(const struct reset *next)
{
	char pid[24] = "-";

	if (next->pid)
		sprintf(pid, "%" PRIu64, next->pid);
	printf("%-6" PRIu64 " %s %-4" PRIu64, next->seq, text_of_time(next->realtime_ns), next->cpu);
	print_field(next->counter, 7);
	print_field(next->kind, 8);
	print_field(pid, 7);
	print_field(next->who, 0);
	putchar('\n');
}

static void print_json(const struct reset *next)
{
	print_json_line(json_pack("{s:I, s:f, s:I, s:I, s:o, s:o, s:o, s:o, s:I}",
				  "seq", (json_int_t)next->seq,
				  "time", epoch_seconds(next->realtime_ns),
				  "time_ns", (json_int_t)next->time_ns,
				  "cpu", (json_int_t)next->cpu,
				  "counter", text_for_json(next->counter),
				  "kind", text_for_json(next->kind),
				  "pid", next->pid ? json_integer(next->pid) : json_null(),
				  "who", text_for_json(next->who),
				  "missed", (json_int_t)next->missed));
}

static void print_new(struct reset_log *log, bool json)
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
		(json ? print_json : print_text)(&next);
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

static int run_resets(int argc, char **argv)
{
	static const struct option options[] = {
		{ "follow", no_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	static struct reset_log log;
	bool follow = false, json = false;
	int option;

	while ((option = next_option("resets", argc, argv, "fh", options)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		follow |= option == 'f';
		json |= option == 'J';
	}
	refuse_operands("resets", argc, argv);

	read_log(&log);
	if (!json)
		printf("%-6s %-28s %-4s %-7s %-8s %-7s %s\n",
		       "Seq", "Time", "CPU", "Counter", "Kind", "PID", "Who");
	print_new(&log, json);
	if (!follow && !log.last_seq)
		warnx("nobody has reset the counters since the module was loaded");
	/* It ends with its reader, as in "| grep -m1": the next reset and its SIGPIPE may never come. */
	while (follow && poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, POLL_MS) <= 0) {
		read_log(&log);
		print_new(&log, json);
	}
	return 0;
}

const struct command resets_command = { "resets", "who reset the counters", run_resets };
