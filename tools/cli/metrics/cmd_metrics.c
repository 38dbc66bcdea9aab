// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk metrics: the totals and the verdict in Prometheus's text format. */
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cgroup_series.h"
#include "common/cli.h"
#include "common/parse.h"
#include "common/signals.h"
#include "held.h"
#include "lib/system/clock.h"
#include "replace.h"
#include "series.h"
#include "server.h"

#define LISTEN_INTERVAL_NS	(15 * NS_PER_S)
/* A server whose writes have stopped for three intervals and this long serves none. */
#define GRACE_NS		(10 * NS_PER_S)

static const char *const row_names[] = { "cpu", "package" };
static struct reading_request request;
static struct reading reading;
static struct cgroup_series cgroup_series = { .most = 500 };
/* Without either, standard output gets all that the caller itself may read. */
static const char *path, *address;
static int by_package, depth;
static struct held verdict = { .option = "--limits: the verdict" }, limits, cgroups;
/* When the latest write had its reading, by CLOCK_MONOTONIC. */
static uint64_t read_ns;
/* Why the latest write lacks an option's series or has failed; else empty. */
static struct refusal fault;

static void choose_cgroups(const char *text)
{
	depth = text ? parse_number("--cgroups", text, 0, INT_MAX) : INT_MAX;
	cgroups.wanted = true;
}

static const struct command_option options[] = {
	{ 'o', "output", "FILE", "replace FILE atomically, with what any user may read", .output = &path },
	{ 0, "listen", "[ADDRESS]:PORT", "serve the same at /metrics; on loopback unless an address is given", .text = &address },
	{ 'i', "interval", "TIME", "go on, and do so again this often, such as 15 or 1m; with --listen the default is 15",
	  .interval_ns = &request.interval_ns },
	{ 0, "by", "WHAT", "cpu, or package: far fewer series, for each package and core type",
	  OPTION_CHOICE(&by_package, row_names, "grouping") },
	{ 0, "method", "METHOD", "auto, module, or perf, which needs no module", OPTION_METHOD(&request.method) },
	{ 0, "limits", NULL, "add the causes of throttling", .flag = &request.with_limits },
	{ 0, "cgroups", "[=DEPTH]", "add each cgroup's CPU time and cycles, down to DEPTH below the root", .call = choose_cgroups },
	{ 0, "max-cgroups", "COUNT", "only the busiest so many, and the sum of the rest; the default is 500",
	  OPTION_NUMBER(&cgroup_series.most, 2, 100000) },
	{ 0, "ignore-restrict", NULL, "write FILE or serve although the module has restrict=1", .flag = &request.ignores_restrict },
	{}
};

static int print_verdict(FILE *out)
{
	return reading.verdict ? fputs(reading.verdict, out) < 0 : -ENODATA;
}

/* Only the module has these. Without it, the limits show in the verdict's reasons. */
static int print_limits(FILE *out)
{
	struct refusal unasked;
	int error = reading_add_limits(&reading, limits.wanted && reading.method == METHOD_MODULE ? &fault : &unasked);

	if (!error)
		series_print_limits(out, &reading, by_package);
	return error;
}

static int print_cgroups(FILE *out)
{
	struct cgroup_list list;
	int error = cgroup_list_read(&list, depth, &fault);

	if (!error)
		cgroup_series_print(out, &cgroup_series, &list, &reading);
	return error;
}

static void print_held(FILE *out, struct held *held, int (*print)(FILE *out))
{
	if (!request.is_shared) {
		print(out);
		return;
	}
	held_refresh(held, read_ns, print);
	fputs(held->text ?: "", out);
}

static void print_metrics(FILE *out)
{
	series_print(out, &reading, by_package);
	if (path)
		reading_print_carry(out, &reading);
	if (!verdict.wanted)
		print_verdict(out);
	else if (reading.verdict)
		print_held(out, &verdict, print_verdict);
	if (reading.count)
		print_held(out, &limits, print_limits);
	if (cgroups.wanted && !reading.is_withheld)
		print_held(out, &cgroups, print_cgroups);
}

