/* SPDX-License-Identifier: MIT */
/* Copies every CPU's latest sample out of /proc/cpuclk/map, with no system call. */
#ifndef CPUCLK_MAP_READER_H
#define CPUCLK_MAP_READER_H

#include <stddef.h>

#include "machine.h"

/* Starts as zeroes, which is closed. */
struct map {
	const struct cpuclk_map_header *header;
	size_t size;
};

/* Returns 0, or a negative errno value: -EPROTO for a layout that is unknown. */
int map_open(struct map *map, bool public);
void map_close(struct map *map);

/*
 * As cpuclk_machine_read(). Also sets the rates and the interval of @machine. An isolated CPU has
 * counts only if its sample is from @fresh_ns or later.
 */
int map_read(const struct map *map, struct cpuclk_machine *machine, struct cpuclk_cpu *cpus,
	     unsigned int room, uint64_t fresh_ns);

#endif
