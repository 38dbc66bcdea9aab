// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdio.h>

#include "cli.h"
#include "lib/backend.h"
#include "method_option.h"

void announce_method(const struct method_choice *choice)
{
	const struct backend *backend = backends[choice->method];

	if (backend && backend->caveat)
		warnx("method %s: %s", method_names[choice->method], backend->caveat);
}

void die_without_method(const char *task, const struct method_choice *choice)
{
	char reasons[METHODS * (sizeof(struct refusal) + 16)] = "", *end = reasons;

	for (enum method method = 0; method < METHODS; method++)
		if (*choice->why_not[method].text)
			end += sprintf(end, "\n  by %s: %s", method_names[method],
				       choice->why_not[method].text);
	die("cannot %s%s", task, reasons);
}