/* Returns replace_file()'s error. */
static int write_once(void)
{
	struct memory_file file;
	char *text;
	int error;

	*fault.text = '\0';
	reading_take(&reading, &request);
	read_ns = clock_ns(CLOCK_MONOTONIC);
	if (!request.is_shared) {
		print_metrics(stdout);
		flush_output();
		return 0;
	}
	print_metrics(memory_open(&file));
	text = memory_close(&file);
	error = path ? replace_file(path, &file, &fault) : 0;
	if (address)
		server_publish(text);
	else
		free(text);
	return error;
}

static const char *latest_fault(int error)
{
	return *reading.fault.text && !error ? reading.fault.text : fault.text;
}

/* The old file's privileged series are used again, so that repeated runs cannot refresh them more often. */
static void restore(void)
{
	char *contents = replace_read_own(path);

	held_restore(&verdict, contents ?: "");
	held_restore(&limits, contents ?: "");
	held_restore(&cgroups, contents ?: "");
	reading_restore_carry(contents ?: "");
	free(contents);
}

/* A missing module or a full disk may be put right, so each fault is reported once and outlived. */
static void keep_writing(void)
{
	uint64_t deadline_ns = 0, now_ns;
	char told[sizeof(fault.text)] = "";

	for (int error = 0;; error = write_once()) {
		if (strcmp(told, latest_fault(error)))
			warnx("%s", *latest_fault(error) ? latest_fault(error) : "all is well again");
		strcpy(told, latest_fault(error));
		now_ns = clock_ns(CLOCK_MONOTONIC);
		/* From the last reading, so that with -i 15 the held series are due at each write. */
		if (deadline_ns <= now_ns)
			deadline_ns = now_ns + request.interval_ns - (now_ns - read_ns) % request.interval_ns;
		sleep_until(deadline_ns);
		if (asked_to_end())
			break;
	}
	alarm(0);
}

static int run_metrics(void)
{
	int error;

	if (path && !strcmp(path, "-"))
		path = NULL;
	request.is_shared = path || address;
	request.interval_ns = request.interval_ns ?: address ? LISTEN_INTERVAL_NS : 0;
	request.needs_verdict = by_package || address;
	cgroup_series.is_single = !request.interval_ns;
	verdict.wanted = limits.wanted = request.with_limits;
	sprintf(limits.option, by_package ? "--limits --by package" : "--limits");
	sprintf(cgroups.option, "--cgroups=%d --max-cgroups %d", depth, cgroup_series.most);
	if (request.interval_ns) {
		hold_wake_ups();
		end_gently_on(SIGINT);
		end_gently_on(SIGTERM);
	}
	if (address)
		server_start(address, 3 * request.interval_ns + GRACE_NS);
	if (path)
		restore();
	error = write_once();
	if (error || (*latest_fault(0) && !request.interval_ns))
		errx(error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE, "%s", latest_fault(error));
	if (request.interval_ns)
		keep_writing();
	return 0;
}

const struct command metrics_command = {
	.name = "metrics",
	.summary = "clocks and lost speed for Prometheus",
	.usage = "cpuclk metrics [OPTION]...\n"
		"Prints each CPU's counters for Prometheus. With -i, --listen or --by package, and\n"
		"without the module, it adds the verdict of 'cpuclk why'.\n",
	.epilogue = "The limits, counted cycles of cgroups and ignoring restrict=1 need privilege. In\n"
		"FILE and over HTTP, limits and cgroups are refreshed every 15 s at most.\n\n"
		"Examples:\n"
		"  cpuclk metrics | grep aperf\n"
		"  cpuclk metrics -i 15 -o /var/lib/prometheus/node-exporter/cpuclk.prom\n"
		"  sudo cpuclk metrics --by package --limits --cgroups --listen 0.0.0.0:9741\n",
	.options = options,
	.main = run_metrics,
};
