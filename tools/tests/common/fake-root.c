// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked into the sanitized command only. Where FAKE_ROOT names a folder, the kernel's files
 * come from there. For a file F, F.denied makes it privileged, and F.1, F.2 and so on are its
 * contents at each open; the last of them stays. In F.grows, each {N} is N times the seconds since
 * the program's start, and {N+M} is M more. The file "processor" stands for CPUID, and holds: vendor (1 Intel, 2 AMD),
 * and 0 or 1 each for a guest and for APERF. The file "slept" holds the seconds spent in suspend.
 *
 * Unless there is a file for it, the map is made from the table "stat", and anew from the table
 * "now" at each request for new samples. One from "stat.grows" is made anew after each sleep.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/processor.h"
#include "lib/system/clock.h"
#include "uapi/cpuclk.h"

#define PROC "/proc/cpuclk/"
#define SLOTS 256

__typeof__(open) __real_open, __wrap_open;
__typeof__(pread) __real_pread, __wrap_pread;
__typeof__(sigtimedwait) __real_sigtimedwait, __wrap_sigtimedwait;
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(glob) __real_glob, __wrap_glob;
__typeof__(processor_read) __real_processor_read, __wrap_processor_read;

static struct {
	struct cpuclk_map_header header;
	struct cpuclk_map_slot slots[SLOTS];
} *map;
static int map_fd, now_fd = -1;

