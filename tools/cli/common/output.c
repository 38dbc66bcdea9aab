// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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
		err(1, "cannot write to '%s'; name another file", text_for_terminal(path));
	return file;
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* With "-o /dev/stdout" the file holds the command's output, which must stay. */
static bool is_replaceable(FILE *file, struct stat *status)
{
	return !fstat(fileno(file), status) && S_ISREG(status->st_mode) &&
	       !is_open_as(status, STDOUT_FILENO) && !is_open_as(status, STDERR_FILENO);
}

/* It is opened anew, as the command may have removed it. */
bool output_empty(FILE *file, const char *path)
{
	struct stat status;

	return !is_replaceable(file, &status) || freopen(path, "we", file);
}

static bool is_written(FILE *file)
{
	return !fflush(file) && !ferror(file);
}

bool output_replace(FILE *file, const char *path, void (*print)(const void *data, FILE *file), const void *data)
{
	char *target = NULL, *draft_path = NULL;
	bool written = true, renamed = false;
	struct stat old;
	int fd = -1;

	if (is_replaceable(file, &old))
		target = realpath(path, NULL);
	if (target && asprintf(&draft_path, "%s.XXXXXX", target) > 0) {
		fd = mkostemp(draft_path, O_CLOEXEC);
		written = fd >= 0 || (errno != ENOSPC && errno != EDQUOT);
	}
	if (fd >= 0) {
		FILE *draft = fdopen(fd, "w");

		if (!draft)
			err(1, "cannot write the report");
		print(data, draft);
		written = is_written(draft);
		/* Where a new file cannot stand in for the old one, it has at least shown that there is room. */
		renamed = written && old.st_nlink == 1 && !fchown(fd, old.st_uid, old.st_gid) &&
			  !fchmod(fd, old.st_mode) && !rename(draft_path, target);
		if (!renamed)
			unlink(draft_path);
		fclose(draft);
	}
	free(draft_path);
	free(target);
	if (renamed || !written || !output_empty(file, path))
		return renamed;
	print(data, file);
	return is_written(file);
}
