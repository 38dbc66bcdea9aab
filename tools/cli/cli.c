// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "text.h"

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

void *resize_array(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count ?: 1, size);
	if (!array)
		die("out of memory");
	return array;
}
