// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define FOLLOW_MS 200

void (*before_dying)(void);

void die(const char *format, ...)
{
	va_list arguments;

	if (before_dying)
		before_dying();
	va_start(arguments, format);
	verrx(EXIT_FAILURE, format, arguments);
}

void flush_output(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return;
	/* The write that failed may lie long back, so errno comes from a new one. */
	errno = EIO;
	putchar('\n');
	fflush(stdout);
	die("cannot write the output: %s; check where it is sent", strerror(errno));
}

bool keep_following(void)
{
	/* reserve_standard_fds() has put a read-only file in the place of a closed one. */
	int flags = fcntl(STDOUT_FILENO, F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		die("cannot write the output: it is closed; check where it is sent");
	return poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, FOLLOW_MS) <= 0;
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		die("out of memory");
	va_end(arguments);
	return text;
}

FILE *memory_open(struct memory_file *file)
{
	file->out = open_memstream(&file->text, &file->size);
	if (!file->out)
		die("out of memory");
	return file->out;
}

char *memory_close(struct memory_file *file)
{
	if (ferror(file->out) || fclose(file->out))
		die("out of memory");
	return file->text;
}

void *resize_array(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count ?: 1, size);
	if (!array)
		die("out of memory");
	return array;
}
