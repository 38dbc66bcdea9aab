// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"
#include "machine.h"

void machine_unreadable(const char *path)
{
	struct refusal refusal;

	refuse_unreadable(&refusal, path);
	die("%s", refusal.text);
}

void machine_malformed(const char *path, const char *fault)
{
	struct refusal refusal;

	refuse_malformed(&refusal, path, fault);
	die("%s", refusal.text);
}
