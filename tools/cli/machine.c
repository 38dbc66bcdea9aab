// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "absence.h"
#include "cli.h"
#include "file.h"
#include "machine.h"
#include "parse.h"

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

uint64_t machine_time_ns(void)
{
	static long long seconds, nanoseconds;
	static bool known;

	if (!known) {
		char *offsets = file_text("/proc/self/timens_offsets");

		if (!offsets || sscanf(offsets, "monotonic %lld %lld", &seconds, &nanoseconds) != 2)
			seconds = 0;
		free(offsets);
		known = true;
	}
	return clock_ns(CLOCK_MONOTONIC) - seconds * NS_PER_S - nanoseconds;
}

/* sysfs does not give a removed folder's number to the next one. */
uint64_t machine_load_id(void)
{
	return file_inode(SYS_DIR);
}

void machine_unreadable(const char *path)
{
	const struct absence *absence;

	if (errno == EACCES)
		die("%s is for privileged readers; use sudo or CAP_PERFMON%s", path,
		    strcmp(path, PROC_DIR "resets") ? ", or load the module without restrict=1" :
		    ". Anyone can count the resets, with 'cpuclk metrics'");
	/* EIO and ENODEV are what an open file gives once the module has left. */
	if (errno != ENOENT && errno != EIO && errno != ENODEV)
		die("cannot read %s: %s; see 'cpuclk info' and the kernel's log", path,
		    strerror(errno));
	absence = absence_diagnose();
	die("no %s: %s; %s", path, absence->cause, absence->fix);
}

void machine_malformed(const char *path, const char *fault)
{
	die("%s %s; install the same release of the module and of this command", path, fault);
}

/* 0 where the module has no figure. */
static uint64_t read_setting(const char *path)
{
	uint64_t number = 0;

	if (!file_number(path, &number) && errno != ENODATA)
		machine_unreadable(path);
	return number;
}

static void read_samples(struct machine *machine)
{
	const char *path = machine->unprivileged ? PROC_DIR "stat" : PROC_DIR "now", *fault;
	char *text;

	machine->reading.time_ns = machine_time_ns();
	text = file_text(path);
	if (!text && errno == EACCES && !machine->unprivileged) {
		machine->unprivileged = true;
		read_samples(machine);
		return;
	}
	if (!text)
		machine_unreadable(path);
	fault = snapshot_parse(&machine->snapshot, text);
	free(text);
	if (fault)
		machine_malformed(path, fault);
}

void machine_read(struct machine *machine)
{
	struct reading *reading = &machine->reading;
	uint64_t load_id;

	if (!machine->load_id)
		machine->load_id = machine_load_id();
	/* Until the samples and the settings are all from one load of the module. */
	do {
		load_id = machine->load_id;
		read_samples(machine);
		reading->mperf_hz = read_setting(SYS_DIR "mperf_hz");
		reading->tsc_hz = read_setting(SYS_DIR "tsc_hz");
		if (machine->unprivileged)
			reading->sampling_ns = read_setting(PARAMETER_DIR "interval_ms") * 1000000;
		machine->load_id = machine_load_id();
	} while (machine->load_id != load_id);
}

static int read_id(int cpu, const char *name)
{
	char path[96];
	uint64_t id;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
	return file_number(path, &id) && id <= INT_MAX ? (int)id : -1;
}

void machine_topology(int cpu, struct topology *topology)
{
	char path[64], *type;

	topology->package = read_id(cpu, "physical_package_id");
	topology->die = read_id(cpu, "die_id");
	topology->core = read_id(cpu, "core_id");
	snprintf(path, sizeof(path), SYS_DIR "cpu%d/core_type", cpu);
	type = file_line(path);
	snprintf(topology->core_type, sizeof(topology->core_type), "%s", type ?: "unknown");
	free(type);
}
