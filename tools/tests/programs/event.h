/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens perf events by the names in sysfs. */
#ifndef EVENT_H
#define EVENT_H

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "model.h"

static inline long pmu_number(const char *pmu, const char *file, const char *format)
{
	char path[128];
	long number = -1;
	FILE *stream;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/%s", pmu, file);
	stream = fopen(path, "r");
	if (stream) {
		if (fscanf(stream, format, &number) != 1)
			number = -1;
		fclose(stream);
	}
	return number;
}

/* An event that does not exist gives an attribute that the kernel refuses. */
static inline struct perf_event_attr named_event(const char *pmu, const char *name)
{
	char file[64];

	snprintf(file, sizeof(file), "events/%s", name);
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = pmu_number(pmu, "type", "%ld"),
		.config = pmu_number(pmu, file, "event=%li"),
	};
}

static inline int open_event(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, group, 0);
}

#endif
