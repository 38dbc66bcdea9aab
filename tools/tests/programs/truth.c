// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints, for one moment on one CPU: the true APERF and MPERF, then the module's
 * aperf, mperf, aperf_estimated, mperf_estimated and resets.
 */
#include "model.h"

static int open_file(int cpu, const char *name)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/cpuclk/cpu%d/%s", cpu, name);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void read_line(int fd, char *line, size_t size)
{
	ssize_t length = pread(fd, line, size, 0);

	if (length <= 0)
		err(1, "reading the module's file");
	line[length - 1] = '\0';
}

int main(int argc, char **argv)
{
	static const char *const rest[] = { "aperf_estimated", "mperf_estimated", "resets" };
	uint64_t aperf = 0, mperf = 0, best_ns = UINT64_MAX;
	char line[128], best[128];
	int cpu, msr, sample;

	if (argc != 2)
		errx(2, "usage: truth CPU");
	cpu = atoi(argv[1]);
	pin(cpu);
	msr = open_msr(cpu);
	sample = open_file(cpu, "sample");
	/* The true counts on either side of a sample; the least interrupted try wins. */
	for (int i = 0; i < 6; i++) {
		uint64_t start = now_ns(), a, m, took;

		a = read_msr(msr, TRUE_APERF);
		m = read_msr(msr, TRUE_MPERF);
		read_line(sample, line, sizeof(line));
		m += read_msr(msr, TRUE_MPERF);
		a += read_msr(msr, TRUE_APERF);
		took = now_ns() - start;
		if (took < best_ns) {
			best_ns = took;
			aperf = a / 2;
			mperf = m / 2;
			strcpy(best, line);
		}
	}
	printf("%" PRIu64 " %" PRIu64 "%s", aperf, mperf, strchr(strchr(best, ' ') + 1, ' '));
	for (int i = 0; i < 3; i++) {
		read_line(open_file(cpu, rest[i]), line, sizeof(line));
		printf(" %s", line);
	}
	puts("");
	return 0;
}