static int open_growing(FILE *pattern)
{
	static uint64_t start_ns;
	int fd = memfd_create("grows", MFD_CLOEXEC), letter;
	FILE *out = fdopen(dup(fd), "w");
	double rate, seconds;

	start_ns = start_ns ?: clock_ns(CLOCK_MONOTONIC);
	seconds = (clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
	while ((letter = getc(pattern)) != EOF) {
		unsigned long long start = 0;

		if (letter != '{')
			putc(letter, out);
		else if (fscanf(pattern, "%lf+%llu", &rate, &start) > 0 && getc(pattern) == '}')
			fprintf(out, "%llu", start + (unsigned long long)(rate * seconds + 0.5));
	}
	fclose(pattern);
	fclose(out);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

static int open_fake(const char *root, const char *path, int flags)
{
	static int turn;
	char fake[PATH_MAX], own[64];
	int length = sprintf(own, "/proc/%d/", getpid());

	if (!strncmp(path, own, length)) {
		snprintf(own, sizeof(own), "/proc/self/%s", path + length);
		path = own;
	}
	snprintf(fake, sizeof(fake), "%s%s.grows", root, path);
	if (!access(fake, F_OK))
		return open_growing(fopen(fake, "r"));
	snprintf(fake, sizeof(fake), "%s%s.denied", root, path);
	if (!access(fake, F_OK)) {
		errno = EACCES;
		return -1;
	}
	snprintf(fake, sizeof(fake), "%s%s.%d", root, path, turn + 1);
	turn += !access(fake, F_OK);
	snprintf(fake, sizeof(fake), "%s%s.%d", root, path, turn);
	if (access(fake, F_OK))
		snprintf(fake, sizeof(fake), "%s%s", root, path);
	return __real_open(fake, flags);
}

static FILE *open_text(const char *path)
{
	int fd = open_fake(getenv("FAKE_ROOT"), path, O_RDONLY);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

static unsigned long long number_in(const char *path)
{
	unsigned long long number = 0;
	FILE *file = open_text(path);

	if (!file)
		return 0;
	if (fscanf(file, "%llu", &number) != 1)
		number = 0;
	fclose(file);
	return number;
}

static unsigned int state_number(const char *name)
{
	unsigned int state = 0;

	while (*map->header.state_names[state] && strcmp(map->header.state_names[state], name))
		state++;
	strcpy(map->header.state_names[state], name);
	return state;
}

static int fill_map(const char *table)
{
	FILE *file = open_text(table);
	char line[512], state[16], khz[24];

	if (!file)
		return -1;
	map->header = (struct cpuclk_map_header){
		.version = CPUCLK_MAP_VERSION, .header_size = sizeof(map->header),
		.slot_size = sizeof(*map->slots), .sample_size = sizeof(*map->slots->samples),
		.slots = SLOTS, .loaded = 1, .state_names = CPUCLK_STATE_NAMES,
		.mperf_hz = number_in("/sys/kernel/cpuclk/mperf_hz"),
		.tsc_hz = number_in("/sys/kernel/cpuclk/tsc_hz"),
		.interval_ns = number_in("/sys/module/cpuclk/parameters/interval_ms") * 1000000,
	};
	map->header.overdue_ns = 2 * map->header.interval_ns;
	memset(map->slots, 0, sizeof(map->slots));
	while (fgets(line, sizeof(line), file)) {
		struct cpuclk_map_slot slot = { .present = 1 };
		struct cpuclk_map_sample *sample = slot.samples;
		unsigned int cpu;

		*khz = '\0';
		if (sscanf(line, "%u %15s %llu %llu %llu %llu %23s %llu %llu %llu", &cpu, state,
			   &sample->time_ns, &sample->tsc, &sample->aperf, &sample->mperf, khz,
			   &slot.resets, &sample->aperf_estimated, &sample->mperf_estimated) < 2)
			continue;
		sample->freq_khz = strtoull(khz, NULL, 10);
		sample->state = state_number(state);
		map->slots[cpu % SLOTS] = slot;
	}
	return fclose(file);
}

static int open_map(const char *root)
{
	int fd = open_fake(root, PROC "map", O_RDONLY);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	if (!map) {
		map_fd = memfd_create("map", MFD_CLOEXEC);
		if (ftruncate(map_fd, sizeof(*map)))
			abort();
		map = mmap(NULL, sizeof(*map), PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);
	}
	return fill_map(PROC "stat") ? -1 : fcntl(map_fd, F_DUPFD_CLOEXEC, 3);
}

/* The table's next turn comes with a read, not with this open. */
static int open_now(const char *root)
{
	char denied[PATH_MAX];

	snprintf(denied, sizeof(denied), "%s" PROC "now.denied", root);
	now_fd = access(denied, F_OK) ? memfd_create("now", MFD_CLOEXEC) : -1;
	if (now_fd < 0)
		errno = EACCES;
	return now_fd;
}

ssize_t __wrap_pread(int fd, void *buffer, size_t size, off_t offset)
{
	if (fd == now_fd && !size && map)
		return fill_map(PROC "now");
	return __real_pread(fd, buffer, size, offset);
}

int __wrap_sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *limit)
{
	int caught = __real_sigtimedwait(signals, info, limit), error = errno;
	char grows[PATH_MAX];

	snprintf(grows, sizeof(grows), "%s" PROC "stat.grows", getenv("FAKE_ROOT") ?: "");
	if (map && !access(grows, F_OK))
		fill_map(PROC "stat");
	errno = error;
	return caught;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	time_t slept = getenv("FAKE_ROOT") && (clock == CLOCK_BOOTTIME || clock == CLOCK_REALTIME) ? number_in("/slept") : 0;
	int error = __real_clock_gettime(clock, time);

	time->tv_sec += slept;
	return error;
}

int __wrap_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
	const char *root = getenv("FAKE_ROOT") ?: "";
	char fake[PATH_MAX];
	int error;

	snprintf(fake, sizeof(fake), "%s%s", root, pattern);
	error = __real_glob(fake, flags, on_error, found);
	for (size_t i = 0; !error && i < found->gl_pathc; i++)
		memmove(found->gl_pathv[i], found->gl_pathv[i] + strlen(root), strlen(found->gl_pathv[i]) - strlen(root) + 1);
	return error;
}

void __wrap_processor_read(struct processor *processor)
{
	FILE *file = getenv("FAKE_ROOT") ? open_text("/processor") : NULL;
	int vendor, guest, has_aperf;

	if (!file || fscanf(file, "%d %d %d", &vendor, &guest, &has_aperf) != 3)
		__real_processor_read(processor);
	else
		*processor = (struct processor){ .identity = { .vendor = vendor, .guest = guest }, .has_aperf = has_aperf };
	if (file)
		fclose(file);
}

int __wrap_open(const char *path, int flags, ...)
{
	const char *root = getenv("FAKE_ROOT");
	va_list arguments;
	mode_t mode;

	if (root && !strcmp(path, PROC "map"))
		return open_map(root);
	if (root && !strcmp(path, PROC "now"))
		return open_now(root);
	if (root && *path == '/' && !(flags & O_CREAT))
		return open_fake(root, path, flags);
	va_start(arguments, flags);
	mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return __real_open(path, flags, mode);
}
