// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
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

char *file_text_at(int fd)
{
	size_t length = 0, size = 0;
	char *text = NULL;
	ssize_t got;

	do {
		if (length == size) {
			char *larger;

			size = 2 * size ?: 16384;
			larger = realloc(text, size + 1);
			if (!larger) {
				free(text);
				return NULL;
			}
			text = larger;
		}
		got = pread(fd, text + length, size - length, length);
		length += got;
	} while (got > 0);
	if (got < 0) {
		free(text);
		return NULL;
	}
	text[length] = '\0';
	return text;
}

char *file_text(const char *path)
{
	int fd = file_open(path);
	char *text = fd < 0 ? NULL : file_text_at(fd);

	if (fd >= 0)
		close(fd);
	return text;
}

bool file_number_at(int fd, uint64_t *number)
{
	char text[32];
	ssize_t length = pread(fd, text, sizeof(text) - 1, 0);

	if (length < 0)
		return false;
	text[length] = '\0';
	errno = EBADMSG;
	return !scan_number(text, number);
}

bool file_number(const char *path, uint64_t *number)
{
	int fd = file_open(path);
	bool found = fd >= 0 && file_number_at(fd, number);

	if (fd >= 0)
		close(fd);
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
