// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/output.h"
#include "common/parse.h"
#include "common/signals.h"
#include "lib/system/clock.h"
#include "watch.h"

void watch_choose_cpus(struct watch *watch, const char *text)
{
	if (is_name(text, "core")) {
		watch->compare = compare_cores;
	} else if (is_name(text, "package")) {
		watch->compare = compare_packages;
	} else {
		parse_cpus("--cpu", text, &watch->request.cpus);
		watch->has_list = !watch->request.cpus.all;
	}
}

void watch_open_output(const struct watch *watch)
{
	/* One write for each interval, so that a reader of the stream gets whole tables. */
	static char buffer[1 << 16];

	/* The C library lets stdout be assigned. File 1 stays as it is, for the command. */
	if (watch->output)
		stdout = output_open(watch->output);
	else if (watch->command)
		stdout = fdopen(STDERR_FILENO, "w") ?: stderr;
	if (!output_empty(stdout, watch->output))
		err(1, "cannot empty the output; name another file with -o");
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
}

static void choose_rows(const struct watch *watch, struct interval *interval)
{
	/* The first online CPU of the latest core or package. */
	const struct cpu *first = NULL;
	int count = watch->summary_only ? 0 : watch->monitor.count;

	memcpy(interval->cpus, watch->monitor.cpus, count * sizeof(*interval->cpus));
	interval->count = watch->compare || watch->has_list ? 0 : count;
	for (int i = interval->count; i < count; i++) {
		const struct cpu *cpu = interval->cpus[i];

		if (watch->compare && (cpu->track.rates.offline || (first && !watch->compare(first, cpu))))
			continue;
		first = cpu;
		if (!watch->has_list || watch->request.cpus.has[cpu->number])
			interval->cpus[interval->count++] = cpu;
	}
}

/*
 * Whether a signal has ended the first interval before a background sample was due. There are
 * then no earlier figures to repeat, so the caller waits for the next samples.
 */
static bool was_cut_short(const struct watch *watch, const struct interval *interval)
{
	uint64_t due_ns = rates_due_ns(&watch->monitor.timebase);

	return !interval->index && interval->elapsed_ns <= due_ns && due_ns <= NS_PER_S &&
	       watch->request.interval_ns > due_ns;
}

static void end_interval(struct watch *watch, struct interval *interval, bool command_ended)
{
	struct monitor *monitor = &watch->monitor;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct average average = {};

	interval->elapsed_ns = now_ns - interval->end_ns;
	if (command_ended)
		monitor_end_at_command(monitor, interval->index ? 0 : interval->end_ns);
	else
		monitor_update(monitor, was_cut_short(watch, interval));
	interval->end_ns = interval->index ? now_ns : clock_ns(CLOCK_MONOTONIC);
	if (monitor->snapshot.reloaded)
		warnx("the module was reloaded, so this interval has no figures");

	for (struct cpu **cpu = monitor->cpus; cpu < monitor->cpus + monitor->count; cpu++)
		average_add(&average, &(*cpu)->track.rates);
	choose_rows(watch, interval);
	interval->summary = average_result(&average);
	interval->index += watch->print(interval);
	flush_output();
}

/* Takes one byte, so that each line ends an interval of its own. True where it ends this one. */
static bool take_input(struct watch *watch, struct pollfd *input)
{
	static char last = '\n';
	pid_t foreground = tcgetpgrp(input->fd);
	bool starts_line = last == '\n';

	/* A background job that read its terminal would be stopped. */
	if (foreground > 0 && foreground != getpgrp()) {
		input->fd = -1;
		return false;
	}
	if (read(input->fd, &last, 1) != 1) {
		watch->reads_input = false;
		input->fd = -1;
		return false;
	}
	if (starts_line && last == 'q')
		ask_to_end(SIGINT);
	return last == '\n';
}

/* As sleep_until(), but standard input can end the interval too. */
static void await_input(struct watch *watch)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	sigset_t unblocked;
	uint64_t left_ns;

	sigprocmask(SIG_BLOCK, NULL, &unblocked);
	sigdelset(&unblocked, SIGUSR1);
	while (!asked_to_end() && (left_ns = monitor_remaining_ns(&watch->monitor))) {
		struct timespec left = { left_ns / NS_PER_S, left_ns % NS_PER_S };
		int ready = ppoll(&input, 1, &left, &unblocked);

		if (ready < 0 || (ready && take_input(watch, &input)))
			break;
	}
}

/* As in turbostat, SIGUSR1 and SIGINT end the interval at once, and SIGINT makes it the last. */
static void watch_intervals(struct watch *watch, struct interval *interval)
{
	end_gently_on(SIGINT);
	do {
		if (watch->reads_input)
			await_input(watch);
		else
			sleep_until(watch->monitor.deadline_ns + watch->monitor.machine->offset_ns);
		end_interval(watch, interval, false);
	} while (!asked_to_end() && (!watch->iterations || interval->index < watch->iterations));
	/* The output is complete, however long the exit takes. */
	alarm(0);
}

static void watch_command(struct watch *watch, struct interval *interval, struct child *child)
{
	child_release(child);
	while (!child_wait(child, monitor_remaining_ns(&watch->monitor)))
		end_interval(watch, interval, false);
	child_finish(child);
	end_interval(watch, interval, true);
}

int watch_run(struct watch *watch)
{
	static const struct cpu *chosen[MAX_CPUS];
	struct interval interval = { .cpus = chosen };
	struct child child = {};

	/* First, so that the command gets none of the limits that the monitor raises. */
	if (watch->command)
		child_fork(&child, watch->command, NULL);
	else
		hold_wake_ups();
	watch->request.starts_anew = watch->command;
	monitor_start(&watch->monitor, &watch->request);
	interval.end_ns = clock_ns(CLOCK_MONOTONIC);
	if (watch->begin)
		watch->begin();
	watch_open_output(watch);
	if (watch->names_method)
		announce_method(&watch->monitor.choice);
	if (watch->command)
		watch_command(watch, &interval, &child);
	else
		watch_intervals(watch, &interval);
	return child.wait_status;
}
