// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "backend.h"
#include "error.h"
#include "machine.h"

int machine_open(struct cpuclk_machine **result, unsigned int flags, enum method wanted,
		 struct method_choice *choice)
{
	struct cpuclk_machine *machine = calloc(1, sizeof(*machine));
	int error;

	*result = NULL;
	if (!machine) {
		*choice = (struct method_choice){};
		return refuse(&choice->why_not[wanted], -ENOMEM, "out of memory");
	}
	machine->flags = flags;
	machine->now = flags & CPUCLK_MACHINE_NOW;
	machine->offset_ns = clock_namespace_offset_ns();
	error = backend_choose(JOB_WATCH_CPUS, wanted, machine, choice);
	if (error)
		free(machine);
	else
		*result = machine;
	return error;
}

int cpuclk_machine_open(struct cpuclk_machine **machine, unsigned int flags)
{
	struct method_choice choice;
	int error;

	if (!machine)
		return -EINVAL;
	*machine = NULL;
	if (flags & ~(CPUCLK_MACHINE_NOW | CPUCLK_MACHINE_PERF))
		return -EINVAL;
	if (flags & CPUCLK_MACHINE_PERF)
		error = machine_open(machine, flags | MACHINE_NEEDS_COUNTERS, METHOD_AUTO, &choice);
	else
		error = machine_open(machine, flags, METHOD_MODULE, &choice);
	return error_remember(error, error ? choice.why_not[method_to_blame(&choice)].text : NULL);
}

int cpuclk_machine_read(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	int count;

	if (!machine || (room && !cpus))
		return -EINVAL;
	count = machine->read(machine, cpus, room);
	return count < 0 ? error_remember(count, machine->refusal.text) : count;
}

void cpuclk_machine_close(struct cpuclk_machine *machine)
{
	if (machine)
		machine->close(machine->reader);
	free(machine);
}
