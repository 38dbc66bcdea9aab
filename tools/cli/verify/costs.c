// SPDX-License-Identifier: GPL-2.0-only
/* What the module costs in real time, which the model cannot tell. Each figure is the least of many tries. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "verify.h"

/* A register within the core, whose read costs next to nothing. */
#define MSR_FS_BASE	0xc0000100
#define TRIES		25
#define READS		10
#define ROUND_TRIPS	50
/* At the default interval, this is a thousandth of a CPU. */
#define MAX_SAMPLE_NS	100000

static int there[2], back[2];

/* NAN where the read fails. */
static double read_ns(int fd, off_t offset, size_t size)
{
	double least = INFINITY;
	char buffer[128];

	for (int try = 0; try < TRIES; try++) {
		uint64_t start_ns = raw_ns();

		for (int i = 0; i < READS; i++)
			if (pread(fd, buffer, size, offset) <= 0)
				return NAN;
		least = fmin(least, (double)(raw_ns() - start_ns) / READS);
	}
	return least;
}

static void measure_reads(int cpu)
{
	static const uint32_t sampled[] = { MSR_PAIR + MPERF, MSR_PAIR + APERF, 0x19a, 0x19c, 0x1b1, 0x64f };
	int msr = open_msr(cpu, O_RDONLY), count = processor.identity.vendor == CPUCLK_INTEL ? ARRAY_SIZE(sampled) : COUNTERS;
	double call_ns = read_ns(msr, MSR_FS_BASE, sizeof(uint64_t));
	char text[256] = "", *end = text;

	for (int i = 0; i < count; i++) {
		double ns = read_ns(msr, sampled[i], sizeof(uint64_t)) - call_ns;

		if (!isnan(ns))
			end += sprintf(end, "%s%#x %.0f", end == text ? "" : ", ", sampled[i], fmax(ns, 0));
	}
	report(FOUND, "read cost", "nanoseconds for MSR %s", text);
	close(msr);
}

static double file_ns(int cpu, const char *name)
{
	char *path = format_text(SYS "cpu%d/%s", cpu, name);
	int fd = file_open(path);
	double ns = read_ns(fd, 0, 128);

	free(path);
	close(fd);
	return ns;
}

/* A read of "core_type" takes the same way through sysfs, but no sample. */
static void measure_sample(int cpu)
{
	double ns = file_ns(cpu, "sample") - file_ns(cpu, "core_type");

	report(ns <= MAX_SAMPLE_NS ? PASS : FAIL, "sample cost", "%.0f ns, with its text (limit %d)", ns, MAX_SAMPLE_NS);
}

static void *echo(void *unused __attribute__((unused)))
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		continue;
	return NULL;
}

/* Of one switch between this thread and echo(), with the pipe's own work. */
static double switch_ns(void)
{
	double least = INFINITY;
	char byte = 0;

	for (int try = 0; try < TRIES; try++) {
		uint64_t start_ns = raw_ns();

		for (int i = 0; i < ROUND_TRIPS; i++)
			if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
				return NAN;
		least = fmin(least, (raw_ns() - start_ns) / 2.0 / ROUND_TRIPS);
	}
	return least;
}

static void measure_switch(int cpu)
{
	pthread_t thread;
	double plain_ns;
	int counter;

	/* Else a wake preempts the waker in some phases and not in others, which costs more than the count. echo() inherits this. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	if (pipe(there) || pipe(back) || thread_start_on(cpu, &thread, echo, NULL))
		die("cannot start a thread on CPU %d; keep the CPUs online, and try again", cpu);
	plain_ns = switch_ns();
	counter = file_open("/proc/cpuclk/thread");
	if (counter < 0)
		report(SKIP, "switch cost", "the module counts no threads on this kernel");
	else
		report(FOUND, "switch cost", "%+.0f ns for a thread that is counted, on top of %.0f", switch_ns() - plain_ns, plain_ns);
	close(counter);
	close(there[1]);
	pthread_join(thread, NULL);
}

void measure_costs(int cpu)
{
	move_to(cpu);
	measure_reads(cpu);
	measure_sample(cpu);
	measure_switch(cpu);
}
