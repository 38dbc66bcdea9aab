// SPDX-License-Identifier: GPL-2.0-only
/* Gives each run of a command the same input, or finds that it cannot. */
#include <poll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run.h"

static int queued_bytes(int fd)
{
	int bytes = 0;

	ioctl(fd, FIONREAD, &bytes);
	return bytes;
}

/* A pipe that is empty for good is the same input every time. */
static bool is_live_pipe(void)
{
	struct pollfd end = { .fd = STDIN_FILENO };
	struct stat input;

	if (fstat(STDIN_FILENO, &input) || !(S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)))
		return false;
	poll(&end, 1, 0);
	return !(end.revents & POLLHUP) || queued_bytes(STDIN_FILENO);
}

bool input_watch(struct input *input)
{
	*input = (struct input){ .start = lseek(STDIN_FILENO, 0, SEEK_CUR), .reads = -1 };
	if (!is_live_pipe())
		return true;
	input->queued = queued_bytes(STDIN_FILENO);
	input->reads = inotify_init1(IN_CLOEXEC);
	return inotify_add_watch(input->reads, "/proc/self/fd/0", IN_ACCESS) >= 0;
}

/* inotify misses recv(), and before Linux 6.5 splice(); a writer can hide a fall of the queue. */
bool input_rewind(struct input *input)
{
	int before = input->queued;

	if (input->start >= 0)
		lseek(STDIN_FILENO, input->start, SEEK_SET);
	if (input->reads < 0)
		return true;
	input->queued = queued_bytes(STDIN_FILENO);
	return !queued_bytes(input->reads) && input->queued >= before;
}
