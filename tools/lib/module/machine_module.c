// SPDX-License-Identifier: MIT
/*
 * Reads every CPU from the module's map, and follows the module through a reload. A module from
 * before the map, which stays loaded through an upgrade, is read as text. So are the public samples
 * for MACHINE_PUBLIC, since a privileged reader's map also holds the new samples of other readers.
 */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "absence.h"
#include "fields.h"
#include "map_reader.h"
#include "module_files.h"
#include "system/file.h"

enum { MPERF_HZ, TSC_HZ, INTERVAL_MS, STAT, FILES };

static const char *const paths[FILES] = {
	[MPERF_HZ] = SYS_DIR "mperf_hz",
	[TSC_HZ] = SYS_DIR "tsc_hz",
	[INTERVAL_MS] = PARAMETER_DIR "interval_ms",
	[STAT] = PROC_DIR "stat",
};

/* Has the map or the files, or neither while the module is away. */
struct reader {
	struct map map;
	/* Kept open, because they then stop working when this load of the module ends. */
	int files[FILES], count;
	/* Beside the map, once new samples have been asked for; else -1. */
	int now;
};

static void detach(struct reader *reader)
{
	map_close(&reader->map);
	if (reader->now >= 0)
		close(reader->now);
	reader->now = -1;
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

static int open_files(struct cpuclk_machine *machine, struct refusal *refusal)
{
	struct reader *reader = machine->reader;

	for (; reader->count < FILES; reader->count++) {
		reader->files[reader->count] = file_open(paths[reader->count]);
		if (reader->files[reader->count] < 0)
			return refuse_unreadable(refusal, paths[reader->count]);
	}
	/* It is fixed for one load, and the open files show whether that load lasts. */
	machine->restricted = file_switch(PARAMETER_DIR "restrict") > 0;
	return read_settings(machine, refusal);
}

static int attach(struct cpuclk_machine *machine, struct refusal *refusal)
{
	struct reader *reader = machine->reader;
	int error = machine->flags & MACHINE_PUBLIC ? -ENOENT : map_open(&reader->map);

	if (error == -ENOENT) {
		error = open_files(machine, refusal);
	} else if (error) {
		errno = -error;
		error = refuse_unreadable(refusal, PROC_DIR "map");
	} else {
		map_read(&reader->map, machine, NULL, 0);
	}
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
	for (int i = 0; i < count && i < (long)room; i++)
		cpus[i].mperf_hz = machine->mperf_hz;
	return count;
}

static int read_text(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	int count = read_table(machine, cpus, room);

	/* Settings that were open before the samples and work after them vouch for one load. */
	return count < 0 ? count : read_settings(machine, &machine->refusal) ?: count;
}

static int read_map(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	struct reader *reader = machine->reader;
	const struct map *map = &reader->map;
	int count;

	/* Only the text has figures for an isolated CPU on which the reader itself runs. */
	if (machine->now && map_leaves_alone(map, sched_getcpu())) {
		count = read_table(machine, cpus, room);
		if (count < 0 || map_read(map, machine, NULL, 0) >= 0)
			return count;
	}
	if (machine->now && reader->now < 0)
		reader->now = file_open(PROC_DIR "now");
	/* A read of no bytes has every CPU sampled. */
	if (machine->now && (reader->now < 0 || pread(reader->now, &count, 0, 0)))
		return refuse_unreadable(&machine->refusal, PROC_DIR "now");
	count = map_read(map, machine, cpus, room);
	if (count == -EAGAIN)
		return refuse(&machine->refusal, count, "the samples kept changing; try again");
	return count < 0 ? refuse_absent_module(&machine->refusal) : count;
}

/* The first read after an unload fails, so that no reload goes unnoticed. Later ones try again. */
static int read_cpus(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	struct reader *reader = machine->reader;
	bool was_away = !reader->map.header && !reader->count;
	int count = was_away ? attach(machine, &machine->refusal) : 0;

	if (count)
		return count;
	count = reader->map.header ? read_map(machine, cpus, room) : read_text(machine, cpus, room);
	if (count == -ENODEV)
		detach(reader);
	for (int i = 0; was_away && i < count && i < (long)room; i++)
		cpus[i].flags |= CPUCLK_CPU_GAP;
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
	struct reader *reader = malloc(sizeof(*reader));
	int error;

	machine->read = read_cpus;
	machine->close = close_reader;
	machine->reader = reader;
	if (!reader)
		return refuse(refusal, -ENOMEM, "out of memory");
	*reader = (struct reader){ .now = -1 };
	error = attach(machine, refusal);
	if (!error && !machine->mperf_hz && machine->flags & MACHINE_NEEDS_COUNTERS)
		error = refuse(refusal, -EOPNOTSUPP, NO_SOURCE);
	if (error)
		close_reader(machine->reader);
	return error;
}
