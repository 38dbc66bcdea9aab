// SPDX-License-Identifier: GPL-2.0-only
/*
 * /proc/cpuclk/map: the latest samples, for reading with no system call. Who opens
 * the file decides which of the two maps it shows.
 *
 * A mapping holds its pages and no code of ours. So it does not pin the module,
 * and outlives it safely; the header then says that the module has gone.
 */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/proc_fs.h>
#include <linux/vmalloc.h>

#include "access.h"
#include "compat.h"
#include "hardware/isolation.h"
#include "records/slots.h"
#include "sampling/release.h"
#include "views.h"

static struct proc_dir_entry *entry __ro_after_init;

static int map_open(struct inode *inode, struct file *file)
{
	struct cpuclk_map *map = cpuclk_maps[cpuclk_privileged() ? CPUCLK_PRIVILEGED : CPUCLK_PUBLIC];
	unsigned int cpu;

	if (file->f_mode & FMODE_WRITE || !cpuclk_may_see_counts())
		return -EACCES;
	file->private_data = map;
	cpuclk_slots_update_header();
	cpuclk_release_sleepers(ktime_get_ns());
	/* A CPU that a cpuset has isolated in its sleep does not know yet. */
	for_each_online_cpu(cpu) {
		struct cpuclk_map_slot *slot = &map->slots[cpu];
		bool isolated = cpuclk_leave_alone(cpu) && !READ_ONCE(slot->left_alone);

		if (READ_ONCE(slot->isolated_since) != isolated)
			WRITE_ONCE(slot->isolated_since, isolated);
	}
	return 0;
}

/* Only the header, since a plain copy of the slots could be torn. */
static ssize_t map_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	const struct cpuclk_map *map = READ_ONCE(file->private_data);

	return simple_read_from_buffer(buffer, size, offset, &map->header, sizeof(map->header));
}

static int map_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;
	/* This also stops mprotect(), and a debugger's writes. */
	vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	return remap_vmalloc_range(vma, READ_ONCE(file->private_data), vma->vm_pgoff);
}

static long map_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	if (command != CPUCLK_IOC_PUBLIC)
		return -ENOTTY;
	WRITE_ONCE(file->private_data, cpuclk_maps[CPUCLK_PUBLIC]);
	return 0;
}

static const struct proc_ops map_ops __maybe_unused = {
	.proc_open = map_open,
	.proc_read = map_read,
	.proc_lseek = default_llseek,
	.proc_mmap = map_mmap,
	.proc_ioctl = map_ioctl,
#ifdef CONFIG_COMPAT
	.proc_compat_ioctl = map_ioctl,
#endif
};

static void set_present(unsigned int cpu, bool present)
{
	WRITE_ONCE(cpuclk_maps[CPUCLK_PUBLIC]->slots[cpu].present, present);
	WRITE_ONCE(cpuclk_maps[CPUCLK_PRIVILEGED]->slots[cpu].present, present);
}

static int mark_present(struct device *cpu, struct subsys_interface *unused)
{
	set_present(cpu->id, true);
	return 0;
}

static void mark_absent(struct device *cpu, struct subsys_interface *unused)
{
	set_present(cpu->id, false);
}

static struct subsys_interface cpu_interface = {
	.name = KBUILD_MODNAME "_map",
	.subsys = &cpu_subsys,
	.add_dev = mark_present,
	.remove_dev = mark_absent,
};

static void set_loaded(bool loaded)
{
	WRITE_ONCE(cpuclk_maps[CPUCLK_PUBLIC]->header.loaded, loaded);
	WRITE_ONCE(cpuclk_maps[CPUCLK_PRIVILEGED]->header.loaded, loaded);
}

void cpuclk_map_exit(void)
{
	set_loaded(false);
	/* Readers look at that last, and so never take a CPU that goes below for unplugged. */
	smp_mb();
	proc_remove(entry);
	subsys_interface_unregister(&cpu_interface);
}

int __init cpuclk_map_init(void)
{
	int ret = subsys_interface_register(&cpu_interface);

	if (ret || !IS_ENABLED(CONFIG_PROC_FS))
		return ret;
	set_loaded(true);
	entry = proc_create(KBUILD_MODNAME "/map", 0444, NULL, &map_ops);
	if (!entry) {
		cpuclk_map_exit();
		return -ENOMEM;
	}
	proc_set_size(entry, cpuclk_map_size());
	return 0;
}
