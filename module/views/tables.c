// SPDX-License-Identifier: GPL-2.0-only
/* Makes the tables in /proc/cpuclk. */
#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "access.h"
#include "cpu_row.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "history_tables.h"
#include "records/resets.h"
#include "records/suspends.h"
#include "sampling/sampler.h"
#include "sampling/write_hooks.h"
#include "tables.h"
#include "task_tables.h"
#include "tasks/tracking.h"

static size_t rows_room(void)
{
	return (nr_cpu_ids + 1) * CPUCLK_ROW_ROOM;
}

/* The text has rows_room(). */
static int write_rows(struct cpuclk_text *text, const struct cpuclk_view *view)
{
	struct cpuclk_row row;
	unsigned int cpu;

	text->at = cpuclk_header_format(text->at);
	/* for_each_present_cpu() searches the mask anew for each row, at a tenth of its cost. */
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (!cpu_present(cpu))
			continue;
		cpuclk_view_row(view, cpu, &row);
		text->at = cpuclk_row_format(text->at, cpu, &row);
	}
	return 0;
}

static int write_stat(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_view view;

	cpuclk_view_public(&view);
	return write_rows(text, &view);
}

static int write_now(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_view view;

	cpuclk_view_privileged(&view, cpuclk_sampler_refresh_all());
	return write_rows(text, &view);
}

static int write_resets(struct cpuclk_text *text, void *unused)
{
	static const char * const counters[] = {
		[CPUCLK_APERF] = "aperf", [CPUCLK_MPERF] = "mperf", [CPUCLK_BOTH] = "both",
	};
	u64 latest = cpuclk_resets_latest(), seq;
	struct cpuclk_reset reset;

	cpuclk_put(text, "seq time_ns cpu counter kind pid who\n");
	for (seq = latest - min_t(u64, latest, CPUCLK_RESETS_KEPT) + 1; seq <= latest; seq++) {
		int ret = cpuclk_resets_get(seq, &reset);

		/* A follower that saw a later entry first would never come back for this one. */
		if (ret == -EAGAIN)
			break;
		if (ret)
			continue;
		cpuclk_put(text, "%llu %llu %u %s %s ", seq, reset.time_ns, reset.cpu,
			   counters[reset.counters], reset.seen ? "write" : "detected");
		cpuclk_put_known(text, reset.writer.pid);
		cpuclk_put_name(text, reset.writer.name);
		cpuclk_end_row(text);
	}
	return 0;
}

static int write_suspends(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_suspend suspend;
	unsigned int i;

	cpuclk_put(text, "time_ns slept_ns\n");
	for (i = 0; cpuclk_suspends_get(i, &suspend); i++)
		cpuclk_put(text, "%llu %llu\n", suspend.time_ns, suspend.slept_ns);
	return 0;
}

static void put_verdict(struct cpuclk_text *text, const char *subject,
			struct cpuclk_verdict verdict)
{
	static const char * const outcomes[] = {
		[CPUCLK_REJECTED] = "rejected",
		[CPUCLK_UNUSED] = "unused",
		[CPUCLK_TAKEN] = "taken",
	};
	char *reason;

	cpuclk_put(text, "%s %s %s ", subject, verdict.rule, outcomes[verdict.outcome]);
	cpuclk_put_known(text, verdict.hz);
	reason = text->at;
	cpuclk_put(text, "%s\n", verdict.reason);
	if (!text->dropped)
		strreplace(reason, ' ', '_');
}

static int write_probe(struct cpuclk_text *text, void *unused)
{
	struct cpuclk_tsc_nominal nominal;
	size_t i;

	cpuclk_put(text, "subject rule verdict value reason\n");
	for (i = 0; i < ARRAY_SIZE(cpuclk_choice.verdicts); i++)
		put_verdict(text, "source", cpuclk_choice.verdicts[i]);

	put_verdict(text, "tsc", cpuclk_tsc_kernel_verdict());
	put_verdict(text, "tsc", cpuclk_tsc_clocksource_verdict());
	cpuclk_tsc_get_nominal(&nominal);
	for (i = 0; i < ARRAY_SIZE(nominal.verdicts); i++)
		put_verdict(text, "tsc", nominal.verdicts[i]);

	if (cpuclk_choice.source) {
		put_verdict(text, "mperf", cpuclk_mperf_verdict());
		put_verdict(text, "watch", cpuclk_write_hooks_device_verdict());
		put_verdict(text, "watch", cpuclk_write_hooks_kernel_verdict());
		put_verdict(text, "watch", cpuclk_sampler_idle_verdict());
		put_verdict(text, "tasks", cpuclk_threads_verdict());
		put_verdict(text, "tasks", cpuclk_processes_verdict());
		put_verdict(text, "tasks", cpuclk_cgroups_verdict());
	}
	return 0;
}

const struct cpuclk_table cpuclk_tables[] = {
	{ "stat", cpuclk_may_see_counts, write_stat, rows_room },
	{ "now", cpuclk_privileged, write_now, rows_room,
	  .refresh = cpuclk_sampler_refresh_all },
	{ "resets", cpuclk_privileged, write_resets },
	{ "suspends", NULL, write_suspends },
	{ "probe", NULL, write_probe },
	{ "thread", cpuclk_may_see_counts, cpuclk_write_counter, cpuclk_counter_room,
	  &cpuclk_thread_state },
	{ "tree", cpuclk_may_see_counts, cpuclk_write_counter, cpuclk_counter_room,
	  &cpuclk_tree_state },
	{ "processes", cpuclk_privileged, cpuclk_write_processes },
	{ "cgroups", cpuclk_privileged, cpuclk_write_cgroups },
	{ "clocks", cpuclk_may_see_counts, cpuclk_write_clocks },
	{ "dips", cpuclk_may_see_counts, cpuclk_write_dips,
	  .write_privileged = cpuclk_write_dips_with_limits },
	{ "limits", cpuclk_privileged, cpuclk_write_limits },
	{ "settings", cpuclk_privileged, cpuclk_write_settings },
	{}
};
