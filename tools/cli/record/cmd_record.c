// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk record: keeps a history of the CPUs' speed, and of whose work it hit. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "common/signals.h"
#include "common/text.h"
#include "common/when.h"
#include "finder.h"
#include "history.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "observer.h"

/* With more CPUs the default interval is twice as long, to stay under 0.5% of one. */
#define FEW_CPUS		128
#define COMMAND_INTERVAL_NS	(NS_PER_S / 4)
/* The kernel's accounts say nothing of a shorter watch, and in a longer one the module's log of dips could wrap. */
#define MIN_WATCH_NS		(NS_PER_S / 10)
#define MAX_WATCH_NS		(2 * NS_PER_S)
#define COMMIT_NS		(5 * NS_PER_S)
#define MAX_NAME		200

static struct history_rules rules = { .keep_ms = MS_PER_S * 30 * 24 * 3600 };
static struct operands operands = { .kind = OPERANDS_COMMAND };
static uint64_t interval_ns, max_megabytes = 250;
static const char *path;
static struct child child;
static bool is_losing;

static void take_keep(const char *text)
{
	rules.keep_ms = parse_span("--keep", text);
}

static const struct command_option options[] = {
	{ 'o', "output", "FILE", "go on with this file, or make it; the default is " STORE_PATH, .output = &path },
	{ 'i', "interval", "TIME", "of the finest figures; the default is 1 s, 2 s above 128 CPUs, and 0.25 s for a command", .interval_ns = &interval_ns },
	{ 0, "keep", "TIME", "how much recorded time to keep; the default is 30d", .call = take_keep, .suggest = "1d 7d 30d 90d" },
	{ 0, "max-size", "MEGABYTES", "the default is 250", OPTION_NUMBER(&max_megabytes, 1, 1000000) },
	{}
};

static char *command_line(void)
{
	static char line[MAX_NAME], text[4 * MAX_NAME];

	for (int i = 0; i < operands.count; i++)
		snprintf(strchr(line, '\0'), sizeof(line) - strlen(line), "%s%s", i ? " " : "", operands.words[i]);
	return strcpy(text, text_if_printable(line));
}

static const char *make_new_file(void)
{
	time_t now = time(NULL);
	static char name[64];
	size_t length = strftime(name, sizeof(name), "cpuclk-%Y%m%d-%H%M%S", localtime(&now));

	for (int try = 1;; try++) {
		int fd;

		sprintf(name + length, try > 1 ? "-%d.db" : ".db", try);
		fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd >= 0 && !close(fd))
			return name;
		if (errno != EEXIST)
			die("cannot make a file in the current folder: %s; name one with -o", strerror(errno));
	}
}

static void open_store(void)
{
	static struct processor processor;
	char *boot_id = file_text("/proc/sys/kernel/random/boot_id");

	if (path && !strcmp(path, "-"))
		errx(EXIT_USAGE, "--output: a recording cannot go to standard output; name a file");
	if (!path && !operands.words && mkdir(STORE_FOLDER, 0755) && errno != EEXIST)
		die("cannot make " STORE_FOLDER ": %s; use sudo, or name a file with -o", strerror(errno));
	path = path ?: operands.words ? make_new_file() : STORE_PATH;
	store_open_to_write(path);
	processor_read(&processor);
	rules.processor = processor.name;
	rules.boot_id = boot_id ? strsep(&boot_id, "\n") : NULL;
	history_open(&rules);
}

/* What is lost becomes a gap, and the recorder goes on: a disk that is full may not stay so. */
static void commit(bool is_last)
{
	const char *fault;

	history_write(is_last);
	finder_withdraw();
	if (!rules.command)
		prune(&rules);
	finder_write();
	fault = store_commit(rules.command ? INT64_MAX : rules.max_bytes);
	if (!fault != !is_losing)
		warnx(fault ? "cannot write '%s': %s; nothing is kept until that is over" : "'%s' can be written again", printable(path), fault);
	is_losing = fault;
	if (fault && !is_last)
		observer_begin("write_error");
}

/* False once it is time to end. */
static bool wait_until(uint64_t deadline_ns)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (child.pid)
		return !child_wait(&child, deadline_ns - MIN(now_ns, deadline_ns));
	sleep_until(deadline_ns);
	return !asked_to_end();
}

static void record(uint64_t watch_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), commit_ns = 0;
	bool goes_on = true;

	while (goes_on) {
		uint64_t now_ns;

		for (int look = 1, looks = observer_looks(); goes_on && look <= looks; look++) {
			goes_on = wait_until(start_ns + watch_ns * look / looks);
			if (goes_on && look < looks)
				observer_look();
		}
		observer_end_watch(!goes_on);
		now_ns = clock_ns(CLOCK_MONOTONIC);
		if (!goes_on || now_ns + watch_ns > commit_ns) {
			commit(!goes_on);
			commit_ns = now_ns + COMMIT_NS + watch_ns / 2;
		}
		/* The watches keep their pace, but do not catch up after a delay. */
		now_ns = clock_ns(CLOCK_MONOTONIC);
		start_ns = now_ns - start_ns > watch_ns + watch_ns / 5 ? now_ns : start_ns + watch_ns;
	}
}

static int run_record(void)
{
	bool is_new_file = !path;
	uint64_t watch_ns;
	int exec_status;

	if (interval_ns && interval_ns < MIN_WATCH_NS)
		warnx("the kernel's accounts are too coarse for that interval, so it is 0.1 s");
	interval_ns = MAX(interval_ns ?: operands.words ? COMMAND_INTERVAL_NS : NS_PER_S << (sysconf(_SC_NPROCESSORS_ONLN) > FEW_CPUS), MIN_WATCH_NS);
	watch_ns = interval_ns / howmany(interval_ns, MAX_WATCH_NS);
	rules.interval_ms = interval_ns / NS_PER_MS;
	rules.max_bytes = max_megabytes * 1000000;
	if (operands.words) {
		/* The command's orphans come to cpuclk, and so stay in sight. */
		prctl(PR_SET_CHILD_SUBREAPER, 1);
		child_fork(&child, operands.words, NULL);
		child.reaps_orphans = true;
		rules.command = command_line();
	} else {
		hold_wake_ups();
		end_gently_on(SIGINT);
		end_gently_on(SIGTERM);
	}
	signal(SIGXFSZ, SIG_IGN);
	open_store();
	observer_open(watch_ns, rules.command);
	observer_begin("start");
	if (child.pid)
		child_release(&child);
	record(watch_ns);
	store_close();
	if (!child.pid)
		return is_losing;
	exec_status = child_exec_status(&child);
	if (exec_status && is_new_file)
		unlink(path);
	if (exec_status)
		return exec_status;
	warnx("recorded in %s; give that name to 'cpuclk report'", printable(path));
	return child_exit_like(child.wait_status) ?: is_losing;
}

const struct command record_command = {
	.name = "record",
	.summary = "keep a history of the CPUs' speed, and of whose work it hit",
	.usage = "cpuclk record [OPTION]... [-- COMMAND]\n"
		"Records until it is stopped. A command is recorded until it ends, into a new file\n"
		"in the current folder.\n",
	.epilogue = "Examples:\n"
		"  sudo systemctl enable --now cpuclk-recorder\n"
		"  cpuclk record -- make\n"
		"  cpuclk record -o night.db --keep 2d\n",
	.options = options,
	.operands = &operands,
	.main = run_record,
};
