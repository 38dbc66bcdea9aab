// SPDX-License-Identifier: GPL-2.0-only
/* Uses /proc/cpuclk/thread and tree, and makes the tasks that the tests of them count. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "model.h"

struct counts {
	uint64_t aperf, mperf, aperf_estimated, mperf_estimated;
	uint32_t stopped, unread;
};

static int open_counter(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/cpuclk/%s", name);
	return open(path, O_RDONLY);
}

/* By the text and then by the ioctl, which must not give less. Sets errno where it fails. */
static bool read_counter(int fd, struct counts *counts)
{
	char text[256] = "";
	uint64_t row[4];

	if (pread(fd, text, sizeof(text) - 1, 0) < 0 ||
	    ioctl(fd, _IOR(0xc7, 1, struct counts), counts))
		return false;
	if (sscanf(text, "aperf mperf aperf_estimated mperf_%*[^\n]\n%lu %lu %lu %lu",
		   &row[0], &row[1], &row[2], &row[3]) != 4)
		errx(1, "malformed: %s", text);
	if (row[0] > counts->aperf || row[1] > counts->mperf ||
	    row[2] > counts->aperf_estimated || row[3] > counts->mperf_estimated)
		errx(1, "a count fell from %s", text);
	return true;
}

static void print_counter(int fd)
{
	struct counts counts;

	if (!read_counter(fd, &counts))
		err(1, "reading");
	printf("%lu %lu %lu %lu %u", counts.aperf, counts.mperf, counts.aperf_estimated,
	       counts.mperf_estimated, counts.stopped);
}

static uint64_t cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void use_cpu_time(double seconds)
{
	for (uint64_t end = cpu_time_ns() + seconds * 1e9; cpu_time_ns() < end;)
		burn(seconds < 0.01 ? 20 : 1000);
}

/* work FILE SECONDS CPU:KHZ...: prints the counts, and the CPU time times those clocks. */
static void work(char **args)
{
	double cycles = 0;
	uint64_t start, before, now;
	int fd;

	pin(atoi(args[2]));
	fd = open_counter(args[0]);
	if (fd < 0)
		err(1, "%s", args[0]);
	start = cpu_time_ns();
	before = start;
	for (char **place = args + 2; *place; place++, before = now) {
		pin(atoi(*place));
		use_cpu_time(atof(args[1]));
		now = cpu_time_ns();
		cycles += (now - before) * atof(strchr(*place, ':') + 1) / 1e6;
	}
	print_counter(fd);
	printf(" %.0f %" PRIu64 "\n", cycles, before - start);
}

/* read FD: a descriptor that was passed on. */
static void read_passed(char **args)
{
	print_counter(atoi(args[0]));
	puts("");
}

/*
 * exhaust FILE [sleep SECONDS]: prints how many can be open at once, and why no more; then again
 * after a close. It may then hold them for a while.
 */
static void exhaust(char **args)
{
	int count = 0, last = -1, fd;

	while ((fd = open_counter(args[0])) >= 0 && ++count < 5000)
		last = fd;
	printf("%d %s", count, fd < 0 ? strerrorname_np(errno) : "-");
	close(last);
	printf(" %s\n", open_counter(args[0]) < 0 ? "refused" : "reopened");
	fflush(stdout);
	if (args[1] && args[2])
		sleep(atoi(args[2]));
}

static void *use_then_exec(void *args)
{
	char **words = args;

	use_cpu_time(atof(words[0]));
	if (words[1])
		execvp(words[1], words + 1);
	return NULL;
}

/* threads COUNT SECONDS [COMMAND...]: threads in turn use that much CPU time, or one executes. */
static void threads(char **args)
{
	pthread_t thread;

	for (int i = 0; i < atoi(args[0]); i++)
		if (pthread_create(&thread, NULL, use_then_exec, args + 1) ||
		    pthread_join(thread, NULL))
			errx(1, "no thread");
}

