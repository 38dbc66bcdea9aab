// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "machine.h"
#include "system/clock.h"

static int refuse_timing(void *job __attribute__((unused)), struct refusal *refusal)
{
	return refuse(refusal, -EOPNOTSUPP,
		      "timing loads a CPU, and so cannot watch one; 'cpuclk measure' gives the clock that each reaches when busy");
}

int machine_open(struct cpuclk_machine **result, unsigned int flags, enum method wanted,
		 struct method_choice *choice)
{
	static const method_start_t starts[METHODS] = {
		[METHOD_MODULE] = machine_start_module,
		[METHOD_PERF] = machine_start_perf,
		[METHOD_TIMED] = refuse_timing,
	};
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
	error = method_choose(starts, wanted, machine, choice);
	if (error)
		free(machine);
	else
		*result = machine;
	return error;
}

int cpuclk_machine_open(struct cpuclk_machine **machine, unsigned int flags)
{
	struct method_choice choice;

	if (!machine)
		return -EINVAL;
	*machine = NULL;
	if (flags & ~(CPUCLK_MACHINE_NOW | CPUCLK_MACHINE_PERF))
		return -EINVAL;
	if (flags & CPUCLK_MACHINE_PERF)
		return machine_open(machine, flags | MACHINE_NEEDS_COUNTERS, METHOD_AUTO, &choice);
	return machine_open(machine, flags, METHOD_MODULE, &choice);
}

int cpuclk_machine_read(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	return machine && (cpus || !room) ? machine->read(machine, cpus, room) : -EINVAL;
}

void cpuclk_machine_close(struct cpuclk_machine *machine)
{
	if (machine)
		machine->close(machine->reader);
	free(machine);
}
