// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file.h"
#include "perf_call.h"

static __thread enum { UNCHECKED, SAFE, FATAL } verdict;

/* The file comes first, since a filter may forbid prctl() too. */
bool has_seccomp_filter(void)
{
	char *status = file_text("/proc/thread-self/status");
	bool filtered = status ? strstr(status, "\nSeccomp:\t2") != NULL : prctl(PR_GET_SECCOMP) > 0;

	free(status);
	return filtered;
}

/*
 * A filter cannot be read, so a copy of this process tries the call. The copy has no exit signal,
 * which hides it from the program's SIGCHLD handler and wait(), and it dumps no core.
 */
static bool child_survives_call(void)
{
	pid_t child = syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
	int status = -1;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		signal(SIGSYS, SIG_DFL);
		syscall(SYS_perf_event_open, NULL, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
		_exit(0);
	}
	while (child > 0 && waitpid(child, &status, __WALL) < 0 && errno == EINTR)
		continue;
	return !status;
}

void perf_recheck_seccomp(void)
{
	verdict = UNCHECKED;
}

bool perf_is_fatal(void)
{
	return verdict == FATAL;
}

int perf_open(struct perf_event_attr *attr, pid_t task, int cpu, int leader)
{
	int fd;

	if (verdict == UNCHECKED)
		verdict = !has_seccomp_filter() || child_survives_call() ? SAFE : FATAL;
	if (verdict == FATAL)
		return -EACCES;
	fd = syscall(SYS_perf_event_open, attr, task, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	return fd >= 0 ? fd : errno == EPERM ? -EACCES : -errno;
}

struct perf_event_mmap_page *perf_map(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

void perf_unmap(struct perf_event_mmap_page *page)
{
	if (page)
		munmap(page, getpagesize());
}
