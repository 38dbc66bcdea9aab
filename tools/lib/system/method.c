// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "method.h"

const char *const method_names[METHODS] = { "auto", "module", "perf", "timed" };

int refuse(struct refusal *refusal, int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(refusal->text, sizeof(refusal->text), format, arguments);
	va_end(arguments);
	return error;
}

int method_choose(const method_start_t starts[METHODS], enum method wanted, void *job,
		  struct method_choice *choice)
{
	int first_error = 0;

	*choice = (struct method_choice){ .method = METHOD_AUTO };
	for (enum method method = METHOD_MODULE; method < METHODS; method++) {
		int error;

		if (!starts[method] || (wanted != METHOD_AUTO && wanted != method))
			continue;
		error = starts[method](job, &choice->why_not[method]);
		if (!error) {
			choice->method = method;
			return 0;
		}
		first_error = first_error ?: error;
	}
	return first_error ?: refuse(&choice->why_not[wanted], -EOPNOTSUPP, "it cannot do this job");
}
