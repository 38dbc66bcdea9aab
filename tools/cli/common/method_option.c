// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>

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
	enum method method = method_to_blame(choice);
	const struct refusal *refusal = &choice->why_not[method];

	if (refusal->no_counters && *choice->why_not[METHOD_MODULE].text && *choice->why_not[METHOD_PERF].text)
		die("cannot %s: %s", task, refusal->text);
	die("cannot %s by %s: %s", task, method_names[method], refusal->text);
}
