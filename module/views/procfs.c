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

#include "access.h"
#include "compat.h"
#include "tables.h"
#include "views.h"

struct open_table {
	const struct cpuclk_table *table;
	int (*write)(struct cpuclk_text *text, void *state);
	void *state;
	struct mutex lock;	/* guards the rest */
	size_t room;
	size_t length;		/* 0 until the first read */
	char *text;
};

static struct proc_dir_entry *folder __ro_after_init;

static int table_open(struct inode *inode, struct file *file)
{
	const struct cpuclk_table *table = pde_data(inode);
	struct open_table *open;

	if (table->may_open && !table->may_open())
		return -EACCES;
	open = kzalloc(sizeof(*open), GFP_KERNEL_ACCOUNT);
	if (!open)
		return -ENOMEM;
	open->state = table->state ? table->state->open() : NULL;
	if (IS_ERR(open->state)) {
		int ret = PTR_ERR(open->state);

		kfree(open);
		return ret;
	}
	open->table = table;
	open->write = table->write_privileged && cpuclk_privileged() ? table->write_privileged :
								       table->write;
	open->room = table->room ? table->room() : PAGE_SIZE;
	mutex_init(&open->lock);
	file->private_data = open;
	return 0;
}

static int take_snapshot(struct open_table *open)
{
	struct cpuclk_text text;
	int ret;

	for (open->length = 0; open->room <= INT_MAX;) {
		open->text = open->text ?: kvmalloc(open->room, GFP_KERNEL_ACCOUNT);
		if (!open->text)
			break;
		text = (struct cpuclk_text) { open->text, open->text + open->room };
		ret = open->write(&text, open->state);
		if (ret)
			return ret;
		if (!text.dropped) {
			open->length = text.at - open->text;
			return 0;
		}
		kvfree(open->text);
		open->text = NULL;
		/* With an eighth to spare, a table that keeps growing takes few tries. */
		open->room += text.dropped + open->room / 8;
	}
	return -ENOMEM;
}

static ssize_t table_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	struct open_table *open = file->private_data;
	ssize_t ret = 0;

	if (!size && open->table->refresh) {
		open->table->refresh();
		return 0;
	}
	if (mutex_lock_killable(&open->lock))
		return -EINTR;
	if (!*offset || !open->length)
		ret = take_snapshot(open);
	if (!ret)
		ret = simple_read_from_buffer(buffer, size, offset, open->text, open->length);
	mutex_unlock(&open->lock);
	return ret;
}

static long table_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct open_table *open = file->private_data;

	if (!open->state)
		return -ENOTTY;
	return open->table->state->ioctl(open->state, command, (void __user *)argument);
}

static int table_release(struct inode *inode, struct file *file)
{
	struct open_table *open = file->private_data;

	if (open->state)
		open->table->state->close(open->state);
	mutex_destroy(&open->lock);
	kvfree(open->text);
	kfree(open);
	return 0;
}

static const struct proc_ops table_ops __maybe_unused = {
	.proc_open = table_open,
	.proc_read = table_read,
	.proc_lseek = default_llseek,
	.proc_ioctl = table_ioctl,
#ifdef CONFIG_COMPAT
	.proc_compat_ioctl = compat_ptr_ioctl,
#endif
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
