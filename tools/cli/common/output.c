// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/system/file.h"
#include "output.h"
#include "text.h"

void reserve_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			file_open("/dev/null");
}

FILE *output_open(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "ae") : fdopen(STDOUT_FILENO, "w");

	if (!file)
		err(1, "cannot write to '%s'; name another file with -o", text_for_terminal(path));
	return file;
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/*
 * With "-o /dev/stdout" the file holds the command's output. Any other is opened anew, as the
 * command may have removed it.
 */
bool output_empty(FILE *file, const char *path)
{
	struct stat status;

	return fstat(fileno(file), &status) || !S_ISREG(status.st_mode) ||
	       is_open_as(&status, STDOUT_FILENO) || is_open_as(&status, STDERR_FILENO) ||
	       freopen(path, "we", file);
}
