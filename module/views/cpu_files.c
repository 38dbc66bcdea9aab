// SPDX-License-Identifier: GPL-2.0-only
/*
 * These files hold text, but are binary attributes: only those are told which open
 * file is being read, and so who opened it.
 */
#include <linux/kobject.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "access.h"
#include "compat.h"
#include "cpu_files.h"
#include "hardware/core_type.h"
#include "hardware/tsc.h"
#include "latch.h"
#include "records/history.h"
#include "sampling/sampler.h"

struct query {
	unsigned int cpu;
	bool privileged;
	const struct cpuclk_field *field;	/* NULL but for a file of cpuclk_fields[] */
};

struct cpu_file {
	struct bin_attribute attribute;
	ssize_t (*show)(const struct query *query, char *text);
	const struct cpuclk_field *field;
};

static void take_view(const struct query *query, struct cpuclk_view *view)
{
	if (query->privileged)
		cpuclk_view_privileged(view, cpuclk_sampler_refresh(query->cpu));
	else
		cpuclk_view_public(view);
}

static bool is_restricted(const struct query *query)
{
	return cpuclk_params.restricted && !query->privileged;
}

static int read_counts(const struct query *query, struct cpuclk_row *row)
{
	struct cpuclk_view view;

	if (is_restricted(query))
		return -EACCES;
	take_view(query, &view);
	cpuclk_view_row(&view, query->cpu, row);
	return row->has_counts ? 0 : -ENODATA;
}

static ssize_t show_field(const struct query *query, char *text)
{
	struct cpuclk_row row;
	int ret = read_counts(query, &row);
	u64 value;

	if (!ret && !cpuclk_field_get(query->field, &row, &value))
		ret = -ENODATA;
	return ret ?: sysfs_emit(text, "%llu\n", value);
}

static ssize_t show_total(const struct query *query, unsigned int counter, char *text)
{
	struct cpuclk_view view;
	u64 value;
	int ret;

	if (is_restricted(query))
		return -EACCES;
	ret = cpuclk_latch_read(NULL, query->cpu, query->privileged, counter, &value);
	if (ret == -ENOENT) {
		take_view(query, &view);
		ret = cpuclk_latch_read(&view, query->cpu, query->privileged, counter, &value);
	}
	return ret ?: sysfs_emit(text, "%llu\n", value);
}

static ssize_t show_aperf(const struct query *query, char *text)
{
	return show_total(query, CPUCLK_APERF, text);
}

static ssize_t show_mperf(const struct query *query, char *text)
{
	return show_total(query, CPUCLK_MPERF, text);
}

static ssize_t show_sample(const struct query *query, char *text)
{
	struct cpuclk_row row;

	return read_counts(query, &row) ?:
	       sysfs_emit(text, "%llu %llu %llu %llu\n", row.sample.time_ns, row.sample.tsc,
			  row.sample.total.aperf, row.sample.total.mperf);
}

static ssize_t show_state(const struct query *query, char *text)
{
	struct cpuclk_view view;
	struct cpuclk_row row;

	take_view(query, &view);
	cpuclk_view_row(&view, query->cpu, &row);
	return sysfs_emit(text, "%s\n", cpuclk_state_name(row.state));
}

static ssize_t show_core_type(const struct query *query, char *text)
{
	const char *type = cpuclk_core_type(query->cpu);

	return type ? sysfs_emit(text, "%s\n", type) : -ENODATA;
}

static ssize_t show_tsc_hz(const struct query *query, char *text)
{
	return cpuclk_tsc_hz() ? sysfs_emit(text, "%llu\n", cpuclk_tsc_hz()) : -ENODATA;
}

