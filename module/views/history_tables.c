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

static void put_if_told(struct cpuclk_text *text, s64 value)
{
	if (value == CPUCLK_NOT_TOLD)
		cpuclk_put(text, "- ");
	else
		cpuclk_put_number(text, value);
}

int cpuclk_write_clocks(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_history_totals totals;
	struct cpuclk_view view;
	unsigned int cpu, level;
	u32 expected_khz;

	cpuclk_view_public(&view);
	cpuclk_put(text, "cpu base_khz max_khz dips dip_ns expected_khz usual_khz smis smis_ns\n");
	for_each_present_cpu(cpu) {
		cpuclk_history_totals(cpu, &totals);
		cpuclk_put_number(text, cpu);
		cpuclk_put_known(text, totals.clocks.base_khz);
		cpuclk_put_known(text, totals.clocks.max_khz);
		if (!is_sampled(&view, cpu)) {
			cpuclk_put(text, "- - - - - -\n");
			continue;
		}
		level = cpuclk_history_load_level(cpu);
		expected_khz = cpuclk_expected_khz(&totals.usual, level, totals.clocks.base_khz);
		/* Without a base clock, only a CPU with a history can have a dip. */
		put_if_told(text, expected_khz ? totals.dips : CPUCLK_NOT_TOLD);
		put_if_told(text, expected_khz ? totals.dip_ns : CPUCLK_NOT_TOLD);
		cpuclk_put_known(text, expected_khz);
		cpuclk_put_known(text, cpuclk_usual_khz(&totals.usual, level));
		put_if_told(text, totals.smis);
		cpuclk_put_known(text, totals.smis == CPUCLK_NOT_TOLD ? 0 : totals.smis_ns);
		cpuclk_end_row(text);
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

struct registers {
	struct cpuclk_settings settings;
	unsigned int limits;
};

static void read_registers_here(void *all)
{
	((struct registers *)all)[smp_processor_id()] =
		(struct registers) { cpuclk_read_settings(), cpuclk_read_limits(ktime_get_ns()) };
}

static void put_turbo_table(struct cpuclk_text *text, const struct cpuclk_turbo_step *table)
{
	unsigned int i;

	for (i = 0; i < CPUCLK_TURBO_STEPS && table[i].cores; i++)
		cpuclk_put(text, "%s%u:%u", i ? "," : "", table[i].cores, table[i].khz);
	cpuclk_put(text, i ? "\n" : "-\n");
}

/* Settings are read for the reader, so that the sampler need not pay for them. */
int cpuclk_write_settings(struct cpuclk_text *text, void *unused)
{
	struct registers *all = kvmalloc_array(nr_cpu_ids, sizeof(*all), GFP_KERNEL);
	char words[CPUCLK_LIMITS_ROOM];
	unsigned int cpu;

	if (!all)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		all[cpu] = (struct registers) { CPUCLK_NO_SETTINGS, CPUCLK_LIMITS_UNKNOWN };
	/* A CPU that is still on its way up has not been identified yet. */
	cpus_read_lock();
	on_each_cpu_cond(cpuclk_may_call, read_registers_here, all, true);
	cpus_read_unlock();

	cpuclk_put(text, "cpu turbo cap_percent pstate_limit limits turbo_table\n");
	for_each_present_cpu(cpu) {
		cpuclk_put_number(text, cpu);
		put_if_told(text, all[cpu].settings.turbo);
		put_if_told(text, all[cpu].settings.cap_percent);
		put_if_told(text, all[cpu].settings.pstate_limit);
		cpuclk_put(text, "%s ", cpuclk_limits_text(all[cpu].limits, ',', words));
		put_turbo_table(text, all[cpu].settings.turbo_table);
	}
	kvfree(all);
	return 0;
}
