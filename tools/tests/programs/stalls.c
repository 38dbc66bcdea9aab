// SPDX-License-Identifier: GPL-2.0-only
/*
 * Watches one CPU with no module, to show the model's habits.  Prints NAME=VALUE:
 * what the TSC, the counters and the true counts gained, and the gaps in time of
 * at least GAP_US that a spin met, or how late the earliest of many sleeps ended.
 */
#include <sys/prctl.h>
#include <x86intrin.h>

#include "model.h"

static void spin(uint64_t end, uint64_t gap_ns)
{
	uint64_t gaps = 0;

	for (uint64_t last = now_ns(), now; last < end; last = now) {
		burn(4);
		now = now_ns();
		gaps += now - last >= gap_ns;
	}
	printf("GAPS=%" PRIu64 "\n", gaps);
}

static void doze(uint64_t end)
{
	uint64_t least = UINT64_MAX;

	prctl(PR_SET_TIMERSLACK, 1);
	for (uint64_t at; (at = now_ns() + 10000000) < end;) {
		struct timespec wake = { at / 1000000000, at % 1000000000 };
		uint64_t late;

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
		late = now_ns() - at;
		least = late < least ? late : least;
	}
	printf("LATE_NS=%" PRIu64 "\n", least);
}

/* The mean of the TSC's counts for a read, with the system call. */
static void time_reads(int fd)
{
	uint64_t start = __rdtsc();

	for (int i = 0; i < 1000; i++)
		read_msr(fd, MSR_APERF);
	printf("READ_TSC=%llu\n", (__rdtsc() - start) / 1000);
}

int main(int argc, char **argv)
{
	struct {
		const char *name;
		uint32_t msr;
	} counts[] = {
		{ "TSC", 0x10 }, { "MPERF", MSR_MPERF }, { "APERF", MSR_APERF },
		{ "TRUE_MPERF", TRUE_MPERF }, { "TRUE_APERF", TRUE_APERF }, { "SMIS", 0x34 },
		{ "HALTS", FIRST_CONTROL + CTL_HALTS },
		{ "STOLEN_NS", FIRST_CONTROL + CTL_STOLEN_NS },
	};
	const size_t n = sizeof(counts) / sizeof(*counts);
	uint64_t gains[n];
	int fd;

	if (argc < 3)
		errx(2, "usage: stalls CPU spin SECONDS GAP_US | CPU sleep SECONDS | CPU read");
	pin(atoi(argv[1]));
	fd = open_msr(atoi(argv[1]));
	for (size_t i = 0; i < n; i++)
		gains[i] = read_msr(fd, counts[i].msr);
	if (argc == 5)
		spin(now_ns() + atof(argv[3]) * 1e9, atof(argv[4]) * 1000);
	else if (argc == 4)
		doze(now_ns() + atof(argv[3]) * 1e9);
	else
		time_reads(fd);
	for (size_t i = 0; i < n; i++)
		gains[i] = read_msr(fd, counts[i].msr) - gains[i];
	for (size_t i = 0; i < n; i++)
		printf("%s=%" PRIu64 "\n", counts[i].name, gains[i]);
	return 0;
}
