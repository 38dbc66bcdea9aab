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
#include "text.h"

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

void refuse_option(const char *command)
{
	errx(EXIT_USAGE, "see 'cpuclk %s --help'", command);
}

/* getopt's message quotes the option as it was typed, so catch that and make it safe to print. */
static int next_option_by(__typeof__(getopt_long) get, const char *command, int argc, char **argv,
			  const char *letters, const struct option *options)
{
	FILE *real_stderr = stderr;
	char message[512] = "", *safe;
	int option;

	stderr = fmemopen(message, sizeof(message) - 1, "w") ?: real_stderr;
	option = get(argc, argv, letters, options, NULL);
	if (stderr != real_stderr)
		fclose(stderr);
	stderr = real_stderr;
	if (option != '?')
		return option;
	if (*message && strchr(message, '\0')[-1] == '\n')
		strchr(message, '\0')[-1] = '\0';
	safe = text_for_terminal(message);
	fprintf(stderr, "%s\n", safe);
	free(safe);
	refuse_option(command);
}

int next_option(const char *command, int argc, char **argv, const char *letters,
		const struct option *options)
{
	return next_option_by(getopt_long, command, argc, argv, letters, options);
}

int next_option_long_only(const char *command, int argc, char **argv, const char *letters,
			  const struct option *options)
{
	return next_option_by(getopt_long_only, command, argc, argv, letters, options);
}

void refuse_operands(const char *command, int argc, char **argv)
{
	if (optind < argc)
		errx(EXIT_USAGE, "%s takes only options, not '%s'; see 'cpuclk %s --help'",
		     command, text_for_terminal(argv[optind]), command);
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s; check where it is sent", strerror(errno));
}

bool keep_following(void)
{
	/* reserve_standard_fds() has put a read-only file in the place of a closed one. */
	if ((fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY)
		die("cannot write the output: it is closed; check where it is sent");
	return poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, FOLLOW_MS) <= 0;
}

void *resize_array(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count ?: 1, size);
	if (!array)
		die("out of memory");
	return array;
}
