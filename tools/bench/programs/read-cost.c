// SPDX-License-Identifier: GPL-2.0-only
/*
 * For "make bench", in a guest where a nanosecond is an instruction: prints what each
 * way of reading the whole machine's clocks costs for each CPU. Files stay open.
 */
#include "cpuclk.h"
#include "tests/programs/event.h"

#define MAX_CPUS 256
#define ROUNDS 9
#define READS 4
#define READS_IN_A_ROW 50

static int cpus, msr_fds[MAX_CPUS], group_fds[MAX_CPUS];
static char text[MAX_CPUS * 4096];

static void read_file(int fd)
{
	off_t at = 0;
	ssize_t length;

	while ((length = pread(fd, text + at, sizeof(text) - at, at)) > 0)
		at += length;
	if (length < 0)
		err(1, "read");
	text[at] = '\0';
}

/* A monitor knows that a short read of one of the module's tables is all of it. */
static void read_table(int fd)
{
	if (pread(fd, text, sizeof(text), 0) <= 0)
		err(1, "read");
}

static struct cpuclk_machine *machine;

static void read_map(int unused __attribute__((unused)))
{
	static struct cpuclk_cpu rows[MAX_CPUS];

	if (cpuclk_machine_read(machine, rows, MAX_CPUS) != cpus)
		errx(1, "cpuclk_machine_read failed");
}

static void read_device(int unused __attribute__((unused)))
{
	for (int cpu = 0; cpu < cpus; cpu++) {
		read_msr(msr_fds[cpu], 0x10);
		read_msr(msr_fds[cpu], MSR_APERF);
		read_msr(msr_fds[cpu], MSR_MPERF);
	}
}

static void read_groups(int unused __attribute__((unused)))
{
	for (int cpu = 0; cpu < cpus; cpu++)
		if (read(group_fds[cpu], text, 64) <= 0)
			err(1, "reading a group");
}

static void open_groups(void)
{
	static const char *const names[] = { "tsc", "aperf", "mperf" };

	for (int cpu = 0; cpu < cpus; cpu++) {
		for (int i = 0; i < 3; i++) {
			struct perf_event_attr attr = named_event("msr", names[i]);
			int fd;

			attr.read_format = PERF_FORMAT_GROUP;
			fd = open_event(&attr, -1, cpu, i ? group_fds[cpu] : -1);
			if (fd < 0)
				err(1, "msr/%s/", names[i]);
			if (!i)
				group_fds[cpu] = fd;
		}
	}
}

static uint64_t counter_reads(void)
{
	uint64_t sum = 0;

	for (int cpu = 0; cpu < cpus; cpu++)
		sum += read_msr(msr_fds[cpu], COUNTER_READS);
	return sum;
}

/* Cross-CPU calls and reschedules, on all CPUs. */
static uint64_t count_ipis(void)
{
	int fd = open("/proc/interrupts", O_RDONLY);
	uint64_t sum = 0;

	read_file(fd);
	close(fd);
	for (int row = 0; row < 2; row++) {
		char *at = strstr(text, row ? "CAL:" : "RES:") + 4;

		for (int cpu = 0; cpu < cpus; cpu++)
			sum += strtoull(at, &at, 10);
	}
	return sum;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
	qsort(values, ROUNDS, sizeof(*values), ascending);
	return values[ROUNDS / 2] / READS / cpus;
}

/* Returns the instructions. */
static double measure(const char *name, void (*read_all)(int fd))
{
	double instructions[ROUNDS], reads[ROUNDS], calls[ROUNDS];
	int fd = open(name, O_RDONLY);

	read_all(fd);
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t reads_before = counter_reads(), calls_before, start;

		usleep(2000);
		calls_before = count_ipis();
		start = now_ns();
		for (int i = 0; i < READS; i++)
			read_all(fd);
		instructions[round] = now_ns() - start;
		calls[round] = count_ipis() - calls_before;
		reads[round] = counter_reads() - reads_before;
	}
	printf("%4d  %-20s %12.0f %14.1f %11.2f\n", cpus, name, median(instructions), median(reads),
	       median(calls));
	return median(instructions);
}

/* The mean of many reads with no pause between them, each to the end of the file. */
static double in_a_row(const char *name, void (*read_all)(int fd))
{
	int fd = open(name, O_RDONLY);
	uint64_t start = now_ns();

	for (int i = 0; i < READS_IN_A_ROW; i++)
		read_all(fd);
	return (double)(now_ns() - start) / READS_IN_A_ROW / cpus;
}

int main(int argc, char **argv __attribute__((unused)))
{
	double ours;

	cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pin(0);
	if (argc > 1) {
		ours = in_a_row("/proc/cpuclk/stat", read_file);
		open_groups();
		printf("%.0f %.0f\n", ours, in_a_row("", read_groups));
		return 0;
	}
	for (int cpu = 0; cpu < cpus; cpu++)
		msr_fds[cpu] = open_msr(cpu);
	puts("CPUs  way                  instructions  counter reads  interrupts");
	measure("/proc/cpuinfo", read_file);
	measure("/dev/cpu/N/msr", read_device);
	measure("/proc/cpuclk/now", read_table);
	measure("/proc/cpuclk/stat", read_table);
	if (cpuclk_machine_open(&machine, CPUCLK_MACHINE_NOW))
		errx(1, "cpuclk_machine_open failed");
	measure("the map, sampled now", read_map);
	cpuclk_machine_close(machine);
	if (cpuclk_machine_open(&machine, 0))
		errx(1, "cpuclk_machine_open failed");
	ours = measure("cpuclk_machine_read", read_map);
	open_groups();
	printf("%4d  the msr PMU takes %.0f times the map's\n", cpus,
	       measure("the msr PMU", read_groups) / ours);
	return 0;
}
