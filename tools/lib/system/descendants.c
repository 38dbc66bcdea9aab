// SPDX-License-Identifier: MIT
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "descendants.h"
#include "file.h"
#include "scan.h"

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
	pid_t queue[MAX_PROCESSES] = { pid };
	unsigned int traits = 0;

	for (int at = 0, count = 1; at < count; at++) {
		char *list = children_of(queue[at]), *next = list;

		while (list && count < MAX_PROCESSES && (queue[count] = strtol(next, &next, 10)))
			if (at || !is_listed(left_out, queue[count]))
				traits |= traits_of(queue[count++]);
		free(list);
	}
	return traits;
}
