// SPDX-License-Identifier: GPL-2.0-only
/* Reads every CPU from the module's files, and follows the module through a reload. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "absence.h"
#include "fields.h"
#include "file.h"
#include "module_files.h"

enum { MPERF_HZ, TSC_HZ, INTERVAL_MS, STAT, FILES };

static const char *const paths[FILES] = {
	[MPERF_HZ] = SYS_DIR "mperf_hz",
	[TSC_HZ] = SYS_DIR "tsc_hz",
	[INTERVAL_MS] = PARAMETER_DIR "interval_ms",
	[STAT] = PROC_DIR "stat",
};

struct reader {
	/* Kept open, because they then stop working when this load of the module ends. */
	int files[FILES];
	/* How many are open: all, or none while the module is away. */
	int count;
};

static void detach(struct reader *reader)
{
	while (reader->count)
		close(reader->files[--reader->count]);
}

static int read_settings(struct cpuclk_machine *machine, struct refusal *refusal)
{
	const struct reader *reader = machine->reader;
	uint64_t values[STAT] = {};

	for (int i = 0; i < STAT; i++)
		if (!file_number_at(reader->files[i], &values[i]) && errno != ENODATA)
			return refuse_unreadable(refusal, paths[i]);
	machine->mperf_hz = values[MPERF_HZ];
	machine->tsc_hz = values[TSC_HZ];
	machine->interval_ns = values[INTERVAL_MS] * 1000000;
	return 0;
}

static int attach(struct cpuclk_machine *machine, struct refusal *refusal)
{
	struct reader *reader = machine->reader;
	int error = 0;

	while (!error && reader->count < FILES) {
		int fd = file_open(paths[reader->count]);

		if (fd < 0)
			error = refuse_unreadable(refusal, paths[reader->count]);
		else
			reader->files[reader->count++] = fd;
	}
	error = error ?: read_settings(machine, refusal);
	if (error)
		detach(reader);
	machine->tsc_stable = file_switch(SYS_DIR "tsc_stable");
	return error;
}

static int read_table(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	const char *path = machine->now ? PROC_DIR "now" : paths[STAT];
	const struct reader *reader = machine->reader;
	char *text = machine->now ? file_text(path) : file_text_at(reader->files[STAT]);
	char fault[64];
	int count;

	if (!text)
		return refuse_unreadable(&machine->refusal, path);
	count = fields_parse(text, cpus, room, fault);
	free(text);
	if (count < 0)
		return refuse_malformed(&machine->refusal, path, fault);
	/* Settings that were open before the samples and work after them vouch for one load. */
	return read_settings(machine, &machine->refusal) ?: count;
}

/* The first read after an unload fails, so that no reload goes unnoticed. Later ones try again. */
static int read_cpus(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	struct reader *reader = machine->reader;
	unsigned int gap = reader->count ? 0 : CPUCLK_CPU_GAP;
	int count = gap ? attach(machine, &machine->refusal) : 0;

	count = count ?: read_table(machine, cpus, room);
	if (count == -ENODEV)
		detach(reader);
	for (int i = 0; i < count && i < (long)room; i++) {
		cpus[i].flags |= gap;
		cpus[i].mperf_hz = machine->mperf_hz;
	}
	return count;
}

static void close_reader(void *reader)
{
	detach(reader);
	free(reader);
}

int machine_start_module(void *job, struct refusal *refusal)
{
	struct cpuclk_machine *machine = job;
	int error;

	machine->read = read_cpus;
	machine->close = close_reader;
	machine->reader = calloc(1, sizeof(struct reader));
	if (!machine->reader)
		return refuse(refusal, -ENOMEM, "out of memory");
	error = attach(machine, refusal);
	if (!error && !machine->mperf_hz && machine->flags & MACHINE_NEEDS_COUNTERS)
		error = refuse(refusal, -EOPNOTSUPP, NO_SOURCE);
	if (error)
		close_reader(machine->reader);
	return error;
}
