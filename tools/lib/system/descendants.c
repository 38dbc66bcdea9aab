// SPDX-License-Identifier: MIT
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "descendants.h"
#include "file.h"

/* One look covers no more processes, which take some 30 ms. */
#define MAX_PROCESSES 512

char *children_of(pid_t pid)
{
	char pattern[48], *list = NULL;
	glob_t files = { 0 };

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", pid);
	glob(pattern, GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *some = file_text(files.gl_pathv[i]), *before = list;

		if (asprintf(&list, "%s%s", before ?: "", some ?: "") < 0)
			list = NULL;
		free(before);
		free(some);
	}
	globfree(&files);
	return list;
}

bool is_listed(const char *list, long pid)
{
	for (char *next; list && *list; list = next + strspn(next, BLANKS))
		if (strtol(list, &next, 10) == pid || next == list)
			return next != list;
	return false;
}

int family_of(pid_t pid, const char *left_out, pid_t *family, int room)
{
	int count = 1;

	family[0] = pid;
	for (int at = 0; at < count && count < room; at++) {
		char *list = children_of(family[at]), *next = list;

		while (list && count < room && (family[count] = strtol(next, &next, 10)))
			count += at || !is_listed(left_out, family[count]);
		free(list);
	}
	return count;
}

void threads_of(pid_t pid, glob_t *folders)
{
	char pattern[32];

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", pid);
	*folders = (glob_t){};
	glob(pattern, GLOB_NOSORT, NULL, folders);
}

static uint64_t time_since_tick(uint64_t tick)
{
	uint64_t now_ns = clock_ns(CLOCK_BOOTTIME), then_ns = tick * (NS_PER_S / sysconf(_SC_CLK_TCK));

	return now_ns > then_ns ? now_ns - then_ns : 0;
}

bool task_stat_at(struct task_stat *stat, const char *format, ...)
{
	char folder[64], *text, *name, *field;
	va_list arguments;
	int number = 2;

	va_start(arguments, format);
	vsnprintf(folder, sizeof(folder), format, arguments);
	va_end(arguments);
	*stat = (struct task_stat){};
	text = file_text_at("%s/stat", folder);
	name = strchr(text ?: "", '(');
	field = name ? strrchr(name, ')') : NULL;
	if (field)
		snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(field - name - 1), name + 1);
	while (field && (field = strchr(field + 1, ' '))) {
		uint64_t value = strtoull(field, NULL, 10);

		number++;
		stat->state = number == 3 ? field[1] : stat->state;
		stat->parent += number == 4 ? value : 0;
		stat->child_faults += number == 11 ? value : 0;
		stat->ticks += number >= 14 && number <= 17 ? value : 0;
		stat->age_ns += number == 22 ? time_since_tick(value + 1) : 0;
		stat->cpu += number == 39 ? value : 0;
		stat->policy += number == 41 ? value : 0;
	}
	free(text);
	if (number >= 39 && stat->cpu < MAX_CPUS)
		return true;
	*stat = (struct task_stat){};
	return false;
}

/* Only root can change its IDs without a set-user-ID program. */
unsigned int traits_of(pid_t pid)
{
	unsigned int uid, euid, gid, egid, traits = 0;
	char *status = file_text_at("/proc/%d/status", pid), *line;

	line = strstr(status ?: "", "\nUid:");
	if (line && sscanf(line, " Uid: %u %u %*u %*u Gid: %u %u", &uid, &euid, &gid, &egid) == 4 &&
	    (uid != euid || gid != egid || (getuid() && uid != getuid())))
		traits |= TRAIT_PRIVILEGED;
	line = strstr(status ?: "", "\nSigIgn:");
	if (line && strtoull(line + strlen("\nSigIgn:"), NULL, 16) >> (SIGCHLD - 1) & 1)
		traits |= TRAIT_IGNORES_SIGCHLD;
	free(status);
	return traits;
}

unsigned int traits_below(pid_t pid, const char *left_out)
{
	pid_t family[MAX_PROCESSES];
	unsigned int traits = 0;

	for (int at = family_of(pid, left_out, family, MAX_PROCESSES); --at;)
		traits |= traits_of(family[at]);
	return traits;
}

void family_cpus(pid_t pid, const char *left_out, struct cpu_list *cpus)
{
	pid_t family[MAX_PROCESSES];
	struct task_stat stat;
	glob_t threads;

	for (int at = family_of(pid, left_out, family, MAX_PROCESSES); at-- && family[at] != getpid();) {
		threads_of(family[at], &threads);
		for (size_t i = 0; i < threads.gl_pathc; i++)
			if (task_stat_at(&stat, "%s", threads.gl_pathv[i]) && stat.state == 'R' &&
			    (stat.policy == SCHED_OTHER || stat.policy == SCHED_BATCH || stat.policy == SCHED_IDLE))
				cpus->has[stat.cpu] = true;
		globfree(&threads);
	}
}
