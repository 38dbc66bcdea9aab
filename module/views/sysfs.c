// SPDX-License-Identifier: GPL-2.0-only
/* /sys/kernel/cpuclk; docs/ABI/sysfs-kernel-cpuclk describes each file. */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/kobject.h>
#include <linux/percpu.h>
#include <linux/sysfs.h>

#include "access.h"
#include "cpu_row.h"
#include "hardware/core_type.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "records/history.h"
#include "sampling/sampler.h"
#include "views.h"

static struct kobject *top_folder __ro_after_init;
static struct device *cpu0 __ro_after_init;
/* Changed under the lock of the CPUs' bus. */
static DEFINE_PER_CPU(struct kobject *, cpu_folders);
static int folder_error;

/* The folders are plain kobjects, so that none of our code is needed to release one. */
static unsigned int cpu_of(const struct kobject *folder)
{
	unsigned int cpu = 0;

	WARN_ON_ONCE(kstrtouint(kobject_name(folder) + strlen("cpu"), 10, &cpu));
	return cpu;
}

static void read_row(const struct kobject *folder, struct cpuclk_row *row)
{
	unsigned int cpu = cpu_of(folder);
	struct cpuclk_view view;

	cpuclk_view_init(&view, cpuclk_privileged() ? cpuclk_sampler_refresh(cpu) : -1);
	cpuclk_view_row(&view, cpu, row);
}

static int read_counts(const struct kobject *folder, struct cpuclk_row *row)
{
	if (!cpuclk_may_see_counts())
		return -EACCES;
	read_row(folder, row);
	return row->has_counts ? 0 : -ENODATA;
}

static ssize_t show_rate(char *text, u64 rate)
{
	return rate ? sysfs_emit(text, "%llu\n", rate) : -ENODATA;
}

#define SHOW(name) \
	static ssize_t name##_show(struct kobject *folder, struct kobj_attribute *attr, char *text)

static struct kobj_attribute field_files[CPUCLK_FIELDS];

SHOW(field)
{
	struct cpuclk_row row;
	int ret = read_counts(folder, &row);
	u64 value;

	if (!ret && !cpuclk_field_get(&cpuclk_fields[attr - field_files], &row, &value))
		ret = -ENODATA;
	return ret ?: sysfs_emit(text, "%llu\n", value);
}

SHOW(sample)
{
	struct cpuclk_row row;

	return read_counts(folder, &row) ?:
	       sysfs_emit(text, "%llu %llu %llu %llu\n", row.sample.time_ns, row.sample.tsc,
			  row.sample.total.aperf, row.sample.total.mperf);
}

SHOW(state)
{
	struct cpuclk_row row;

	read_row(folder, &row);
	return sysfs_emit(text, "%s\n", cpuclk_state_name(row.state));
}

SHOW(core_type)
{
	const char *type = cpuclk_core_type(cpu_of(folder));

	return type ? sysfs_emit(text, "%s\n", type) : -ENODATA;
}

SHOW(limits)
{
	struct cpuclk_history_totals totals;
	char words[CPUCLK_LIMITS_ROOM];

	if (!cpuclk_privileged())
		return -EACCES;
	cpuclk_history_totals(cpu_of(folder), &totals);
	if (totals.limits & CPUCLK_LIMITS_UNKNOWN)
		return -ENODATA;
	return sysfs_emit(text, "%s\n", cpuclk_limits_text(totals.limits, ' ', words));
}

SHOW(time_in_state)
{
	unsigned int cpu = cpu_of(folder), step;
	struct cpuclk_row row;
	int length = read_counts(folder, &row);

	for (step = 0; length >= 0 && step < CPUCLK_STEPS; step++) {
		u64 units = cpuclk_history_time_in_step(cpu, step);

		if (units)
			length += sysfs_emit_at(text, length, "%u %llu\n",
						(step + 1) * CPUCLK_STEP_KHZ, units);
	}
	return length;
}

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

/* The first places are for the fields. */
static struct attribute *cpu_files[] = {
	[CPUCLK_FIELDS] = FILE(tsc_hz),
	FILE(sample),
	FILE(state),
	FILE(core_type),
	FILE(limits),
	FILE(time_in_state),
	NULL
};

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

static umode_t cpu_file_mode(struct kobject *folder, struct attribute *attr, int index)
{
	if (index < CPUCLK_FIELDS && (cpuclk_fields[index].flags & CPUCLK_NO_FILE))
		return 0;
	return attr->mode;
}

static const struct attribute_group cpu_group = { .attrs = cpu_files, .is_visible = cpu_file_mode };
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
	per_cpu(cpu_folders, cpu->id) = make_folder(dev_name(cpu), top_folder, &cpu_group);
	if (per_cpu(cpu_folders, cpu->id))
		return 0;
	pr_warn("cannot set up the files of CPU %u\n", cpu->id);
	WRITE_ONCE(folder_error, -ENOMEM);
	return -ENOMEM;
}

static void remove_cpu_folder(struct device *cpu, struct subsys_interface *unused)
{
	remove_folder(per_cpu(cpu_folders, cpu->id), &cpu_group);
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
}

int __init cpuclk_sysfs_init(void)
{
	size_t i;
	int ret;

	for (i = 0; i < CPUCLK_FIELDS; i++) {
		field_files[i].attr.name = cpuclk_fields[i].name;
		field_files[i].attr.mode = 0444;
		field_files[i].show = field_show;
		cpu_files[i] = &field_files[i].attr;
	}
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
