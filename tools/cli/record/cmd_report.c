// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk report: what slowed the machine, from a recording. */
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/cli.h"
#include "common/output.h"
#include "common/text.h"
#include "common/when.h"
#include "recording.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

static struct recording recording = { .since_ms = INT64_MIN, .until_ms = INT64_MAX };
static struct operands operands;
static struct output {
	void (*print)(const struct recording *recording, FILE *file);
	const char *path;
	struct memory_file memory;
} outputs[] = { { .print = report_as_html }, { .print = report_as_trace }, { .print = report_as_text } };
static bool as_json;

static void take_since(const char *text)
{
	recording.since_ms = parse_when("--since", text);
}

static void take_until(const char *text)
{
	recording.until_ms = parse_when("--until", text);
}

/* With or without its mount point and the slashes at its ends. The root becomes "". */
static void take_cgroup(const char *text)
{
	char *path;

	text += strspn(text, BLANKS);
	text += strncmp(text, CGROUP_MOUNT, strlen(CGROUP_MOUNT)) ? 0 : strlen(CGROUP_MOUNT);
	path = format_text("/%s", text + strspn(text, "/"));
	for (char *end = strchr(path, '\0'); end > path && strchr("/" BLANKS, end[-1]);)
		*--end = '\0';
	recording.cgroup = path;
}

static const struct command_option options[] = {
	{ 'S', "since", "WHEN", "such as 03:00, yesterday, -2h or '2026-01-31 03:00'", .call = take_since, .suggest = "yesterday today -1h" },
	{ 'U', "until", "WHEN", "the same", .call = take_until, .suggest = "today now" },
	{ 'c', "cpu", "LIST", "only these CPUs, such as 0-3,8", .cpus = &recording.cpus },
	{ 0, "cgroup", "PATH", "only the episodes in which this cgroup, or one below it, ran", .call = take_cgroup },
	{ 0, "json", NULL, "one object, with every episode", .flag = &as_json },
	{ 0, "html", "FILE", "write a page with a heat map, which needs no network", .output = &outputs[0].path },
	{ 0, "trace", "FILE", "write a trace for Perfetto", .output = &outputs[1].path },
	{}
};

/* All is made in memory first. A reader who is slow, such as a pager, would else hold the recorder's log. */
static void make_output(struct output *output, const char *source)
{
	struct stat own, other;

	if (!stat(output->path, &own) && !stat(source, &other) && own.st_dev == other.st_dev && own.st_ino == other.st_ino)
		errx(EXIT_USAGE, "'%s' is the recording itself; name another file", printable(output->path));
	output->print(&recording, memory_open(&output->memory));
	memory_close(&output->memory);
}

static void print_output(const void *data, FILE *file)
{
	const struct output *output = data;

	fwrite(output->memory.text, 1, output->memory.size, file);
}

static int run_report(void)
{
	const char *path = operands.words ? operands.words[0] : STORE_PATH;
	mode_t mode;

	if (operands.count > 1)
		errx(EXIT_USAGE, "report takes one file, not also '%s'; put a time with blanks in quotes", printable(operands.words[1]));
	if (recording.since_ms >= recording.until_ms)
		errx(EXIT_USAGE, "--since %s is not before --until %s; a time of day alone is today's",
		     text_of_when(recording.since_ms), text_of_when(recording.until_ms));
	recording.cpus.all |= !memchr(recording.cpus.has, true, MAX_CPUS);
	mode = store_open_to_read(path);
	/* What is made from the recording is as private as that. */
	umask(umask(0) | (~mode & 0077));
	recording_read(&recording);
	if (!recording.cpus.all && recording.recorded_ms && !memchr(recording.cpus.has, true, recording_cpu_count(&recording)))
		errx(EXIT_USAGE, "--cpu: the recording has only the CPUs up to %d", recording_cpu_count(&recording) - 1);
	outputs[2].print = as_json ? report_as_json : report_as_text;
	outputs[2].path = as_json || (!outputs[0].path && !outputs[1].path) ? "-" : NULL;
	for (struct output *output = outputs; output < outputs + ARRAY_SIZE(outputs); output++)
		if (output->path)
			make_output(output, path);
	store_close();
	for (struct output *output = outputs; output < outputs + ARRAY_SIZE(outputs); output++)
		if (output->path && !output_replace(output_open(output->path), output->path, print_output, output))
			die("cannot write '%s': %s", printable(output->path), strerror(errno));
	return 0;
}

const struct command report_command = {
	.name = "report",
	.summary = "what slowed the machine and whom it hit, from a recording",
	.usage = "cpuclk report [FILE] [OPTION]...\n"
		"Reads a file of 'cpuclk record'. The default is " STORE_PATH ".\n",
	.epilogue = "Examples:\n"
		"  sudo cpuclk report --since 03:00 --until 04:00\n"
		"  sudo cpuclk report --since yesterday --html night.html\n"
		"  cpuclk report cpuclk-20260131-120000.db --json\n",
	.options = options,
	.operands = &operands,
	.main = run_report,
};
