// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

char *method_refusals(const struct method_choice *choice, enum method end, char text[REFUSALS_SIZE])
{
	*text = '\0';
	for (enum method method = 0; method < end; method++)
		if (!strstr(text, choice->why_not[method].text))
			sprintf(text + strlen(text), "%s%s", *text ? ". Also, " : "", choice->why_not[method].text);
	return text;
}
