/* SPDX-License-Identifier: MIT */
/*
 * The numbers that the module publishes for each CPU, a row for each. The columns of
 * "cpuclk stat --show" in every format, and the metrics, follow from these rows.
 */
#ifndef CPUCLK_FIELDS_H
#define CPUCLK_FIELDS_H

#include <stddef.h>

#include "machine.h"

struct field {
	/* That of the column in /proc/cpuclk/stat, and of the member of struct cpuclk_cpu. */
	const char *name;
	size_t offset;
	/* A total never falls. Any other field can be unknown by itself, and is then 0. */
	bool is_total;
	/* The Prometheus counter, if there is one, without "cpuclk_". */
	const char *metric, *help;
};

#define FIELD(member, ...) { #member, offsetof(struct cpuclk_cpu, member), __VA_ARGS__ }

static const struct field fields[] = {
	FIELD(time_ns, true, NULL, NULL),
	FIELD(aperf, true, "aperf_cycles_total", "Core clock cycles that the CPU has run."),
	FIELD(mperf, true, "mperf_cycles_total", "Reference cycles over the same running time."),
	FIELD(tsc, true, "tsc_cycles_total", "TSC ticks up to the same sample."),
	FIELD(aperf_estimated, true, "aperf_estimated_cycles_total",
	      "Core clock cycles that were estimated across resets."),
	FIELD(mperf_estimated, true, "mperf_estimated_cycles_total",
	      "Reference cycles that were estimated across resets."),
	FIELD(resets, true, "resets_total", "Resets of APERF or MPERF by someone else."),
	FIELD(freq_khz, false, NULL, NULL),
};

#define FIELD_COUNT (sizeof(fields) / sizeof(*fields))

static inline uint64_t field_get(const struct field *field, const struct cpuclk_cpu *cpu)
{
	return *(const uint64_t *)((const char *)cpu + field->offset);
}

#endif
