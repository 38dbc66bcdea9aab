// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "cli.h"
#include "snapshot.h"

int snapshot_take(struct snapshot *snapshot, struct cpuclk_machine *machine)
{
	int count;

	/* The pages that no CPU needs are never touched. */
	if (!snapshot->samples)
		snapshot->samples = resize_array(NULL, MAX_CPUS, sizeof(*snapshot->samples));
	count = cpuclk_machine_read(machine, snapshot->samples, MAX_CPUS);
	snapshot->reloaded = count == -ENODEV;
	if (snapshot->reloaded)
		count = cpuclk_machine_read(machine, snapshot->samples, MAX_CPUS);
	if (count == -EACCES && machine->now && !(machine->flags & CPUCLK_MACHINE_NOW)) {
		machine->now = false;
		count = cpuclk_machine_read(machine, snapshot->samples, MAX_CPUS);
	}
	snapshot->count = count < 0 ? 0 : count;
	return count < 0 ? count : 0;
}
