// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "turbostat.h"

static const char *const headings[TS_COLUMNS] = {
	"usec", "Time_Of_Day_Seconds", "Package", "Die", "Node", "Core", "CPU", "APIC", "X2APIC",
	"Avg_MHz", "Busy%", "Bzy_MHz", "TSC_MHz",
};

/* By the CPU's number. */
static struct {
	bool known;
	unsigned int id;
} apics[MAX_CPUS];

unsigned int turbostat_find_columns(const char *name)
{
	if (is_name(name, "all"))
		return TS_ALL;
	if (is_name(name, "topology"))
		return TS_RANGE(TS_PACKAGE, TS_CPU);
	if (is_name(name, "frequency"))
		return TS_RANGE(TS_AVG_MHZ, TS_TSC_MHZ);
	for (int i = 0; i < TS_COLUMNS; i++)
		if (is_name(name, headings[i]))
			return 1 << i;
	return 0;
}

/* To ask CPUID, as turbostat does, one must run on each CPU. False where the kernel names none. */
static bool read_apics(void)
{
	char *text = file_text("/proc/cpuinfo"), *rest = text;
	unsigned int cpu = MAX_CPUS;
	bool found = false;

	while (rest) {
		const char *line = strsep(&rest, "\n");

		if (sscanf(line, "processor : %u", &cpu) != 1 && cpu < MAX_CPUS &&
		    sscanf(line, "apicid : %u", &apics[cpu].id) == 1)
			found = apics[cpu].known = true;
	}
	free(text);
	return found;
}

/* turbostat shows an ID where any is above 0, but the node only where a package has several. */
unsigned int turbostat_present_columns(unsigned int wanted, bool summary_only)
{
	unsigned int present = TS_ALL & ~TS_RANGE(TS_PACKAGE, TS_CPU);
	static struct topology places[MAX_CPUS];
	struct cpu_list online;
	int count = 0;

	cpus_online(&online);
	for (int cpu = 0; cpu < MAX_CPUS && !summary_only; cpu++) {
		struct topology *place = &places[count];
		int sibling = count - 1;

		if (!online.has[cpu])
			continue;
		topology_read(cpu, place);
		while (sibling >= 0 && places[sibling].package != place->package)
			sibling--;
		present |= (place->package > 0) << TS_PACKAGE | (place->die > 0) << TS_DIE |
			   (sibling >= 0 && places[sibling].node != place->node) << TS_NODE |
			   (place->core > 0) << TS_CORE | (count > 0) << TS_CPU;
		count++;
	}
	if (wanted & TS_RANGE(TS_APIC, TS_X2APIC) && !read_apics())
		present &= ~TS_RANGE(TS_APIC, TS_X2APIC);
	return wanted & present;
}

void turbostat_print_header(unsigned int shown, const char *separator)
{
	for (int i = 0; i < TS_COLUMNS; i++)
		if (shown & 1 << i)
			printf("%s%s", headings[i], shown >> i > 1 ? separator : "");
	putchar('\n');
}

/* Negative where it is unknown. */
static long get_id(enum turbostat_column column, const struct cpu *cpu)
{
	switch (column) {
	case TS_PACKAGE:
		return cpu->topology.package;
	case TS_DIE:
		return cpu->topology.die;
	case TS_NODE:
		return cpu->topology.node;
	case TS_CORE:
		return cpu->topology.core;
	case TS_CPU:
		return cpu->number;
	default:
		/* The kernel lists only the CPUs that are online. */
		if (!apics[cpu->number].known)
			read_apics();
		if (!apics[cpu->number].known)
			return -1;
		/* The older kind of ID is the low byte of the newer. */
		return apics[cpu->number].id & (column == TS_APIC ? 0xff : ~0U);
	}
}

/* @cpu is NULL for the summary. @times are the first two cells, which are the same in all rows. */
static void print_row(unsigned int shown, const char *times, const struct cpu *cpu,
		      const struct rates *rates)
{
	const double figures[] = {
		rates->avg_hz / 1e6, rates->busy * 100, rates->busy_hz / 1e6, rates->tsc_hz / 1e6,
	};

	fputs(times, stdout);
	for (int i = TS_PACKAGE; i < TS_COLUMNS; i++) {
		if (!(shown & 1 << i))
			continue;
		if (i >= TS_AVG_MHZ)
			printf("%.*f", i == TS_BUSY ? 2 : 0, figures[i - TS_AVG_MHZ]);
		else if (cpu && get_id(i, cpu) >= 0)
			printf("%ld", get_id(i, cpu));
		else
			putchar('-');
		if (shown >> i > 1)
			putchar('\t');
	}
	putchar('\n');
}

static int compare_rows(const void *left, const void *right)
{
	const struct cpu *a = *(struct cpu *const *)left, *b = *(struct cpu *const *)right;

	return compare_packages(a, b) ?: a->topology.node - b->topology.node ?:
	       compare_cores(a, b) ?: a->number - b->number;
}

void turbostat_print_rows(unsigned int shown, const struct interval *interval)
{
	uint64_t read_us = (clock_ns(CLOCK_MONOTONIC) - interval->end_ns) / 1000;
	uint64_t time_us = clock_ns(CLOCK_REALTIME) / 1000;
	char times[64] = "", *end = times;

	/* turbostat prints no empty row, and ends these two cells with a tab even if they are last. */
	if (!shown)
		return;
	if (shown & 1 << TS_USEC)
		end += sprintf(end, "%5" PRIu64 "\t", read_us);
	if (shown & 1 << TS_TIME_OF_DAY)
		sprintf(end, "%10" PRIu64 ".%06" PRIu64 "\t", time_us / 1000000, time_us % 1000000);

	print_row(shown, times, NULL, &interval->summary);
	qsort(interval->cpus, interval->count, sizeof(*interval->cpus), compare_rows);
	for (int i = 0; i < interval->count; i++)
		if (interval->cpus[i]->track.rates.known)
			print_row(shown, times, interval->cpus[i], &interval->cpus[i]->track.rates);
}

void turbostat_print_totals(const struct monitor *monitor)
{
	const struct cpu *last = NULL;

	for (int i = 0; i < monitor->count; i++) {
		const struct cpu *cpu = monitor->cpus[i];
		const struct cpuclk_cpu *sample = &cpu->track.sample;
		bool starts_core = !last || compare_cores(last, cpu);
		bool starts_package = !last || compare_packages(last, cpu);

		if (cpu->track.rates.offline || !(sample->flags & CPUCLK_CPU_COUNTED))
			continue;
		/* The flags are those of turbostat up to Linux 6.1. */
		printf("CPU: %d flags 0x%x\n", cpu->number, starts_core << 1 | starts_package << 2);
		printf("TSC: %016" PRIX64 "\naperf: %016" PRIX64 "\nmperf: %016" PRIX64 "\n",
		       sample->tsc, sample->aperf, sample->mperf);
		if (starts_core)
			printf("core: %d\n", cpu->topology.core);
		if (starts_package)
			printf("package: %d\n", cpu->topology.package);
		putchar('\n');
		last = cpu;
	}
}
