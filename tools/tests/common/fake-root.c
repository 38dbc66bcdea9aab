// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked into the sanitized command only. Where FAKE_ROOT names a folder, the kernel's files
 * come from there. For a file F, F.denied makes it privileged, and F.1, F.2 and so on are its
 * contents at each open; the last of them stays.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__typeof__(open) __real_open, __wrap_open;

static int open_fake(const char *root, const char *path, int flags)
{
	static int turn;
	char fake[PATH_MAX];

	snprintf(fake, sizeof(fake), "%s%s.denied", root, path);
	if (!access(fake, F_OK)) {
		errno = EACCES;
		return -1;
	}
	snprintf(fake, sizeof(fake), "%s%s.%d", root, path, turn + 1);
	turn += !access(fake, F_OK);
	snprintf(fake, sizeof(fake), "%s%s.%d", root, path, turn);
	if (access(fake, F_OK))
		snprintf(fake, sizeof(fake), "%s%s", root, path);
	return __real_open(fake, flags);
}

int __wrap_open(const char *path, int flags, ...)
{
	const char *root = getenv("FAKE_ROOT");
	va_list arguments;
	mode_t mode;

	if (root && !(flags & O_CREAT))
		return open_fake(root, path, flags);
	va_start(arguments, flags);
	mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return __real_open(path, flags, mode);
}
