// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "scan.h"

int file_open(const char *path)
{
	return open(path, O_RDONLY | O_CLOEXEC);
}

char *file_text_from(int fd)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *text = NULL;
	size_t size;

	if (!file) {
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	if (getdelim(&text, &size, '\0', file) < 0 || ferror(file)) {
		free(text);
		text = feof(file) ? strdup("") : NULL;
	}
	fclose(file);
	return text;
}

char *file_text(const char *path)
{
	return file_text_from(file_open(path));
}

static char *text_at(const char *format, va_list arguments)
{
	char *path, *text = NULL;

	if (vasprintf(&path, format, arguments) >= 0) {
		text = file_text(path);
		free(path);
	}
	return text;
}

char *file_text_at(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = text_at(format, arguments);
	va_end(arguments);
	return text;
}

double file_value_at(const char *format, ...)
{
	va_list arguments;
	uint64_t number;
	char *text;
	bool found;

	va_start(arguments, format);
	text = text_at(format, arguments);
	va_end(arguments);
	found = text && !scan_number(text, &number);
	free(text);
	return found ? (double)number : NAN;
}

bool file_number(const char *path, uint64_t *number)
{
	char *text = file_text(path);
	bool found = text && !scan_number(text, number);

	if (text)
		errno = EBADMSG;
	free(text);
	return found;
}

uint64_t file_inode(const char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC);
	struct stat status = {};

	if (fd >= 0) {
		fstat(fd, &status);
		close(fd);
	}
	return status.st_ino;
}

int file_byte(const char *path, int offset)
{
	int fd = file_open(path);
	unsigned char byte;
	ssize_t got;

	if (fd < 0)
		return -1;
	got = pread(fd, &byte, 1, offset);
	close(fd);
	return got == 1 ? byte : -1;
}

int file_switch(const char *path)
{
	int first = file_byte(path, 0);

	return first < 0 ? -1 : first == '1' || first == 'Y';
}
