// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "file.h"
#include "perf_error.h"
#include "threads.h"

#define TRIES 50

struct threads {
	int count;
	struct dirent **entries;	/* in versionsort()'s order */
};

static int is_thread(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* A process that has ended has no threads. Returns 0 or -EMFILE. */
static int list_threads(pid_t pid, struct threads *threads)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads->count = scandir(path, &threads->entries, is_thread, versionsort);
	if (threads->count >= 0)
		return 0;
	*threads = (struct threads){ 0 };
	return errno == EMFILE ? -errno : 0;
}

static void free_threads(struct threads *threads)
{
	for (int i = 0; i < threads->count; i++)
		free(threads->entries[i]);
	free(threads->entries);
}

/* Returns 0, -EAGAIN if the process has a thread that is not @known, or -EMFILE. */
static int check_no_new_threads(pid_t pid, const struct threads *known)
{
	struct threads now;
	int found = 0, error = list_threads(pid, &now);

	for (int i = 0; i < known->count && found < now.count; i++)
		found += !strcmp(known->entries[i]->d_name, now.entries[found]->d_name);
	free_threads(&now);
	return found < now.count ? -EAGAIN : error;
}

/* NSpid lists our number in each namespace, from that of /proc down to our own (proc(5)). */
static bool proc_has_our_numbers(void)
{
	char *status = file_text("/proc/self/status");
	const char *line = status ? strstr(status, "\nNSpid:\t") : NULL;
	bool ours = status;

	if (line)
		ours = *strpbrk(line + strlen("\nNSpid:\t"), "\t\n") == '\n';
	free(status);
	return ours;
}

static int refuse_process(struct refusal *refusal, int error)
{
	switch (-error) {
	case EACCES:
		return refuse(refusal, error, "the process is another user's, or privileged; run as root");
	case ESRCH:
		return refuse(refusal, error, "the process has ended, or /proc hides it; see \"ps\"");
	case EAGAIN:
		return refuse(refusal, error,
			      "the process starts threads faster than they can be counted; stop it with \"kill -STOP\" until cpuclk has started");
	default:
		return refuse_perf(refusal, error, PARANOIA_KERNEL);
	}
}

int threads_check(pid_t pid, const struct counters *counters, uint64_t set, struct refusal *refusal)
{
	struct event_set events = { 0 };
	int error;

	if (!proc_has_our_numbers())
		return refuse(refusal, -ESRCH,
			      "/proc is missing, or is that of another PID namespace, so the threads cannot be found; mount this namespace's /proc");
	error = event_set_add(&events, counters, set, ALL_PMUS, pid);
	event_set_close(&events);
	/* The first thread may have ended before the others. */
	return error && error != -ESRCH ? refuse_process(refusal, error) : 0;
}

/* A thread that starts meanwhile may or may not have inherited the events, so all must be reopened. */
static int open_once(struct event_set *events, const struct counters *counters, uint64_t set, pid_t pid)
{
	struct threads threads;
	int error = list_threads(pid, &threads);

	event_set_close(events);
	for (int i = 0; i < threads.count && !error; i++) {
		error = event_set_add(events, counters, set, ALL_PMUS, atoi(threads.entries[i]->d_name));
		if (error == -ESRCH)
			error = 0;
	}
	error = error ?: events->count ? check_no_new_threads(pid, &threads) : -ESRCH;
	free_threads(&threads);
	return error;
}

int threads_open(struct event_set *events, const struct counters *counters, uint64_t set, pid_t pid,
		 struct refusal *refusal)
{
	int error = threads_check(pid, counters, set, refusal);

	if (error)
		return error;
	error = -EAGAIN;
	for (int try = 0; try < TRIES && error == -EAGAIN; try++)
		error = open_once(events, counters, set, pid);
	return error ? refuse_process(refusal, error) : 0;
}
