// SPDX-License-Identifier: GPL-2.0-only
/* The tables of threads, processes and cgroups; docs/ABI/procfs-cpuclk-tasks describes them. */
#include <linux/uaccess.h>

#include "rules/row.h"
#include "task_tables.h"
#include "tasks/counters.h"
#include "tasks/tracking.h"

#define COLUMNS		"aperf mperf aperf_estimated mperf_estimated"
#define COUNTER_HEADER	COLUMNS " stopped unread\n"

size_t cpuclk_counter_room(void)
{
	return sizeof(COUNTER_HEADER) + 6 * CPUCLK_NUMBER_ROOM;
}

int cpuclk_write_counter(struct cpuclk_text *text, void *counter)
{
	struct cpuclk_counter_value value;
	int ret = cpuclk_counter_read(counter, &value);

	if (ret)
		return ret;
	cpuclk_put_bytes(text, COUNTER_HEADER, sizeof(COUNTER_HEADER) - 1);
	cpuclk_put_number(text, value.counts.total.aperf);
	cpuclk_put_number(text, value.counts.total.mperf);
	cpuclk_put_number(text, value.counts.estimated.aperf);
	cpuclk_put_number(text, value.counts.estimated.mperf);
	cpuclk_put_number(text, value.stopped);
	cpuclk_put_number(text, value.unread);
	cpuclk_end_row(text);
	return 0;
}

static long counter_ioctl(void *counter, unsigned int command, void __user *argument)
{
	struct cpuclk_task_counts __user *out = argument;
	struct cpuclk_counter_value value;
	int ret;

	if (command != CPUCLK_IOC_READ)
		return -ENOTTY;
	ret = cpuclk_counter_read(counter, &value);
	if (ret)
		return ret;
	/* Word by word, this takes a third of copy_to_user()'s instructions. */
	if (!user_access_begin(out, sizeof(*out)))
		return -EFAULT;
	unsafe_put_user(value.counts.total.aperf, &out->totals[CPUCLK_TOTAL_APERF], fault);
	unsafe_put_user(value.counts.total.mperf, &out->totals[CPUCLK_TOTAL_MPERF], fault);
	unsafe_put_user(value.counts.estimated.aperf, &out->totals[CPUCLK_TOTAL_APERF_ESTIMATED],
			fault);
	unsafe_put_user(value.counts.estimated.mperf, &out->totals[CPUCLK_TOTAL_MPERF_ESTIMATED],
			fault);
	unsafe_put_user(value.stopped, &out->stopped, fault);
	unsafe_put_user(value.unread, &out->unread, fault);
	user_access_end();
	return 0;
fault:
	user_access_end();
	return -EFAULT;
}

static void *open_thread(void)
{
	return cpuclk_counter_open(false);
}

static void *open_tree(void)
{
	return cpuclk_counter_open(true);
}

static void close_counter(void *counter)
{
	cpuclk_counter_close(counter);
}

const struct cpuclk_table_state cpuclk_thread_state = { open_thread, close_counter, counter_ioctl };
const struct cpuclk_table_state cpuclk_tree_state = { open_tree, close_counter, counter_ioctl };

static void put_total(struct cpuclk_text *text, cpuclk_wide_t total)
{
	char digits[CPUCLK_WIDE_DIGITS + 1], *first;

	if (total <= U64_MAX) {
		cpuclk_put_number(text, total);
		return;
	}
	digits[CPUCLK_WIDE_DIGITS] = ' ';
	first = cpuclk_wide_format(digits + CPUCLK_WIDE_DIGITS, total);
	cpuclk_put_bytes(text, first, digits + sizeof(digits) - first);
}

static void put_row(void *text, const struct cpuclk_task_row *row)
{
	int i;

	if (row->id == CPUCLK_NO_ID)
		cpuclk_put_known(text, 0);
	else
		cpuclk_put_number(text, row->id);
	for (i = 0; i < CPUCLK_TOTALS; i++) {
		if (row->sum.lacks)
			cpuclk_put_known(text, 0);
		else
			put_total(text, row->sum.totals[i]);
	}
	if (row->name)
		cpuclk_put_name(text, row->name);
	else
		cpuclk_put_known(text, 0);
	cpuclk_end_row(text);
}

int cpuclk_write_processes(struct cpuclk_text *text, void *unused)
{
	cpuclk_put(text, "pid " COLUMNS " name\n");
	return cpuclk_tracking_show_processes(put_row, text);
}

int cpuclk_write_cgroups(struct cpuclk_text *text, void *unused)
{
	cpuclk_put(text, "id " COLUMNS " path\n");
	return cpuclk_tracking_show_cgroups(put_row, text);
}
