// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "lib/system/file.h"
#include "scene.h"

static void list_cpus(struct scene *scene, const struct cpu_list *named)
{
	bool all = named->all || !memchr(named->has, true, sizeof(named->has));
	static struct cpu_list present, online, isolated;

	if (!cpus_present(&present) || !cpus_online(&online))
		die("cannot list the CPUs in /sys/devices/system/cpu: %s; mount sysfs", strerror(errno));
	cpus_isolated(&isolated);
	scene->count = 0;
	memset(scene->by_number, 0, sizeof(scene->by_number));
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (named->has[cpu] && !present.has[cpu])
			errx(EXIT_USAGE, "--cpu: there is no CPU %d; 'lscpu' lists those here", cpu);
		if (!named->has[cpu] && !online.has[cpu])
			continue;
		scene->cpus = resize_array(scene->cpus, scene->count + 1, sizeof(*scene->cpus));
		scene->cpus[scene->count++] = (struct evidence){
			.cpu = cpu,
			.chosen = all || named->has[cpu],
			.named = named->has[cpu],
			.offline = !online.has[cpu],
			.isolated = isolated.has[cpu],
			.spared = isolated.has[cpu] && !named->has[cpu],
			.is_due = true,
			.was_due = true,
			.demand = NAN,
			.running = NAN,
		};
	}
	if (!scene->count)
		die("/sys/devices/system/cpu/online lists no CPU; mount the real sysfs");
	for_each_cpu(cpu, scene) {
		scene->by_number[cpu->cpu] = cpu;
		topology_read(cpu->cpu, &cpu->place);
		for (const struct evidence *earlier = scene->cpus; earlier < cpu; earlier++)
			if (topology_shares_core(&earlier->place, &cpu->place))
				cpu->core_mate = earlier;
	}
}

/* The types of chassis are those of SMBIOS. */
static enum machine_kind kind_of_machine(const struct scene *scene)
{
	double chassis = file_value_at("/sys/class/dmi/id/chassis_type");

	if (scene->processor.identity.guest)
		return MACHINE_GUEST;
	if ((chassis >= 8 && chassis <= 11) || chassis == 14 || (chassis >= 30 && chassis <= 32) ||
	    file_inode("/sys/class/power_supply/BAT0") || file_inode("/sys/class/power_supply/BAT1"))
		return MACHINE_LAPTOP;
	if (chassis == 17 || chassis == 23 || chassis == 25 || chassis == 28 || chassis == 29 ||
	    file_inode("/sys/class/ipmi/ipmi0"))
		return MACHINE_SERVER;
	return MACHINE_OTHER;
}

void scene_open(struct scene *scene, const struct cpu_list *named)
{
	list_cpus(scene, named);
	processor_read(&scene->processor);
	scene->kind = kind_of_machine(scene);
	scene->is_thorough = true;
}

/* What is read only when it is due stays. */
static void clear_evidence(struct scene *scene)
{
	for_each_cpu(cpu, scene)
		*cpu = (struct evidence){
			.cpu = cpu->cpu, .place = cpu->place, .core_mate = cpu->core_mate,
			.chosen = true, .isolated = cpu->isolated, .spared = cpu->spared, .was_due = cpu->is_due,
			.demand = cpu->demand, .running = NAN, .stays_awake = cpu->stays_awake, .policy = cpu->policy,
		};
	free(scene->quota_text);
	scene->quota_text = NULL;
	scene->quota = 0;
	scene->method = NULL;
	scene->is_thorough = false;
}

/* The kernel's accounts are read outside the counters at both ends. The recorder follows no quota but a program's. */
void scene_look(struct scene *scene, enum phase phase)
{
	bool has_program = scene->program || !scene->records;

	if (phase == NEXT)
		clear_evidence(scene);
	if (phase == BEGIN || phase == NEXT) {
		gather_firmware(scene, phase);
		gather_time(scene, phase);
		gather_clocks(scene, phase);
		gather_registers(scene, phase);
	}
	if (has_program)
		gather_program(scene, phase);
	if (phase == BEGIN || phase == NEXT)
		return;
	gather_clocks(scene, phase);
	gather_time(scene, phase);
	gather_registers(scene, phase);
	gather_firmware(scene, phase);
	if (phase != END)
		return;
	for_each_cpu(cpu, scene)
		if (!cpu->spared && cpu->is_due)
			cpufreq_read(cpu->cpu, &cpu->policy);
	reckon_clocks(scene);
	if (has_program)
		reckon_program(scene);
	reckon_lost_time(scene);
}

void scene_judge(struct scene *scene, struct account *accounts)
{
	scene->privileged = !scene->limits_error || (!geteuid() && scene->limits_error != -EACCES);
	expect_clocks(scene, accounts);
	for (int i = 0; i < scene->count; i++)
		settle_account(scene, &accounts[i]);
}

void accounts_free(struct account *accounts, int count)
{
	for (struct account *account = accounts; account < accounts + count; account++)
		for (int i = 0; i < REASONS; i++)
			free(account->findings[i].seen);
}
