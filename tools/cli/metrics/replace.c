// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "lib/system/file.h"
#include "replace.h"

/* mkstemp() takes no mode, and the umask can only be read by setting it. */
static mode_t new_file_mode(void)
{
	mode_t mask = umask(0777);

	umask(mask);
	return 0644 & ~mask;
}

/* Returns 0, or an errno value. */
static int write_and_rename(char *temporary, const char *path, const struct memory_file *contents)
{
	int fd = mkstemp(temporary), error = 0;
	FILE *out;

	if (fd < 0)
		return errno;
	out = fchmod(fd, new_file_mode()) ? NULL : fdopen(fd, "w");
	if (out) {
		setbuf(out, NULL);
		fwrite(contents->text, 1, contents->size, out);
		if (fflush(out) || ferror(out))
			error = errno ?: EIO;
		if (fclose(out) || (!error && rename(temporary, path)))
			error = error ?: errno;
	} else {
		error = errno;
		close(fd);
	}
	if (error)
		unlink(temporary);
	return error;
}

int replace_file(const char *path, const struct memory_file *contents, struct refusal *refusal)
{
	char *temporary = NULL;
	struct stat status;
	sigset_t all, before;
	int error;

	/* A rename would put a plain file in the place of /dev/null or /dev/stdout. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		return refuse(refusal, -EINVAL,
			      "--output: '%.200s' is not a plain file; name one, or leave it out",
			      printable(path));
	signal(SIGXFSZ, SIG_IGN);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	/* node_exporter reads only names that end in ".prom", so never this one. */
	error = asprintf(&temporary, "%s.XXXXXX", path) < 0 ? ENOMEM :
		write_and_rename(temporary, path, contents);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (error)
		error = refuse(refusal, -EIO,
			       "cannot write '%.200s': %s; its folder must exist, be writable and have room",
			       printable(path), strerror(error));
	free(temporary);
	return error;
}

/* Trusts only a plain file of our own, since another user may be able to write to the folder. */
char *replace_read_own(const char *path)
{
	int fd = openat(AT_FDCWD, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid())
		return file_text_from(fd);
	close(fd);
	return NULL;
}
