// SPDX-License-Identifier: MIT
/* Reads every CPU from the module's map, and follows the module through a reload. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "absence.h"
#include "map_reader.h"
#include "module_files.h"
#include "system/clock.h"
#include "system/file.h"

struct reader {
	/* Closed while the module is away. */
	struct map map;
	/* /proc/cpuclk/now, once new samples have been asked for; else -1. */
	int now;
};

static void detach(struct reader *reader)
{
	map_close(&reader->map);
	if (reader->now >= 0)
		close(reader->now);
	reader->now = -1;
}

/* A module stays loaded through an upgrade, and that of release 0.1 has no map. */
static bool is_another_release(int error)
{
	char *version = error == -ENOENT ? file_text("/sys/module/cpuclk/version") : NULL;
	bool has_no_map = version && !strncmp(version, "0.1.", 4);

	free(version);
	return has_no_map || error == -EPROTO;
}

static int attach(struct cpuclk_machine *machine, struct refusal *refusal)
{
	struct reader *reader = machine->reader;
	int error = map_open(&reader->map, machine->flags & MACHINE_PUBLIC);

	if (is_another_release(error))
		return refuse(refusal, -ENODEV,
			      "the module that is loaded is of another release; run 'sudo modprobe -r cpuclk && sudo modprobe cpuclk'");
	errno = -error;
	if (error)
		return refuse_unreadable(refusal, PROC_DIR "map");
	/* Both are fixed for one load, and the next read tells whether that load has lasted. */
	machine->tsc_stable = file_switch(SYS_DIR "tsc_stable");
	machine->restricted = file_switch(PARAMETER_DIR "restrict") > 0;
	map_read(&reader->map, machine, NULL, 0, UINT64_MAX);
	return 0;
}

static int read_map(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	struct reader *reader = machine->reader;
	uint64_t fresh_ns = UINT64_MAX;
	int count;

	if (machine->now) {
		if (reader->now < 0)
			reader->now = file_open(PROC_DIR "now");
		fresh_ns = clock_ns(CLOCK_MONOTONIC) - machine->offset_ns;
		/* A read of no bytes has every CPU sampled: an isolated one if the reader is on it. */
		if (reader->now < 0 || pread(reader->now, &count, 0, 0))
			return refuse_unreadable(&machine->refusal, PROC_DIR "now");
	}
	count = map_read(&reader->map, machine, cpus, room, fresh_ns);
	if (count == -EAGAIN)
		return refuse(&machine->refusal, count, "the samples kept changing; try again");
	return count < 0 ? refuse_absent_module(&machine->refusal) : count;
}

/* The first read after an unload fails, so that no reload goes unnoticed. Later ones try again. */
static int read_cpus(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room)
{
	struct reader *reader = machine->reader;
	bool was_away = !reader->map.header;
	int count = was_away ? attach(machine, &machine->refusal) : 0;

	count = count ?: read_map(machine, cpus, room);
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
