// SPDX-License-Identifier: GPL-2.0-only
/*
 * Watches one CPU with no module, to show the model's habits.  Prints NAME=VALUE:
 * what the TSC, the counters and the true counts gained, and the gaps in time of
 * at least GAP_US that a spin met, or how late a sleep typically ended.
 */
#include <string.h>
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

#define MAX_TIMES 1000

static int ascending(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* The kernel's own work lengthens some of the times, and by waking the CPU shortens others. */
static uint64_t percentile(uint64_t *times, int count, int percent)
{
	qsort(times, count, sizeof(*times), ascending);
	return times[count * percent / 100];
}

static void doze(uint64_t end)
{
	uint64_t late[MAX_TIMES] = {};
	int count = 0;

	prctl(PR_SET_TIMERSLACK, 1);
	for (uint64_t at; count < MAX_TIMES && (at = now_ns() + 10000000) < end;) {
		struct timespec wake = { at / 1000000000, at % 1000000000 };

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
		late[count++] = now_ns() - at;
	}
	printf("LATE_NS=%" PRIu64 "\n", percentile(late, count, 70));
}

/* The median of the TSC's counts for a read, with the system call. */
static void time_reads(int fd)
{
	uint64_t ticks[MAX_TIMES];

	for (int i = 0; i < MAX_TIMES; i++) {
		uint64_t start = __rdtsc();

		read_msr(fd, MSR_APERF);
		ticks[i] = __rdtsc() - start;
	}
	printf("READ_TSC=%" PRIu64 "\n", percentile(ticks, MAX_TIMES, 50));
}

static const struct {
	const char *name;
	uint32_t msr;
} counts[] = {
	{ "TSC", 0x10 }, { "MPERF", MSR_MPERF }, { "APERF", MSR_APERF },
	{ "TRUE_MPERF", TRUE_MPERF }, { "TRUE_APERF", TRUE_APERF }, { "SMIS", 0x34 },
	{ "HALTS", FIRST_CONTROL + CTL_HALTS },
	{ "STOLEN_NS", FIRST_CONTROL + CTL_STOLEN_NS },
};

#define COUNTS (sizeof(counts) / sizeof(*counts))

/* An interrupt between two reads would part them, so the quickest of three rounds counts. */
static void read_counts(int fd, uint64_t values[COUNTS])
{
	uint64_t least = UINT64_MAX, round[COUNTS];

	for (int try = 0; try < 3; try++) {
		uint64_t start = __rdtsc(), ticks;

		for (size_t i = 0; i < COUNTS; i++)
			round[i] = read_msr(fd, counts[i].msr);
		ticks = __rdtsc() - start;
		if (ticks < least) {
			least = ticks;
			memcpy(values, round, sizeof(round));
		}
	}
}

int main(int argc, char **argv)
{
	uint64_t before[COUNTS], after[COUNTS];
	int fd;

	if (argc < 3)
		errx(2, "usage: stalls CPU spin SECONDS GAP_US | CPU sleep SECONDS | CPU read");
	pin(atoi(argv[1]));
	fd = open_msr(atoi(argv[1]));
	read_counts(fd, before);
	if (argc == 5)
		spin(now_ns() + atof(argv[3]) * 1e9, atof(argv[4]) * 1000);
	else if (argc == 4)
		doze(now_ns() + atof(argv[3]) * 1e9);
	else
		time_reads(fd);
	read_counts(fd, after);
	for (size_t i = 0; i < COUNTS; i++)
		printf("%s=%" PRIu64 "\n", counts[i].name, after[i] - before[i]);
	return 0;
}
