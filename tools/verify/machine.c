// SPDX-License-Identifier: GPL-2.0-only
/* Reads the processor, its MSRs and the kernel's files. */
#include <cpuid.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lib/system/scan.h"
#include "verify.h"

enum { EAX, EBX, ECX, EDX };

/* A leaf that the processor lacks gives 0. */
static uint32_t cpuid(uint32_t leaf, int reg)
{
	uint32_t regs[4] = {};

	__get_cpuid(leaf, &regs[EAX], &regs[EBX], &regs[ECX], &regs[EDX]);
	return regs[reg];
}

struct processor identify(void)
{
	uint32_t vendor[] = { cpuid(0, EBX), cpuid(0, EDX), cpuid(0, ECX) }, brand[12];
	uint32_t signature = cpuid(1, EAX);
	struct processor p = {
		.family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
		.model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0),
		.stepping = signature & 0xf,
		.guest = cpuid(1, ECX) >> 31,
		.ro_pair = cpuid(0x80000007, EDX) >> 10 & 1,
		.rdpru = cpuid(0x80000008, EBX) >> 4 & 1,
		.clocks_per_count = 1,
	};

	for (int i = 0; i < 12; i++)
		brand[i] = cpuid(0x80000002 + i / 4, i % 4);
	memcpy(p.vendor, vendor, sizeof(vendor));
	memcpy(p.brand, brand, sizeof(brand));
	/* Knights Landing and Knights Mill */
	if (!strcmp(p.vendor, "GenuineIntel") && p.family == 6 &&
	    (p.model == 0x57 || p.model == 0x85))
		p.clocks_per_count = 1024;
	return p;
}

const char *text_of(const char *format, ...)
{
	static __thread char line[4096];
	char path[PATH_MAX];
	va_list arguments;
	FILE *file;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	file = fopen(path, "re");
	if (!file || !fgets(line, sizeof(line), file))
		line[0] = '\0';
	if (file)
		fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

bool write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "r+e");

	if (!file)
		return false;
	fputs(text, file);
	return !fclose(file);
}

double number_of(const char *path)
{
	const char *text = text_of("%s", path);

	return *text ? atof(text) : NAN;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void spin_until(uint64_t ns)
{
	while (now_ns() < ns)
		for (int i = 0; i < 100; i++)
			__asm__ __volatile__(".rept 200; nop; .endr");
}

static bool is_listed(const char *name, int cpu)
{
	struct cpu_list cpus;

	return !scan_cpus(text_of("/sys/devices/system/cpu/%s", name), &cpus) && cpus.has[cpu];
}

/* The module's word is not enough: it calls no CPU stale that the reader runs on. */
bool is_isolated(int cpu)
{
	return is_listed("nohz_full", cpu) || is_listed("isolated", cpu) ||
	       !strcmp(text_of(SYS "cpu%d/state", cpu), "stale");
}

bool move_to(int cpu)
{
	cpu_set_t *set = CPU_ALLOC(cpu + 1);
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	bool moved;

	if (!set)
		err(1, "CPU %d", cpu);
	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	moved = !sched_setaffinity(0, size, set);
	CPU_FREE(set);
	return moved;
}

int open_msr(int cpu, int flags)
{
	char path[32];
	int msr;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	msr = open(path, flags | O_CLOEXEC);
	if (msr < 0)
		err(1, "the raw counters need the msr driver (\"modprobe msr\"): %s", path);
	return msr;
}

bool read_pair(int msr, uint32_t pair, uint64_t value[COUNTERS])
{
	for (int i = 0; i < COUNTERS; i++)
		if (pread(msr, &value[i], sizeof(*value), pair + i) != sizeof(*value))
			return false;
	return true;
}

void need_pair(int msr, uint32_t pair, uint64_t value[COUNTERS])
{
	if (!read_pair(msr, pair, value))
		err(1, "keep the CPUs online and try again: reading MSR %#x", pair);
}

/* The caller runs on @cpu. Of several tries, the least interrupted is the sharpest. */
struct reading take_reading(int cpu, int msr)
{
	struct reading best = {}, r;

	for (int i = 0; i < 8; i++) {
		const char *sample;

		need_pair(msr, MSR_PAIR, r.before);
		sample = text_of(SYS "cpu%d/sample", cpu);
		need_pair(msr, MSR_PAIR, r.after);
		if (sscanf(sample, "%" SCNu64 " %*s %" SCNu64 " %" SCNu64, &r.time_ns,
			   &r.total[APERF], &r.total[MPERF]) != 3)
			errx(1, "the module has no sample for CPU %d; " SEE_PROBE, cpu);
		if (!i || r.after[MPERF] - r.before[MPERF] < best.after[MPERF] - best.before[MPERF])
			best = r;
	}
	best.resets = strtoull(text_of(SYS "cpu%d/resets", cpu), NULL, 10);
	best.aperf_estimated = strtoull(text_of(SYS "cpu%d/aperf_estimated", cpu), NULL, 10);
	return best;
}
