// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints the instructions of one interval of turbostat, or of cpuclk stat or metrics, in a guest
 * with -i. There the CPUs share one stream of instructions, so a fixed piece of work takes longer
 * by whatever any CPU does meanwhile. It is timed with and without the SIGUSR1 that ends an
 * interval. The interval must give a table on standard output, or a new FILE.
 */
#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "tests/programs/model.h"

#define ROUNDS 400
/* The slowest tenth holds the rare long jobs of the kernel. */
#define KEPT (ROUNDS / 10 * 9)
/* 100 ms, in which either tool ends its interval and goes back to sleep. */
#define WORK 250000

static int compare(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Not the median: an interval's cost varies, and the difference of two medians is not its mean. */
static uint64_t trimmed_mean(uint64_t times[ROUNDS])
{
	uint64_t sum = 0;

	qsort(times, ROUNDS, sizeof(*times), compare);
	for (int i = 0; i < KEPT; i++)
		sum += times[i];
	return sum / KEPT;
}

/* Signal 0 is not delivered, but takes nearly as much to send. */
static uint64_t time_work(pid_t pid, int signal)
{
	uint64_t start_ns;

	/* Out of step with the kernel's timers, which would else favour one of the two. */
	burn(drand48() * WORK / 4);
	start_ns = now_ns();
	if (kill(pid, signal))
		err(1, "kill");
	burn(WORK);
	return now_ns() - start_ns;
}

static bool is_new(const char *file)
{
	static struct timespec last;
	struct stat status;
	bool changed;

	if (stat(file, &status))
		return false;
	changed = memcmp(&last, &status.st_mtim, sizeof(last));
	last = status.st_mtim;
	return changed;
}

int main(int argc, char **argv)
{
	static char table[1 << 16];
	uint64_t with_ns[ROUNDS], without_ns[ROUNDS];
	const char *file = NULL;
	int in[2], out[2];
	pid_t pid;

	if (argc > 3 && !strcmp(argv[1], "-o")) {
		file = argv[2];
		argv += 2;
	}
	if (argc < 2)
		errx(2, "usage: interval-cost [-o FILE] COMMAND [ARGUMENT]...");
	if (pipe(in) || pipe2(out, O_NONBLOCK))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	close(out[1]);
	pin(1);
	sleep(2);
	for (int i = 0; i < ROUNDS; i++) {
		without_ns[i] = time_work(pid, 0);
		with_ns[i] = time_work(pid, SIGUSR1);
		if (file ? !is_new(file) : read(out[0], table, sizeof(table)) <= 0)
			errx(1, "%s printed no table", argv[1]);
	}
	kill(pid, SIGKILL);
	printf("%" PRId64 "\n", (int64_t)(trimmed_mean(with_ns) - trimmed_mean(without_ns)));
	return 0;
}
