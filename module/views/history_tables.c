// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/sort.h>

#include "cpu_row.h"
#include "hardware/isolation.h"
#include "hardware/limit_registers.h"
#include "history_tables.h"
#include "records/history.h"

/* Nothing is added to the history of a CPU that is not sampled, so its zeroes would be claims. */
static bool is_sampled(const struct cpuclk_view *view, unsigned int cpu)
{
	struct cpuclk_row row;

	cpuclk_view_row(view, cpu, &row);
	return row.has_counts;
}

int cpuclk_write_clocks(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_history_totals totals;
	struct cpuclk_view view;
	unsigned int cpu;

	cpuclk_view_public(&view);
	cpuclk_put(text, "cpu base_khz max_khz dips dip_ns\n");
	for_each_present_cpu(cpu) {
		cpuclk_history_totals(cpu, &totals);
		cpuclk_put_number(text, cpu);
		cpuclk_put_known(text, totals.clocks.base_khz);
		cpuclk_put_known(text, totals.clocks.max_khz);
		if (totals.clocks.base_khz && is_sampled(&view, cpu))
			cpuclk_put(text, "%llu %llu\n", totals.dips, totals.dip_ns);
		else
			cpuclk_put(text, "- -\n");
	}
	return 0;
}

int cpuclk_write_limits(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_history_totals totals;
	struct cpuclk_view view;
	unsigned int cpu, i;

	cpuclk_view_public(&view);
	cpuclk_put(text, "cpu busy_ns thermal_ns prochot_ns power_ns current_ns modulation_ns\n");
	for_each_present_cpu(cpu) {
		cpuclk_history_totals(cpu, &totals);
		cpuclk_put_number(text, cpu);
		if ((totals.limits & CPUCLK_LIMITS_UNKNOWN) || !is_sampled(&view, cpu)) {
			cpuclk_put(text, "- - - - - -\n");
			continue;
		}
		cpuclk_put_number(text, totals.busy_ns);
		for (i = 0; i < CPUCLK_LIMITS; i++)
			cpuclk_put_number(text, totals.limited_ns[i]);
		cpuclk_end_row(text);
	}
	return 0;
}

static int by_seq(const void *a, const void *b)
{
	return ((const struct cpuclk_dip *)a)->seq < ((const struct cpuclk_dip *)b)->seq ? -1 : 1;
}

static int write_dips(struct cpuclk_text *text, bool with_limits)
{
	struct cpuclk_dip *dips, *dip;
	char words[CPUCLK_LIMITS_ROOM];
	unsigned int cpu, count = 0;

	dips = kvmalloc_array(nr_cpu_ids, CPUCLK_DIPS_KEPT * sizeof(*dips), GFP_KERNEL_ACCOUNT);
	if (!dips)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		count += cpuclk_history_dips(cpu, dips + count);
	sort(dips, count, sizeof(*dips), by_seq, NULL);

	cpuclk_put(text, "seq cpu start_ns duration_ns min_khz mean_khz limits\n");
	for (dip = dips; dip < dips + count; dip++)
		cpuclk_put(text, "%llu %u %llu %llu %u %u %s\n", dip->seq, dip->cpu, dip->start_ns,
			   dip->duration_ns, dip->min_khz, dip->mean_khz,
			   with_limits ? cpuclk_limits_text(dip->limits, ',', words) : "-");
	kvfree(dips);
	return 0;
}

int cpuclk_write_dips(struct cpuclk_text *text, void *unused)
{
	return write_dips(text, false);
}

int cpuclk_write_dips_with_limits(struct cpuclk_text *text, void *unused)
{
	return write_dips(text, true);
}

static void read_settings_here(void *all)
{
	((struct cpuclk_settings *)all)[smp_processor_id()] = cpuclk_read_settings();
}

static void put_setting(struct cpuclk_text *text, s8 value)
{
	if (value == CPUCLK_NOT_TOLD)
		cpuclk_put(text, "- ");
	else
		cpuclk_put_number(text, value);
}

/* Settings are read for the reader, so that the sampler need not pay for them. */
int cpuclk_write_settings(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_settings *all = kmalloc_array(nr_cpu_ids, sizeof(*all), GFP_KERNEL);
	unsigned int cpu;

	if (!all)
		return -ENOMEM;
	memset(all, CPUCLK_NOT_TOLD, nr_cpu_ids * sizeof(*all));
	/* A CPU that is still on its way up has not been identified yet. */
	cpus_read_lock();
	on_each_cpu_cond(cpuclk_may_call, read_settings_here, all, true);
	cpus_read_unlock();

	cpuclk_put(text, "cpu turbo cap_percent pstate_limit\n");
	for_each_present_cpu(cpu) {
		cpuclk_put_number(text, cpu);
		put_setting(text, all[cpu].turbo);
		put_setting(text, all[cpu].cap_percent);
		put_setting(text, all[cpu].pstate_limit);
		cpuclk_end_row(text);
	}
	kfree(all);
	return 0;
}
