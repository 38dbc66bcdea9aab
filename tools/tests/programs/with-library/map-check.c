// SPDX-License-Identifier: GPL-2.0-only
/* Reads /proc/cpuclk/map through the library, and checks what the map promises. */
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "cpuclk.h"
#include "model.h"

#define MAP "/proc/cpuclk/map"
#define ROOM 16

#define CHECK(condition) \
	((condition) ? (void)0 : errx(1, "line %d: not %s", __LINE__, #condition))

static struct cpuclk_machine *machine;
static struct cpuclk_cpu cpus[ROOM];

static int read_all(void)
{
	return cpuclk_machine_read(machine, cpus, ROOM);
}

/* As /proc/cpuclk/stat has them. */
static void print_rows(void)
{
	int count = read_all();

	if (count < 0)
		errx(1, "error %d", count);
	for (int i = 0; i < count; i++) {
		const struct cpuclk_cpu *cpu = &cpus[i];

		printf("%u %s ", cpu->cpu, cpu->state);
		if (!(cpu->flags & CPUCLK_CPU_COUNTED)) {
			puts("- - - - - - - -");
			continue;
		}
		printf("%lu %lu %lu %lu ", cpu->time_ns, cpu->tsc, cpu->aperf, cpu->mperf);
		printf(cpu->freq_khz ? "%lu" : "-", cpu->freq_khz);
		printf(" %lu %lu %lu\n", cpu->resets, cpu->aperf_estimated, cpu->mperf_estimated);
	}
}

static void room(void)
{
	int count = read_all();

	memset(cpus, 0x55, sizeof(cpus));
	CHECK(count > 1 && cpuclk_machine_read(machine, NULL, 0) == count);
	CHECK(cpuclk_machine_read(machine, cpus, 1) == count);
	CHECK(cpus[0].cpu == 0 && !cpus[0].reserved[3] && cpus[1].cpu == 0x55555555);
	CHECK(cpuclk_machine_read(machine, NULL, 1) == -EINVAL);
	CHECK(cpuclk_machine_read(NULL, cpus, 1) == -EINVAL);
	cpuclk_machine_close(machine);
	CHECK(cpuclk_machine_open(&machine, 0x80000000) == -EINVAL && !machine);
}

/* In seccomp's strict mode the kernel kills a program for nearly any system call. */
static void no_calls(void)
{
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
	for (int i = 0; i < 1000; i++)
		if (read_all() <= 0)
			syscall(SYS_exit, 1);
	syscall(SYS_exit, 0);
}

static void read_only(void)
{
	int fd = open(MAP, O_RDONLY), memory = open("/proc/self/mem", O_RDWR);

	CHECK(fd >= 0 && memory >= 0 && open(MAP, O_RDWR) < 0);
	for (int sharing = MAP_SHARED; sharing <= MAP_PRIVATE; sharing++) {
		char *map = mmap(NULL, 4096, PROT_READ, sharing, fd, 0);

		CHECK(map != MAP_FAILED && mprotect(map, 4096, PROT_READ | PROT_WRITE));
		CHECK(pwrite(memory, "x", 1, (off_t)map) < 0 && *map == 1);
		CHECK(mremap(map, 4096, 1 << 20, MREMAP_MAYMOVE) == MAP_FAILED);
		CHECK(mmap(NULL, 4096, PROT_READ | PROT_WRITE, sharing, fd, 0) == MAP_FAILED);
		CHECK(mmap(NULL, 1 << 20, PROT_READ, sharing, fd, 0) == MAP_FAILED);
		CHECK(mmap(NULL, 4096, PROT_READ, sharing, fd, 1 << 20) == MAP_FAILED);
	}
}

/* CPU 1 never halts and is sampled without pause, so every total is to rise with its time. */
static void whole_samples(void)
{
	struct cpuclk_cpu last;
	int samples = 0;

	read_all();
	for (last = cpus[1]; samples < 3000; last = cpus[1]) {
		bool is_new;

		CHECK(read_all() > 1 && cpus[1].time_ns >= last.time_ns);
		is_new = cpus[1].time_ns > last.time_ns;
		CHECK(is_new == (cpus[1].tsc > last.tsc) && is_new == (cpus[1].aperf > last.aperf));
		CHECK(is_new == (cpus[1].mperf > last.mperf));
		CHECK(labs((long)(cpus[1].mperf - last.mperf - cpus[1].tsc + last.tsc)) < 2000);
		samples += is_new;
	}
}

static void reload(void)
{
	int fd = open(MAP, O_RDONLY);
	const uint32_t *header = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);

	CHECK(header != MAP_FAILED && header[5] == 1 && read_all() > 0);
	CHECK(!system("rmmod cpuclk"));
	CHECK(header[0] == 1 && header[5] == 0);
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
	CHECK(read_all() == -ENODEV && read_all() == -ENODEV);
	CHECK(!system("insmod /work/cpuclk.ko"));
	CHECK(read_all() > 0 && cpus[0].flags == (CPUCLK_CPU_COUNTED | CPUCLK_CPU_GAP));
	CHECK(read_all() > 0 && cpus[0].flags == CPUCLK_CPU_COUNTED);
	CHECK(!system("rmmod cpuclk && insmod /work/cpuclk.ko"));
	CHECK(read_all() == -ENODEV && read_all() > 0);
	CHECK(header[0] == 1 && header[5] == 0);
}

static double to_us(uint64_t mperf)
{
	return mperf * 1e6 / cpus[0].mperf_hz;
}

/* Prints CPU 1's samples in a second, and the least running time and time between two, in us. */
static void steps(void)
{
	uint64_t least_mperf = UINT32_MAX, least_ns = UINT32_MAX, end = now_ns() + 1000000000;
	struct cpuclk_cpu last;
	int samples = 0;

	for (read_all(); last = cpus[1], now_ns() < end; usleep(300)) {
		CHECK(read_all() > 1);
		if (!memcmp(&last.time_ns, &cpus[1].time_ns, 8 * sizeof(uint64_t)))
			continue;
		samples++;
		least_ns = MIN(least_ns, cpus[1].time_ns - last.time_ns);
		if (cpus[1].aperf != last.aperf || cpus[1].freq_khz != last.freq_khz)
			least_mperf = MIN(least_mperf, cpus[1].mperf - last.mperf);
	}
	printf("%d %.0f %lu\n", samples, to_us(least_mperf), least_ns / 1000);
}

/* Works on CPU 1 for 50 ms, waits elsewhere, and prints the work that is public and its age, in us. */
static void work_and_wait(int cpu, useconds_t us)
{
	uint64_t mperf;

	pin(0);
	usleep(200000);
	read_all();
	mperf = cpus[1].mperf;
	pin(1);
	/* It ends within the interval that it starts in. */
	usleep(110000 - now_ns() / 1000 % 100000);
	burn_until(now_ns() + 50000000);
	pin(cpu);
	usleep(us);
	read_all();
	printf("%.0f %lu\n", to_us(cpus[1].mperf - mperf), (now_ns() - cpus[1].time_ns) / 1000);
}

static void after_sleep(void)
{
	work_and_wait(0, 630000);
}

static void from_isolated(void)
{
	work_and_wait(2, 90000);
}

/* What the library of release 0.2 does for CPUCLK_MACHINE_NOW, by the offsets of the ABI. */
static void fresh_by_hand(void)
{
	const char *map = mmap(NULL, 4096, PROT_READ, MAP_SHARED, open(MAP, O_RDONLY), 0);
	int now = open("/proc/cpuclk/now", O_RDONLY);
	const uint32_t *header = (const void *)map;

	CHECK(map != MAP_FAILED);
	for (int i = 0; i < 100; i++) {
		const char *slot = map + header[1] + header[2];
		uint64_t start = now_ns(), time_ns;

		CHECK(pread(now, &time_ns, 0, 0) == 0);
		memcpy(&time_ns, slot + 64 + *(const uint32_t *)slot % 2 * header[3], 8);
		CHECK(time_ns >= start && time_ns <= now_ns());
	}
}

/* How many samples each CPU has had. */
static void sequences(void)
{
	const uint32_t *header = mmap(NULL, 4096, PROT_READ, MAP_SHARED, open(MAP, O_RDONLY), 0);

	CHECK(header != MAP_FAILED);
	for (uint32_t cpu = 0; cpu < header[4] && cpu < ROOM; cpu++)
		printf("%u\n", header[(header[1] + cpu * header[2]) / 4]);
}

static void keep_sampling(void)
{
	int fd = open("/proc/cpuclk/now", O_RDONLY);
	char byte;

	while (pread(fd, &byte, 1, 0) == 1)
		;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} checks[] = {
		{ "rows", print_rows }, { "room", room }, { "no-calls", no_calls },
		{ "read-only", read_only }, { "whole-samples", whole_samples },
		{ "reload", reload }, { "keep-sampling", keep_sampling }, { "steps", steps },
		{ "after-sleep", after_sleep }, { "fresh-by-hand", fresh_by_hand },
		{ "sequences", sequences }, { "from-isolated", from_isolated },
	};
	int error = cpuclk_machine_open(&machine, argc > 2 ? atoi(argv[2]) : 0);

	if (error)
		errx(1, "error %d: %s", error, cpuclk_strerror(error));
	for (size_t i = 0; argc > 1 && i < sizeof(checks) / sizeof(*checks); i++) {
		if (!strcmp(argv[1], checks[i].name)) {
			checks[i].run();
			return 0;
		}
	}
	errx(2, "usage: map-check CHECK [FLAGS]");
}
