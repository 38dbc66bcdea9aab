// SPDX-License-Identifier: GPL-2.0-only
/* /sys/kernel/cpuclk; docs/ABI/sysfs-kernel-cpuclk describes each file. */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/kobject.h>
#include <linux/percpu.h>
#include <linux/sysfs.h>

#include "cpu_files.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "latch.h"
#include "views.h"

static const struct attribute_group *cpu_group __ro_after_init;
static struct kobject *top_folder __ro_after_init;
static struct device *cpu0 __ro_after_init;
/* Changed under the lock of the CPUs' bus. */
static DEFINE_PER_CPU(struct kobject *, cpu_folders);
static int folder_error;

static ssize_t show_rate(char *text, u64 rate)
{
	return rate ? sysfs_emit(text, "%llu\n", rate) : -ENODATA;
}

#define SHOW(name) \
	static ssize_t name##_show(struct kobject *folder, struct kobj_attribute *attr, char *text)

SHOW(source)
{
	return sysfs_emit(text, "%s\n", cpuclk_source_names[cpuclk_choice.id]);
}

SHOW(mperf_hz)
{
	return show_rate(text, cpuclk_mperf_hz());
}

SHOW(tsc_hz)
{
	return show_rate(text, cpuclk_tsc_hz());
}

SHOW(tsc_stable)
{
	return sysfs_emit(text, "%d\n", cpuclk_tsc_is_stable());
}

SHOW(tsc_nominal_hz)
{
	struct cpuclk_tsc_nominal nominal;

	cpuclk_tsc_get_nominal(&nominal);
	return sysfs_emit(text, "%llu\n", nominal.hz);
}

SHOW(tsc_nominal_source)
{
	struct cpuclk_tsc_nominal nominal;

	cpuclk_tsc_get_nominal(&nominal);
	return sysfs_emit(text, "%s\n", nominal.rule);
}

SHOW(crystal_hz)
{
	struct cpuclk_tsc_nominal nominal;

	cpuclk_tsc_get_nominal(&nominal);
	return sysfs_emit(text, "%llu\n", nominal.crystal_hz);
}

#define FILE(name)	(&(&(struct kobj_attribute)__ATTR_RO(name))->attr)

static struct attribute *top_files[] = {
	FILE(source),
	FILE(mperf_hz),
	FILE(tsc_hz),
	FILE(tsc_stable),
	FILE(tsc_nominal_hz),
	FILE(tsc_nominal_source),
	FILE(crystal_hz),
	NULL
};

static const struct attribute_group top_group = { .attrs = top_files };

static ssize_t tsc_freq_khz_show(struct device *device, struct device_attribute *attr, char *text)
{
	return show_rate(text, check_tsc_unstable() ? 0 : cpuclk_tsc_khz());
}
static DEVICE_ATTR_RO(tsc_freq_khz);

/*
 * Where Abseil and LLVM's XRay look. They take the file as a promise that the TSC
 * is fit for timing. Other modules and some vendors' kernels provide it too.
 */
static int __init add_tsc_freq_khz(void)
{
	struct device *device = get_cpu_device(0);
	struct kernfs_node *existing;
	int ret;

	if (!device || check_tsc_unstable())
		return 0;
	existing = sysfs_get_dirent(device->kobj.sd, dev_attr_tsc_freq_khz.attr.name);
	if (existing) {
		sysfs_put(existing);
		return 0;
	}
	ret = device_create_file(device, &dev_attr_tsc_freq_khz);
	if (!ret)
		cpu0 = get_device(device);
	return ret;
}

static struct kobject *make_folder(const char *name, struct kobject *parent,
				   const struct attribute_group *group)
{
	struct kobject *folder = kobject_create_and_add(name, parent);

	if (folder && sysfs_create_group(folder, group)) {
		kobject_put(folder);
		return NULL;
	}
	return folder;
}

/* A last put may free the folder later, so the files, whose code is ours, go first. */
static void remove_folder(struct kobject *folder, const struct attribute_group *group)
{
	if (!folder)
		return;
	sysfs_remove_group(folder, group);
	kobject_del(folder);
	kobject_put(folder);
}

/* The bus ignores a failure: a CPU that is plugged in comes up without its folder. */
static int add_cpu_folder(struct device *cpu, struct subsys_interface *unused)
{
	per_cpu(cpu_folders, cpu->id) = make_folder(dev_name(cpu), top_folder, cpu_group);
	if (per_cpu(cpu_folders, cpu->id))
		return 0;
	pr_warn("cannot set up the files of CPU %u\n", cpu->id);
	WRITE_ONCE(folder_error, -ENOMEM);
	return -ENOMEM;
}

static void remove_cpu_folder(struct device *cpu, struct subsys_interface *unused)
{
	remove_folder(per_cpu(cpu_folders, cpu->id), cpu_group);
	per_cpu(cpu_folders, cpu->id) = NULL;
}

/* Follows the CPUs that are present, online or not. */
static struct subsys_interface cpu_interface = {
	.name = KBUILD_MODNAME,
	.subsys = &cpu_subsys,
	.add_dev = add_cpu_folder,
	.remove_dev = remove_cpu_folder,
};

void cpuclk_sysfs_exit(void)
{
	if (cpu0) {
		device_remove_file(cpu0, &dev_attr_tsc_freq_khz);
		put_device(cpu0);
	}
	subsys_interface_unregister(&cpu_interface);
	remove_folder(top_folder, &top_group);
	cpuclk_latch_exit();
}

int __init cpuclk_sysfs_init(void)
{
	int ret;

	cpu_group = cpuclk_cpu_files();
	top_folder = make_folder(KBUILD_MODNAME, kernel_kobj, &top_group);
	if (!top_folder)
		return -ENOMEM;
	ret = subsys_interface_register(&cpu_interface);
	if (ret) {
		remove_folder(top_folder, &top_group);
		return ret;
	}
	ret = READ_ONCE(folder_error) ?: add_tsc_freq_khz();
	if (ret)
		cpuclk_sysfs_exit();
	return ret;
}
