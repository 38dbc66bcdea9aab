/* SPDX-License-Identifier: GPL-2.0-only */
/* A short list of who ran: cgroups, or the command of "record -- COMMAND". Pure. */
#ifndef CPUCLK_WORKLOADS_H
#define CPUCLK_WORKLOADS_H

#include <jansson.h>
#include <stdbool.h>

#define MAX_WORKLOADS 32

struct workload {
	char *name;
	/* The cycles are NAN where no clock was measured. */
	double cpu_seconds, cycles, estimated_cycles;
	/* There is evidence that it ran on the slow CPUs. */
	bool hit;
};

/* Starts as zeroes, and owns its names. */
struct workloads {
	int count;
	struct workload items[MAX_WORKLOADS];
};

/* The index of the one of that name, or -1. */
int workloads_find(const struct workloads *list, const char *name);
/* Adds to the one of that name. In a full list, the smallest that was not hit makes room. */
void workloads_add(struct workloads *list, const struct workload *more);
void workloads_add_all(struct workloads *list, const struct workloads *more);
void workloads_clear(struct workloads *list);

/* A new list of so many at most, those that were hit before others, and the largest first. */
json_t *workloads_to_json(const struct workloads *list, int most);
/* The same as a new string, and back. */
char *workloads_to_text(const struct workloads *list, int most);
void workloads_add_text(struct workloads *list, const char *text);

#endif
