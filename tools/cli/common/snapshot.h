/* SPDX-License-Identifier: GPL-2.0-only */
/* One read of every CPU, however many there are. */
#ifndef CPUCLK_SNAPSHOT_H
#define CPUCLK_SNAPSHOT_H

#include "lib/machine.h"

/* Starts as zeroes, and can be filled again and again. */
struct snapshot {
	struct cpuclk_cpu *samples;
	int count;
	/* Whether the module was loaded anew since the last one. */
	bool reloaded;
};

#define for_each_sample(sample, snapshot) \
	for (const struct cpuclk_cpu *sample = (snapshot)->samples; \
	     sample < (snapshot)->samples + (snapshot)->count; sample++)

/*
 * Returns 0, or an error that @machine->refusal explains. A caller without the privilege for new
 * samples gets the background ones, unless the machine was opened with CPUCLK_MACHINE_NOW.
 */
int snapshot_take(struct snapshot *snapshot, struct cpuclk_machine *machine);

#endif