static ssize_t show_limits(const struct query *query, char *text)
{
	struct cpuclk_history_totals totals;
	char words[CPUCLK_LIMITS_ROOM];
	struct cpuclk_view view;
	struct cpuclk_row row;

	if (!query->privileged)
		return -EACCES;
	cpuclk_view_public(&view);
	cpuclk_view_row(&view, query->cpu, &row);
	cpuclk_history_totals(query->cpu, &totals);
	if (!row.has_counts || (totals.limits & CPUCLK_LIMITS_UNKNOWN))
		return -ENODATA;
	return sysfs_emit(text, "%s\n", cpuclk_limits_text(totals.limits, ' ', words));
}

static ssize_t show_time_in_state(const struct query *query, char *text)
{
	enum cpuclk_audience audience = query->privileged ? CPUCLK_PRIVILEGED : CPUCLK_PUBLIC;
	struct cpuclk_row row;
	int length = read_counts(query, &row);
	unsigned int step;

	if (!length && query->privileged)
		cpuclk_publisher_count_time(query->cpu, &row);
	for (step = 0; length >= 0 && step < CPUCLK_STEPS; step++) {
		u64 units = cpuclk_history_time_in_step(audience, query->cpu, step);

		if (units)
			length += sysfs_emit_at(text, length, "%u %llu\n",
						(step + 1) * CPUCLK_STEP_KHZ, units);
	}
	return length;
}

/* The folders are plain kobjects, so that none of our code is needed to release one. */
static unsigned int cpu_of(const struct kobject *folder)
{
	unsigned int cpu = 0;

	WARN_ON_ONCE(kstrtouint(kobject_name(folder) + strlen("cpu"), 10, &cpu));
	return cpu;
}

/*
 * A shell's "read" takes one byte at a time, so the text is made once, at offset 0.
 * It is kept in the seq_file that kernfs gives every open file, and frees with it.
 * Kernfs also serialises the reads of one file.
 */
static ssize_t read_file(struct file *file, struct kobject *folder,
			 cpuclk_bin_attribute_t *attribute, char *buffer, loff_t offset,
			 size_t size)
{
	const struct cpu_file *cpu_file = container_of(attribute, struct cpu_file, attribute);
	struct seq_file *text = file->private_data;

	if (!offset || !text->count) {
		const struct query query = {
			cpu_of(folder), cpuclk_privileged_on(file), cpu_file->field,
		};
		ssize_t length;

		text->buf = text->buf ?: kmalloc(PAGE_SIZE, GFP_KERNEL_ACCOUNT);
		length = text->buf ? cpu_file->show(&query, text->buf) : -ENOMEM;
		text->count = max_t(ssize_t, length, 0);
		if (length < 0)
			return length;
	}
	return memory_read_from_buffer(buffer, size, &offset, text->buf, text->count);
}

#define FILE(name)	{ .attribute.attr = { #name }, .show = show_##name }

static struct cpu_file own_files[] = {
	FILE(aperf), FILE(mperf), FILE(sample), FILE(state), FILE(core_type), FILE(tsc_hz),
	FILE(limits), FILE(time_in_state),
};

static struct cpu_file field_files[CPUCLK_FIELDS];
static cpuclk_bin_attribute_t *attributes[ARRAY_SIZE(own_files) + CPUCLK_FIELDS + 1];
static const struct attribute_group group = { .bin_attrs = attributes };

static struct bin_attribute *__init finish(struct cpu_file *file)
{
	sysfs_bin_attr_init(&file->attribute);
	file->attribute.attr.mode = 0444;
	file->attribute.size = PAGE_SIZE;
	file->attribute.read = read_file;
	return &file->attribute;
}

const struct attribute_group *__init cpuclk_cpu_files(void)
{
	size_t i, count = 0;

	for (i = 0; i < ARRAY_SIZE(own_files); i++)
		attributes[count++] = finish(&own_files[i]);
	for (i = 0; i < CPUCLK_FIELDS; i++) {
		if (cpuclk_fields[i].flags & CPUCLK_NO_FILE)
			continue;
		field_files[i].attribute.attr.name = cpuclk_fields[i].name;
		field_files[i].show = show_field;
		field_files[i].field = &cpuclk_fields[i];
		attributes[count++] = finish(&field_files[i]);
	}
	return &group;
}
