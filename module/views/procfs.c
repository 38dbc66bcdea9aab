// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves the tables as /proc/cpuclk. Not through seq_file, which makes its text
 * anew after a seek: bash's "read" seeks back after every line, and would mix
 * the rows of many snapshots.
 */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>

#include "compat.h"
#include "tables.h"
#include "views.h"

struct open_table {
	const struct cpuclk_table *table;
	size_t room;
	struct mutex lock;	/* guards @length and @text */
	size_t length;
	char text[];
};

static struct proc_dir_entry *folder __ro_after_init;

static int table_open(struct inode *inode, struct file *file)
{
	const struct cpuclk_table *table = pde_data(inode);
	size_t room = table->room();
	struct open_table *open;

	if (table->may_open && !table->may_open())
		return -EACCES;
	open = kvmalloc(struct_size(open, text, room), GFP_KERNEL_ACCOUNT);
	if (!open)
		return -ENOMEM;
	open->table = table;
	open->room = room;
	open->length = 0;
	mutex_init(&open->lock);
	file->private_data = open;
	return 0;
}

static ssize_t table_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	struct open_table *open = file->private_data;
	ssize_t ret;

	if (mutex_lock_killable(&open->lock))
		return -EINTR;
	if (!*offset || !open->length)
		open->length = open->table->write(open->text, open->room);
	ret = simple_read_from_buffer(buffer, size, offset, open->text, open->length);
	mutex_unlock(&open->lock);
	return ret;
}

static int table_release(struct inode *inode, struct file *file)
{
	struct open_table *open = file->private_data;

	mutex_destroy(&open->lock);
	kvfree(open);
	return 0;
}

static const struct proc_ops table_ops __maybe_unused = {
	.proc_open = table_open,
	.proc_read = table_read,
	.proc_lseek = default_llseek,
	.proc_release = table_release,
};

void cpuclk_procfs_exit(void)
{
	proc_remove(folder);
}

int __init cpuclk_procfs_init(void)
{
	const struct cpuclk_table *table;

	if (!IS_ENABLED(CONFIG_PROC_FS)) {
		pr_notice("no procfs: the tables in /proc/cpuclk are missing\n");
		return 0;
	}
	folder = proc_mkdir(KBUILD_MODNAME, NULL);
	if (!folder)
		return -ENOMEM;
	/* Mode 0444 for all: a capability decides, not the user's id. */
	for (table = cpuclk_tables; table->name; table++) {
		if (!proc_create_data(table->name, 0444, folder, &table_ops, (void *)table)) {
			cpuclk_procfs_exit();
			return -ENOMEM;
		}
	}
	return 0;
}
