// SPDX-License-Identifier: GPL-2.0-only
/* The options, which tools/vm/run hands over in the environment, and the model's start. */
#include "core.h"

uint64_t tsc_khz, mperf_khz, apic_khz, divider, therm;
bool has_pmu, pmu_events, has_ro, has_rdpru, ro_follows, s3_keeps;
const char *counters;

static GHashTable *options;

const char *option(const char *name)
{
	return g_hash_table_lookup(options, name);
}

/* Item @index of a colon-separated option; a short list repeats. */
uint64_t number(const char *name, unsigned int index, uint64_t otherwise)
{
	g_auto(GStrv) items = option(name) ? g_strsplit(option(name), ":", 0) : NULL;

	if (!items || !*items)
		return otherwise;
	return g_ascii_strtoull(items[index % g_strv_length(items)], NULL, 0);
}

/* What SeaBIOS takes for granted of the host bridge when it resumes. */
static void prepare_bridge(Notifier *unused, void *reason)
{
	/* It restores ACPI's registers through MMCONFIG; without them, no second suspend. */
	cpu_outl(0xcf8, 0x80000060);
	cpu_outl(0xcfc, 0xb0000001);
	/*
	 * It counts the other CPUs in its own segment, which PAM0 still protects. It
	 * would not wait for them, and they would run whatever is in low memory.
	 */
	cpu_outl(0xcf8, 0x80000090);
	cpu_outb(0xcfc, 0x30);
}

static Notifier wakeup = { .notify = prepare_bridge };

static void __attribute__((constructor)) read_options(void)
{
	g_auto(GStrv) words = g_strsplit(getenv("CLOCKMODEL") ?: "", " ", 0);

	options = g_hash_table_new(g_str_hash, g_str_equal);
	for (char **word = words; *word; word++) {
		char **pair = g_strsplit(*word, "=", 2);

		if (pair[0] && pair[1])
			g_hash_table_insert(options, pair[0], pair[1]);
	}
	counters = option("counters") ?: "ok";
	tsc_khz = number("tsc_khz", 0, 2700000);
	mperf_khz = number("mperf_khz", 0, tsc_khz);
	apic_khz = number("apic_khz", 0, 1000000);
	divider = number("divider", 0, 1);
	therm = number("therm", 0, 0);
	has_pmu = number("pmu", 0, 0);
	pmu_events = number("pmu_events", 0, 0);
	ro_follows = number("ro_follows", 0, 0);
	s3_keeps = number("s3_keeps", 0, 0);
	has_ro = number("cpuid.0x80000007", 3, 0) & BIT(10);
	has_rdpru = number("cpuid.0x80000008", 1, 0) & BIT(4);
	for (int i = 0; i < MAX_CPUS; i++)
		set_up_core(&cores[i]);
	qemu_register_reset(power_on, NULL);
	qemu_register_wakeup_notifier(&wakeup);
}
