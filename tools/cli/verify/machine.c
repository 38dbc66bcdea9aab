// SPDX-License-Identifier: GPL-2.0-only
/* Reads the processor, its MSRs and the kernel's files. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "verify.h"

struct processor processor;

/* Knights Landing and Knights Mill count once in 1024. */
double clocks_per_count(void)
{
	const struct cpuclk_identity *own = &processor.identity;

	return own->vendor == CPUCLK_INTEL && own->family == 6 && (own->model == 0x57 || own->model == 0x85) ? 1024 : 1;
}

bool has_read_only_pair(void)
{
	return processor.identity.ext7_edx >> 10 & 1;
}

const char *text_of(const char *format, ...)
{
	static __thread char line[256];
	char path[PATH_MAX], *text;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	text = file_text(path);
	snprintf(line, sizeof(line), "%.*s", (int)strcspn(text ?: "", "\n"), text ?: "");
	free(text);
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

void spin_until(uint64_t ns)
{
	while (raw_ns() < ns)
		for (int i = 0; i < 100; i++)
			__asm__ __volatile__(".rept 200; nop; .endr");
}

void move_to(int cpu)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {};

	CPU_SET_S(cpu, sizeof(mask), mask);
	if (sched_setaffinity(0, sizeof(mask), mask))
		die("CPU %d has gone; keep the CPUs online, and try again", cpu);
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
		die("cannot read MSR %#x; keep the CPUs online, and try again", pair);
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
			   &r.total[APERF], &r.total[MPERF]) != 3) {
			need_pair(msr, MSR_PAIR, r.after);
			report(FAIL, "counters", "the module has no sample for cpu%d, as where a counter stands still", cpu);
			exit(report_result(false));
		}
		if (!i || r.after[MPERF] - r.before[MPERF] < best.after[MPERF] - best.before[MPERF])
			best = r;
	}
	best.resets = strtoull(text_of(SYS "cpu%d/resets", cpu), NULL, 10);
	best.aperf_estimated = strtoull(text_of(SYS "cpu%d/aperf_estimated", cpu), NULL, 10);
	return best;
}
