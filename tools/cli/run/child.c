// SPDX-License-Identifier: GPL-2.0-only
/* Runs a command under the counters. */
#include <err.h>

#include "run.h"

void run_child(char **command, struct plan *plan, int pass, const int *files, struct outcome *outcome)
{
	struct refusal refusal;
	struct meter meter;
	struct child child;

	if (meter_init(&meter, plan, pass, &refusal))
		errx(1, "cannot count the command: %s", refusal.text);
	child_fork(&child, command, files);
	if (meter_attach(&meter, child.pid, &refusal))
		errx(1, "cannot count the command: %s", refusal.text);

	meter_start(&meter);
	child_release(&child);
	child_wait(&child, FOREVER_NS);
	if (meter_stop(&meter, child.cpu_ns, &outcome->measurement, &refusal))
		errx(1, "%s", refusal.text);
	child_finish(&child);
	outcome->wait_status = child.wait_status;
	outcome->interrupted |= child.interrupted;
}