/* forks COUNT SECONDS: processes in turn use that much CPU time. */
static void forks(char **args)
{
	for (int i = 0; i < atoi(args[0]); i++) {
		if (!fork()) {
			use_cpu_time(atof(args[1]));
			_exit(0);
		}
		wait(NULL);
	}
}

/* family SECONDS CPU:KHZ: as "work", for a tree of children, grandchildren and threads. */
static void family(char **args)
{
	char **five_of_each = (char *[]){ "5", args[0], NULL };
	struct rusage children;
	uint64_t before;
	int fd;

	pin(atoi(args[1]));
	fd = open_counter("tree");
	before = cpu_time_ns();
	if (!fork()) {
		forks(five_of_each);
		threads(five_of_each);
		_exit(0);
	}
	use_cpu_time(atof(args[0]));
	wait(NULL);
	getrusage(RUSAGE_CHILDREN, &children);
	before -= (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000000 +
		  (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1000;
	before = cpu_time_ns() - before;
	print_counter(fd);
	printf(" %.0f\n", before * atof(strchr(args[1], ':') + 1) / 1e6);
}

static void *count_self(void *args)
{
	long fd = open_counter("thread");

	use_cpu_time(atof(*(char **)args));
	return (void *)fd;
}

/* rivals SECONDS CPU: as "work", with the sum of two threads and the model's count of their CPU. */
static void rivals(char **args)
{
	int msr = open_msr(atoi(args[1]));
	struct counts first, second;
	pthread_t threads[2];
	uint64_t truth;
	void *fds[2];

	pin(atoi(args[1]));
	open_counter("thread");
	truth = read_msr(msr, TRUE_APERF);
	for (int i = 0; i < 2; i++)
		if (pthread_create(&threads[i], NULL, count_self, args))
			errx(1, "no thread");
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], &fds[i]);
	truth = read_msr(msr, TRUE_APERF) - truth;
	if (!read_counter((long)fds[0], &first) || !read_counter((long)fds[1], &second))
		err(1, "reading");
	printf("%lu - - - - %lu\n", first.aperf + second.aperf, truth);
}

/* unshared COMMAND...: in a new cgroup namespace, which BusyBox cannot make. */
static void unshared(char **args)
{
	if (unshare(CLONE_NEWCGROUP) || execvp(args[0], args))
		err(1, "%s", args[0]);
}

static int sleep_on(void *unused)
{
	long result;

	/* Not pause(): the dynamic linker needs more stack than these tasks have. */
	__asm__ __volatile__("syscall" : "=a"(result) : "a"(SYS_pause), "D"(unused) : "rcx", "r11");
	return result;
}

static void start_herd(int threads, int processes)
{
	int count = threads + processes;
	char *stacks = malloc((count + 1) * 512UL);

	for (int i = 0; i < count; i++)
		if (clone(sleep_on, stacks + (i + 1) * 512UL, CLONE_VM | CLONE_FILES | CLONE_FS |
			  (i < threads ? CLONE_THREAD | CLONE_SIGHAND : SIGCHLD), NULL) < 0)
			err(1, "task %d", i);
	puts("ready");
	fflush(stdout);
}

/* herd THREADS PROCESSES: prints a line once they are all there, and keeps them until killed. */
static void herd(char **args)
{
	start_herd(atoi(args[0]), atoi(args[1]));
	pause();
}

/* nest THREADS FIFO: a herd in 32 trees, which it closes from within once FIFO is opened. */
static void nest(char **args)
{
	int trees[32];

	for (int i = 0; i < 32; i++) {
		trees[i] = open_counter("tree");
		if (trees[i] < 0)
			err(1, "tree %d", i);
	}
	start_herd(atoi(args[0]), 0);
	open(args[1], O_RDONLY);
	for (int i = 31; i >= 0; i--)
		close(trees[i]);
	fclose(stdout);
	pause();
}

