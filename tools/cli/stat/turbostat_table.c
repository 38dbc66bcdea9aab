// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/sensors.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "turbostat.h"

struct turbostat_row {
	/* NULL in the summary. */
	const struct cpu *cpu;
	const struct rates *rates;
	/* How long the read took, and the time of day. */
	const char *read_us;
	uint64_t time_us;
};

/* By the CPU's number. */
static struct {
	bool known;
	unsigned int id;
} apics[MAX_CPUS];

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

/* The older kind of ID is the low byte of the newer, so @mask tells them apart. */
static struct cell apic_cell(const struct cpu *cpu, unsigned int mask)
{
	/* The kernel lists only the CPUs that are online. */
	if (cpu && !apics[cpu->number].known)
		read_apics();
	return cpu && apics[cpu->number].known ? cell_integer(apics[cpu->number].id & mask) : UNKNOWN;
}

#define CPU_ID(row, member) cell_id((row)->cpu ? (row)->cpu->member : -1)

static struct cell sensor_cell(const struct turbostat_row *row, enum sensor_kind kind)
{
	return cell_number(sensors_value(kind, row->cpu ? row->cpu->topology.package : ANY_PLACE,
					 row->cpu && kind == CORE_CELSIUS ? row->cpu->topology.core : ANY_PLACE));
}

/* Scripts expect a number in each cell, and turbostat divides however few the counts are. */
static double busy_hz(const struct rates *rates)
{
	return rates->busy_hz ?: rates->busy ? rates->avg_hz / rates->busy : 0;
}

/* rint() rounds a half to even, as turbostat's printf() does. */
void turbostat_columns(struct table_writer *table, const void *data)
{
	const struct turbostat_row *row = data;

	COLUMN(table, cell_text(row->read_us), "usec");
	COLUMN(table, cell_integer(row->time_us), "Time_Of_Day_Seconds", .decimals = 6);
	COLUMN(table, CPU_ID(row, topology.package), "Package");
	COLUMN(table, CPU_ID(row, topology.die), "Die");
	COLUMN(table, CPU_ID(row, topology.node), "Node");
	COLUMN(table, CPU_ID(row, topology.core), "Core");
	COLUMN(table, CPU_ID(row, number), "CPU");
	COLUMN(table, apic_cell(row->cpu, 0xff), "APIC");
	COLUMN(table, apic_cell(row->cpu, ~0U), "X2APIC");
	COLUMN(table, cell_number(rint(row->rates->avg_hz / 1e6)), "Avg_MHz");
	COLUMN(table, cell_number(rint(row->rates->busy * 1e4) / 100), "Busy%", .decimals = 2);
	COLUMN(table, cell_number(rint(busy_hz(row->rates) / 1e6)), "Bzy_MHz");
	COLUMN(table, cell_number(rint(row->rates->tsc_hz / 1e6)), "TSC_MHz");
	COLUMN(table, sensor_cell(row, CORE_CELSIUS), "CoreTmp");
	COLUMN(table, sensor_cell(row, PACKAGE_CELSIUS), "PkgTmp");
	COLUMN(table, sensor_cell(row, PACKAGE_WATTS), "PkgWatt", .decimals = 2);
	COLUMN(table, sensor_cell(row, CORE_WATTS), "CorWatt", .decimals = 2);
	COLUMN(table, sensor_cell(row, RAM_WATTS), "RAMWatt", .decimals = 2);
	/* Stays last. turbostat ends each of its two times with a tab, even where nothing follows. */
	COLUMN(table, cell_text(""), NULL);
}

/* turbostat shows an ID where any is above 0, but the node only where a package has several. */
void turbostat_hide_absent(struct table_writer *table, bool summary_only)
{
	uint64_t absent = table_find(table, TURBOSTAT_TOPOLOGY), apic = table_find(table, "APIC X2APIC");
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
		absent &= ~(table_find(table, place->package > 0 ? "Package" : "") |
			    table_find(table, place->die > 0 ? "Die" : "") |
			    table_find(table, sibling >= 0 && places[sibling].node != place->node ? "Node" : "") |
			    table_find(table, place->core > 0 ? "Core" : "") |
			    table_find(table, count++ ? "CPU" : ""));
	}
	if (table->shown & apic && !read_apics())
		absent |= apic;
	table->shown &= ~absent;
}

uint64_t turbostat_open_sensors(struct table_writer *table, const struct cpu_list *named)
{
	static const char *const columns[] = {
		[CORE_CELSIUS] = "CoreTmp", [PACKAGE_CELSIUS] = "PkgTmp", [THROTTLE_CELSIUS] = "",
		[PACKAGE_WATTS] = "PkgWatt", [CORE_WATTS] = "CorWatt", [RAM_WATTS] = "RAMWatt",
	};
	unsigned int kinds = 0;
	struct cpu_list spared;
	uint64_t absent = 0;

	for (size_t kind = 0; kind < ARRAY_SIZE(columns); kind++)
		kinds |= !!(table->shown & table_find(table, columns[kind])) << kind;
	cpus_isolated(&spared);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		spared.has[cpu] &= !named->has[cpu];
	if (kinds)
		sensors_open(kinds, &spared);
	for (size_t kind = 0; kind < ARRAY_SIZE(columns); kind++)
		if (!sensors_have(kind))
			absent |= table->shown & table_find(table, columns[kind]);
	table->shown &= ~absent;
	return absent;
}

static int compare_rows(const void *left, const void *right)
{
	const struct cpu *a = *(struct cpu *const *)left, *b = *(struct cpu *const *)right;

	return compare_packages(a, b) ?: a->topology.node - b->topology.node ?:
	       compare_cores(a, b) ?: a->number - b->number;
}

void turbostat_print_rows(struct table_writer *table, const struct interval *interval)
{
	uint64_t shown = table->shown, of_core = table_find(table, "CoreTmp");
	uint64_t of_package = table_find(table, TURBOSTAT_POWER) & ~of_core;
	const struct cpu *last = NULL;
	char read_us[24];
	struct turbostat_row row = { NULL, &interval->summary, read_us, clock_ns(CLOCK_REALTIME) / 1000 };

	sprintf(read_us, "%5" PRIu64, (clock_ns(CLOCK_MONOTONIC) - interval->end_ns) / 1000);
	if (!(shown & ~table_find(table, "usec Time_Of_Day_Seconds")))
		table->shown |= 1ULL << (table->count - 1);
	table_print_row(table, &row);
	qsort(interval->cpus, interval->count, sizeof(*interval->cpus), compare_rows);
	for (int i = 0; i < interval->count; i++) {
		row.cpu = interval->cpus[i];
		row.rates = &row.cpu->track.rates;
		if (!row.rates->known)
			continue;
		/* As in turbostat, only the first row of a core or a package goes on to its columns. */
		if (shown & (of_core | of_package))
			table->shown = shown & ~(last && !compare_cores(last, row.cpu) ? of_core : 0) &
				       ~(last && !compare_packages(last, row.cpu) ? of_package : 0);
		if (table->shown)
			table_print_row(table, &row);
		last = row.cpu;
	}
	table->shown = shown;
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
