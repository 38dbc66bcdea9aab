// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polls one of the module's tables, and fails if a count falls, a total gains more
 * than time allows, or a row is malformed. The module may come and go meanwhile.
 * Prints the reads, the different samples and the lowest and highest clock of one CPU,
 * and the greatest age in ms at which a sample of it was called running.
 * SIGTERM ends it early. LATE_MS is how much work a sample may bring from before the last one.
 */
#include <signal.h>

#include "model.h"

#define MAX_CPUS 256

enum { TIME_NS, TSC, APERF, MPERF, RESETS, APERF_ESTIMATED, MPERF_ESTIMATED, COUNTS };

static uint64_t last[MAX_CPUS][COUNTS], samples, low_khz = UINT64_MAX, high_khz, oldest_ns;

static uint64_t late_ns = 20000000;
static sig_atomic_t stopped;

static void stop(int number)
{
	stopped = number;
}

static void check_row(const char *row, int watched, uint64_t read_ns)
{
	char state[16], khz[24];
	uint64_t now[COUNTS], *before, allowed;
	int cpu, fields;

	fields = sscanf(row, "%d %15s %lu %lu %lu %lu %23s %lu %lu %lu", &cpu, state, &now[TIME_NS],
			&now[TSC], &now[APERF], &now[MPERF], khz, &now[RESETS],
			&now[APERF_ESTIMATED], &now[MPERF_ESTIMATED]);
	if (fields == 2 && strstr(row, " - - - - - - - -"))
		return;
	if (fields != 10)
		errx(1, "malformed: %s", row);

	before = last[cpu];
	for (int i = 0; i < COUNTS; i++)
		if (now[i] < before[i])
			errx(1, "count %d fell from %lu: %s", i, before[i], row);
	/* No modelled MPERF runs at 5 GHz, and no core at 10. */
	allowed = (now[TIME_NS] - before[TIME_NS] + late_ns) * 5;
	if (now[MPERF] - before[MPERF] > allowed || now[APERF] - before[APERF] > 2 * allowed)
		errx(1, "a leap from %lu %lu at %lu: %s", before[APERF], before[MPERF], before[TIME_NS], row);

	if (cpu == watched) {
		uint64_t clock = strtoull(khz, NULL, 10);

		samples += now[TIME_NS] != before[TIME_NS];
		low_khz = clock && clock < low_khz ? clock : low_khz;
		high_khz = clock > high_khz ? clock : high_khz;
		if (!strcmp(state, "running") && read_ns > now[TIME_NS] + oldest_ns)
			oldest_ns = read_ns - now[TIME_NS];
	}
	memcpy(before, now, sizeof(now));
}

int main(int argc, char **argv)
{
	static char text[MAX_CPUS * 256];
	uint64_t end, start, reads = 0;
	ssize_t length;
	int fd = -1;

	if (argc != 5 && argc != 6)
		errx(2, "usage: monitor FILE CPU SECONDS PAUSE_US [LATE_MS]");
	if (argc == 6)
		late_ns = atof(argv[5]) * 1e6;
	signal(SIGTERM, stop);
	end = now_ns() + atof(argv[3]) * 1e9;
	for (; !stopped && (start = now_ns()) < end; usleep(atoi(argv[4]))) {
		length = pread(fd, text, sizeof(text) - 1, 0);
		if (length <= 0) {
			close(fd);
			fd = open(argv[1], O_RDONLY);
			memset(last, 0, sizeof(last));
			continue;
		}
		text[length] = '\0';
		strtok(text, "\n");
		for (char *row; (row = strtok(NULL, "\n"));)
			check_row(row, atoi(argv[2]), start);
		reads++;
	}
	if (!reads)
		errx(1, "could never read %s", argv[1]);
	printf("%lu %lu %lu %lu %lu\n", reads, samples, low_khz, high_khz, oldest_ns / 1000000);
	return 0;
}
