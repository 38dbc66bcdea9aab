// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "file.h"
#include "topology.h"

#define CPU_DIR "/sys/devices/system/cpu/"
#define MAX_NODES 1024

/* The kernel writes an empty list as a blank line, or as "(null)". */
static bool read_list(const char *path, struct cpu_list *cpus)
{
	char *text = file_text(path);
	bool found = text;

	if (!found || scan_cpus(text, cpus))
		memset(cpus, 0, sizeof(*cpus));
	free(text);
	return found;
}

bool cpus_present(struct cpu_list *cpus)
{
	return read_list(CPU_DIR "present", cpus);
}

bool cpus_online(struct cpu_list *cpus)
{
	return read_list(CPU_DIR "online", cpus);
}

void cpus_isolated(struct cpu_list *cpus)
{
	static const char *const paths[] = {
		CPU_DIR "isolated", CPU_DIR "nohz_full", "/sys/fs/cgroup/cpuset.cpus.isolated",
	};
	struct cpu_list more;

	memset(cpus, 0, sizeof(*cpus));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		read_list(paths[i], &more);
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			cpus->has[cpu] |= more.has[cpu];
	}
}

static int read_id(int cpu, const char *name)
{
	double id = file_value_at(CPU_DIR "cpu%d/topology/%s", cpu, name);

	return id <= INT_MAX ? id : -1;
}

/* The CPU's folder has a link to its NUMA node. A kernel without NUMA has one node. */
static int find_node(int cpu)
{
	struct cpu_list nodes;
	char path[64];

	if (!read_list("/sys/devices/system/node/online", &nodes))
		return 0;
	for (int node = 0; node < MAX_NODES; node++) {
		if (!nodes.has[node])
			continue;
		snprintf(path, sizeof(path), CPU_DIR "cpu%d/node%d", cpu, node);
		if (file_inode(path))
			return node;
	}
	return -1;
}

/* Intel's bit for that, and AMD's. */
static bool is_hybrid(void)
{
	unsigned int eax, ebx, ecx, edx;

	return (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && edx & 1 << 15) ||
	       (__get_cpuid_count(0x80000026, 0, &eax, &ebx, &ecx, &edx) && eax & 1 << 30);
}

/* Without the module: Intel's hybrid processors have a PMU for each type of core. */
static const char *core_type_by_pmu(int cpu)
{
	static const struct {
		const char *path, *type;
	} pmus[] = {
		{ "/sys/bus/event_source/devices/cpu_core/cpus", "performance" },
		{ "/sys/bus/event_source/devices/cpu_atom/cpus", "efficiency" },
		{ "/sys/bus/event_source/devices/cpu_lowpower/cpus", "efficiency" },
	};
	struct cpu_list cpus;

	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++)
		if (read_list(pmus[i].path, &cpus) && cpus.has[cpu])
			return pmus[i].type;
	return is_hybrid() ? "unknown" : "uniform";
}

void topology_read(int cpu, struct topology *topology)
{
	char *type = file_text_at("/sys/kernel/cpuclk/cpu%d/core_type", cpu);

	topology->package = read_id(cpu, "physical_package_id");
	topology->die = read_id(cpu, "die_id");
	topology->core = read_id(cpu, "core_id");
	topology->node = find_node(cpu);
	if (!type || sscanf(type, "%23[a-z_]", topology->core_type) != 1)
		strcpy(topology->core_type, core_type_by_pmu(cpu));
	free(type);
}