/* opens SECONDS: prints the most microseconds that it took to open and close a tree. */
static void opens(char **args)
{
	uint64_t end = now_ns() + atof(args[0]) * 1e9, start, longest = 0, took;

	for (; (start = now_ns()) < end; usleep(2000)) {
		if (close(open_counter("tree")))
			err(1, "tree");
		took = now_ns() - start;
		longest = took > longest ? took : longest;
	}
	printf("%lu\n", longest / 1000);
}

/* chain FOLDER DEPTH NAME [LEAVES]: folders NAME/NAME/..., and in the last 1, 2, ... LEAVES. */
static void chain(char **args)
{
	char leaf[16];

	if (chdir(args[0]))
		err(1, "%s", args[0]);
	for (int i = 0; i < atoi(args[1]); i++)
		if (mkdir(args[2], 0755) || chdir(args[2]))
			err(1, "level %d", i);
	for (int i = 1; args[3] && i <= atoi(args[3]); i++)
		if (sprintf(leaf, "%d", i) < 0 || mkdir(leaf, 0755))
			err(1, "leaf %d", i);
}

/* unchain FOLDER NAME: removes such a chain, whose paths are too long for rmdir(1). */
static void unchain(char **args)
{
	char leaf[16] = "1";
	int depth = 0;

	if (chdir(args[0]))
		err(1, "%s", args[0]);
	while (!chdir(args[1]))
		depth++;
	for (int i = 2; !rmdir(leaf); i++)
		sprintf(leaf, "%d", i);
	while (depth--)
		if (chdir("..") || rmdir(args[1]))
			err(1, "level %d", depth);
}

static void *churn_thread(void *fd)
{
	*(int *)fd = open_counter(lrand48() % 2 ? "thread" : "tree");
	return NULL;
}

static sig_atomic_t stopped;

static void stop(int number)
{
	stopped = number;
}

/*
 * churn PAUSE_US: until SIGTERM, opens, reads and closes counters in any order, amid forks and
 * exits, while the module comes and goes. Fails if a count falls; prints a dot for each read.
 */
static void churn(char **args)
{
	struct { int fd; uint64_t aperf; } slots[8] = {};
	struct counts counts;
	pthread_t thread;

	signal(SIGTERM, stop);
	signal(SIGCHLD, SIG_IGN);
	for (; !stopped; usleep(drand48() * atoi(args[0]))) {
		__auto_type slot = &slots[lrand48() % 8];

		if (slot->fd > 0)
			close(slot->fd);
		slot->aperf = slot->fd = 0;
		if (lrand48() % 2)
			churn_thread(&slot->fd);
		else if (!pthread_create(&thread, NULL, churn_thread, &slot->fd))
			pthread_join(thread, NULL);
		if (!fork()) {
			open_counter("tree");
			if (!fork())
				usleep(drand48() * atoi(args[0]));
			_exit(0);
		}
		for (slot = slots; slot < slots + 8; slot++) {
			if (slot->fd <= 0 || !read_counter(slot->fd, &counts))
				continue;
			if (counts.aperf < slot->aperf)
				errx(1, "a count fell from %lu to %lu", slot->aperf, counts.aperf);
			slot->aperf = counts.aperf;
			dprintf(STDOUT_FILENO, ".");
		}
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int arguments;
		void (*run)(char **args);
	} modes[] = {
		{ "work", 3, work }, { "read", 1, read_passed }, { "exhaust", 1, exhaust },
		{ "threads", 2, threads }, { "forks", 2, forks }, { "herd", 2, herd },
		{ "family", 2, family }, { "rivals", 2, rivals }, { "churn", 1, churn },
		{ "unshared", 1, unshared }, { "nest", 2, nest }, { "opens", 1, opens },
		{ "chain", 3, chain }, { "unchain", 2, unchain },
	};

	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		if (argc >= modes[i].arguments + 2 && !strcmp(argv[1], modes[i].name)) {
			modes[i].run(argv + 2);
			return 0;
		}
	}
	errx(2, "usage: task-counts MODE ARGUMENT...; the source describes the modes");
}
