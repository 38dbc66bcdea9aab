// SPDX-License-Identifier: GPL-2.0-only
/* Makes the tables in /proc/cpuclk. */
#include <linux/cpumask.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "access.h"
#include "hardware/source.h"
#include "hardware/tsc.h"
#include "records/resets.h"
#include "records/snapshot.h"
#include "sampling/sampler.h"
#include "sampling/write_hooks.h"
#include "tables.h"

struct text {
	char *at, *end;
};

static __printf(2, 3) void put(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text->at += vscnprintf(text->at, text->end - text->at, format, args);
	va_end(args);
}

static void put_or_dash(struct text *text, u64 value)
{
	if (value)
		put(text, "%llu ", value);
	else
		put(text, "- ");
}

static size_t rows_room(void)
{
	return sizeof(CPUCLK_ROW_HEADER) + nr_cpu_ids * CPUCLK_ROW_ROOM;
}

static size_t write_rows(char *start, int sampled_cpu)
{
	char *at = start + strlen(CPUCLK_ROW_HEADER);
	struct cpuclk_view view;
	struct cpuclk_row row;
	unsigned int cpu;

	memcpy(start, CPUCLK_ROW_HEADER, at - start);
	cpuclk_view_init(&view, sampled_cpu);
	/* for_each_present_cpu() searches the mask anew for each row, at a tenth of its cost. */
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (!cpu_present(cpu))
			continue;
		cpuclk_view_row(&view, cpu, &row);
		at = cpuclk_row_format(at, cpu, &row);
	}
	return at - start;
}

static size_t write_stat(char *start, size_t room)
{
	return write_rows(start, -1);
}

static size_t write_now(char *start, size_t room)
{
	return write_rows(start, cpuclk_sampler_refresh_all());
}

static size_t resets_room(void)
{
	/* A process name is short, but each byte may take four; a symbol is long, but plain. */
	return (CPUCLK_RESETS_KEPT + 1) * (96 + sizeof_field(struct cpuclk_writer, name));
}

/* One field, whatever the name holds, and never one of the words that mean no name. */
static void put_name(struct text *text, const struct cpuclk_writer *writer)
{
	const char *name = writer->name;
	bool escape = !strcmp(name, "unknown") || !strcmp(name, "-");

	if (!*name)
		put(text, "unknown");
	for (; *name; name++, escape = false) {
		if (escape || !isascii(*name) || !isgraph(*name) || *name == '\\')
			put(text, "\\x%02x", (u8)*name);
		else
			put(text, "%c", *name);
	}
}

static size_t write_resets(char *start, size_t room)
{
	static const char * const counters[] = {
		[CPUCLK_APERF] = "aperf", [CPUCLK_MPERF] = "mperf", [CPUCLK_BOTH] = "both",
	};
	u64 latest = cpuclk_resets_latest(), seq;
	struct text text = { start, start + room };
	struct cpuclk_reset reset;

	put(&text, "seq time_ns cpu counter kind pid who\n");
	for (seq = latest - min_t(u64, latest, CPUCLK_RESETS_KEPT) + 1; seq <= latest; seq++) {
		int ret = cpuclk_resets_get(seq, &reset);

		/* A follower that saw a later entry first would never come back for this one. */
		if (ret == -EAGAIN)
			break;
		if (ret)
			continue;
		put(&text, "%llu %llu %u %s %s ", seq, reset.time_ns, reset.cpu,
		    counters[reset.counters], reset.seen ? "write" : "detected");
		put_or_dash(&text, reset.writer.pid);
		put_name(&text, &reset.writer);
		put(&text, "\n");
	}
	return text.at - start;
}

static size_t probe_room(void)
{
	return PAGE_SIZE;
}

static void put_verdict(struct text *text, const char *subject, struct cpuclk_probe_result verdict)
{
	static const char * const outcomes[] = {
		[CPUCLK_REJECTED] = "rejected",
		[CPUCLK_UNUSED] = "unused",
		[CPUCLK_TAKEN] = "taken",
	};
	char *reason;

	put(text, "%s %s %s ", subject, verdict.rule, outcomes[verdict.outcome]);
	put_or_dash(text, verdict.hz);
	reason = text->at;
	put(text, "%s\n", verdict.reason);
	strreplace(reason, ' ', '_');
}

static size_t write_probe(char *start, size_t room)
{
	struct text text = { start, start + room };
	struct cpuclk_tsc_nominal nominal;
	size_t i;

	put(&text, "subject rule verdict value reason\n");
	for (i = 0; i < ARRAY_SIZE(cpuclk_choice.verdicts); i++)
		put_verdict(&text, "source", cpuclk_choice.verdicts[i]);

	put_verdict(&text, "tsc", cpuclk_tsc_kernel_verdict());
	put_verdict(&text, "tsc", cpuclk_tsc_clocksource_verdict());
	cpuclk_tsc_get_nominal(&nominal);
	for (i = 0; i < ARRAY_SIZE(nominal.verdicts); i++)
		put_verdict(&text, "tsc", nominal.verdicts[i]);

	if (cpuclk_choice.source) {
		put_verdict(&text, "mperf", cpuclk_mperf_verdict());
		put_verdict(&text, "watch", cpuclk_write_hooks_device_verdict());
		put_verdict(&text, "watch", cpuclk_write_hooks_kernel_verdict());
		put_verdict(&text, "watch", cpuclk_sampler_idle_verdict());
	}
	return text.at - start;
}

const struct cpuclk_table cpuclk_tables[] = {
	{ "stat", cpuclk_may_see_counts, rows_room, write_stat },
	{ "now", cpuclk_privileged, rows_room, write_now },
	{ "resets", cpuclk_privileged, resets_room, write_resets },
	{ "probe", NULL, probe_room, write_probe },
	{}
};
