// SPDX-License-Identifier: MIT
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
	refusal->no_counters = refusal->goes_first = false;
	return error;
}

static int usefulness(const struct refusal *refusal)
{
	return !*refusal->text ? 0 : refusal->no_counters ? 1 : refusal->goes_first ? 3 : 2;
}

enum method method_to_blame(const struct method_choice *choice)
{
	enum method best = METHOD_AUTO;

	for (enum method method = best; method < METHODS; method++)
		if (usefulness(&choice->why_not[method]) > usefulness(&choice->why_not[best]))
			best = method;
	return best;
}
