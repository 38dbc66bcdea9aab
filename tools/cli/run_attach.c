// SPDX-License-Identifier: GPL-2.0-only
/* Counts a process that is already running, until it ends or the user has seen enough. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "machine.h"
#include "run.h"

#define TRIES 50

struct threads {
	int count;
	struct dirent **entries;	/* in versionsort()'s order */
	struct gauge *gauges;
};

static int is_thread(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static struct threads list_threads(pid_t pid)
{
	struct threads threads = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads.count = scandir(path, &threads.entries, is_thread, versionsort);
	if (threads.count < 0 && errno == EMFILE)
		counters_fail("the process", -errno);
	if (threads.count < 0)
		threads.count = 0;
	return threads;
}

static void drop_threads(struct threads *threads)
{
	for (int i = 0; i < threads->count; i++) {
		if (threads->gauges)
			gauge_close(&threads->gauges[i]);
		free(threads->entries[i]);
	}
	free(threads->entries);
	free(threads->gauges);
}

static bool has_new_threads(pid_t pid, const struct threads *known)
{
	struct threads now = list_threads(pid);
	int found = 0;

	for (int i = 0; i < known->count && found < now.count; i++)
		found += !strcmp(known->entries[i]->d_name, now.entries[found]->d_name);
	drop_threads(&now);
	return found < now.count;
}

static void open_threads(pid_t pid, struct threads *threads, const struct counters *counters,
			 uint64_t set)
{
	int opened = 0;

	threads->gauges = calloc(threads->count + 1, sizeof(*threads->gauges));
	if (!threads->gauges)
		counters_fail("the process", -ENOMEM);
	for (int i = 0; i < threads->count; i++) {
		int error = gauge_open(&threads->gauges[i], counters, set,
				       atoi(threads->entries[i]->d_name), false);

		if (error == -EACCES)
			errx(1, "cannot count process %d: it is another user's, or privileged; run as root", pid);
		if (error && error != -ESRCH)
			counters_fail("the process", error);
		opened += !error;
	}
	if (!opened)
		errx(1, "process %d has ended, or /proc hides it; see \"ps\"", pid);
}

/* A thread born meanwhile may or may not have inherited the events: only a new start is sure. */
static struct threads attach(pid_t pid, const struct counters *counters, uint64_t set)
{
	for (int try = 0; try < TRIES; try++) {
		struct threads threads = list_threads(pid);

		open_threads(pid, &threads, counters, set);
		if (!has_new_threads(pid, &threads))
			return threads;
		drop_threads(&threads);
	}
	errx(1, "process %d starts threads faster than they can be counted; stop it with \"kill -STOP\" until cpuclk has started",
	     pid);
}

void run_attached(pid_t pid, const struct counters *counters, uint64_t set, struct outcome *outcome)
{
	struct pollfd ends[] = { { .events = POLLIN }, { .events = POLLIN } };
	struct threads threads;
	struct rlimit files;
	uint64_t start_ns;
	sigset_t stop;

	ends[0].fd = syscall(SYS_pidfd_open, pid, 0);
	if (ends[0].fd < 0)
		errx(1, "no process %d (%s); give the PID that \"ps\" shows, and not a thread's", pid,
		     strerror(errno));
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	ends[1].fd = signalfd(-1, &stop, SFD_CLOEXEC);
	if (ends[1].fd < 0)
		counters_fail("the process", -errno);
	/* Each event of each thread is a file. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	threads = attach(pid, counters, set);

	start_ns = clock_ns(CLOCK_MONOTONIC);
	for (int i = 0; i < threads.count; i++)
		gauge_start(&threads.gauges[i]);
	while (poll(ends, 2, -1) < 0 && errno == EINTR)
		continue;
	for (int i = 0; i < threads.count; i++)
		gauge_stop(&threads.gauges[i]);
	outcome->elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;

	for (int i = 0; i < threads.count; i++)
		gauge_add(&threads.gauges[i], outcome->tallies);
	drop_threads(&threads);
}
