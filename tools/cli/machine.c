// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "lib/file.h"
#include "machine.h"
#include "lib/scan.h"

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

double epoch_seconds(uint64_t realtime_ns)
{
	return realtime_ns / 1000000 / 1e3;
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

void machine_unreadable(const char *path)
{
	struct refusal refusal;

	refuse_unreadable(&refusal, path);
	die("%s", refusal.text);
}

void machine_malformed(const char *path, const char *fault)
{
	struct refusal refusal;

	refuse_malformed(&refusal, path, fault);
	die("%s", refusal.text);
}

static const char *const kept_paths[KEPT_FILES] = {
	[KEPT_MPERF_HZ] = SYS_DIR "mperf_hz",
	[KEPT_TSC_HZ] = SYS_DIR "tsc_hz",
	[KEPT_INTERVAL_MS] = PARAMETER_DIR "interval_ms",
	[KEPT_STAT] = PROC_DIR "stat",
};

static void open_files(struct machine *machine)
{
	for (int i = 0; i < KEPT_FILES; i++) {
		if (machine->loads)
			close(machine->kept[i]);
		machine->kept[i] = file_open(kept_paths[i]);
		if (machine->kept[i] < 0)
			machine_unreadable(kept_paths[i]);
	}
	machine->loads++;
}

/* This and read_samples() are false where the module has been unloaded since open_files(). */
static bool read_settings(struct machine *machine)
{
	uint64_t values[KEPT_FILES] = {};

	for (int i = 0; i < (machine->background ? KEPT_STAT : KEPT_INTERVAL_MS); i++) {
		if (file_number_at(machine->kept[i], &values[i]) || errno == ENODATA)
			continue;
		if (errno == ENODEV)
			return false;
		machine_unreadable(kept_paths[i]);
	}
	machine->reading.mperf_hz = values[KEPT_MPERF_HZ];
	machine->reading.tsc_hz = values[KEPT_TSC_HZ];
	machine->reading.sampling_ns = values[KEPT_INTERVAL_MS] * 1000000;
	return true;
}

static bool read_samples(struct machine *machine)
{
	const char *path = machine->background ? PROC_DIR "stat" : PROC_DIR "now", *fault;
	char *text;

	machine->reading.time_ns = machine_time_ns();
	text = machine->background ? file_text_at(machine->kept[KEPT_STAT]) : file_text(path);
	if (!text && errno == EIO && machine->background)
		return false;
	if (!text && errno == EACCES && !machine->background) {
		machine->background = true;
		return read_samples(machine);
	}
	if (!text)
		machine_unreadable(path);
	fault = snapshot_parse(&machine->snapshot, text);
	free(text);
	if (fault)
		machine_malformed(path, fault);
	return true;
}

void machine_read(struct machine *machine)
{
	if (!machine->loads)
		open_files(machine);
	/* Settings that were open before the samples and work after them vouch for one load. */
	while (!read_samples(machine) || !read_settings(machine))
		open_files(machine);
}

uint64_t machine_sampling_ns(void)
{
	uint64_t interval_ms;

	if (!file_number(kept_paths[KEPT_INTERVAL_MS], &interval_ms))
		machine_unreadable(kept_paths[KEPT_INTERVAL_MS]);
	return interval_ms * 1000000;
}
