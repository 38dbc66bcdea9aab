// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "replace.h"

/* Returns 0, or an errno value. */
static int write_and_rename(char *temporary, const char *path,
			    void (*print)(FILE *out, void *context), void *context)
{
	static char buffer[1 << 16];
	int fd = mkstemp(temporary), error = 0;
	FILE *out;

	if (fd < 0)
		return errno;
	out = fchmod(fd, 0644) ? NULL : fdopen(fd, "w");
	if (out) {
		setvbuf(out, buffer, _IOFBF, sizeof(buffer));
		print(out, context);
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

int replace_file(const char *path, void (*print)(FILE *out, void *context), void *context,
		 struct refusal *refusal)
{
	char *temporary = NULL, *name = text_for_terminal(path);
	struct stat status;
	sigset_t all, before;
	int error;

	/* A rename would put a plain file in the place of /dev/null or /dev/stdout. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode)) {
		error = refuse(refusal, -EINVAL,
			       "--output: '%.200s' is not a plain file; name one, or leave it out", name);
		free(name);
		return error;
	}
	signal(SIGXFSZ, SIG_IGN);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	/* node_exporter reads only names that end in ".prom", so never this one. */
	error = asprintf(&temporary, "%s.XXXXXX", path) < 0 ? ENOMEM :
		write_and_rename(temporary, path, print, context);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (error)
		error = refuse(refusal, -EIO,
			       "cannot write '%.200s': %s; its folder must exist, be writable and have room",
			       name, strerror(error));
	free(temporary);
	free(name);
	return error;
}
