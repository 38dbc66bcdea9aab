// SPDX-License-Identifier: GPL-2.0-only
/* Tries the counter sources and chooses one. */
#include <linux/cpu.h>
#include <linux/workqueue.h>

#include "calibrate.h"
#include "isolation.h"
#include "params.h"
#include "source.h"
#include "tsc.h"

static const struct cpuclk_source * const sources[CPUCLK_SOURCE_NONE] = {
	[CPUCLK_SOURCE_AMD_RO] = &cpuclk_source_amd_ro,
	[CPUCLK_SOURCE_MSR] = &cpuclk_source_msr,
	[CPUCLK_SOURCE_PMU] = &cpuclk_source_pmu,
};

struct cpuclk_choice cpuclk_choice __ro_after_init = { .id = CPUCLK_SOURCE_NONE };

/* Returns NULL, or what is wrong with the counters. */
static const char *__init check_counters(const struct cpuclk_source *source)
{
	struct cpuclk_pair first, second;
	bool answered;

	local_irq_disable();
	answered = source->read(&first);
	cpuclk_spin(50);
	answered = answered && source->read(&second);
	local_irq_enable();

	if (!answered)
		return "the counters cannot be read";
	if (first.aperf == second.aperf || first.mperf == second.mperf)
		return "the counters do not advance";
	return NULL;
}

static void __init take(enum cpuclk_source_id id)
{
	cpuclk_choice.id = id;
	cpuclk_choice.source = sources[id];
	cpuclk_calibrate(sources[id]->read);
}

static void __init try_source(enum cpuclk_source_id id, struct cpuclk_verdict *verdict)
{
	const struct cpuclk_source *source = sources[id];
	bool forced = cpuclk_params.source == id;
	bool allowed = forced ||
		       (cpuclk_params.source == CPUCLK_SOURCE_AUTO && id != CPUCLK_SOURCE_PMU);

	verdict->rule = cpuclk_source_names[id];
	/* Trying the PMU takes counters from their users, so only where it could help. */
	if (id == CPUCLK_SOURCE_PMU && !forced &&
	    (cpuclk_choice.source || cpuclk_params.source != CPUCLK_SOURCE_AUTO)) {
		verdict->reason = "not tried: it is used only on request";
		return;
	}
	verdict->reason = cpuclk_tsc_khz() ? source->start() : "the TSC's rate is unknown";
	if (verdict->reason)
		return;

	verdict->reason = check_counters(source);
	if (!verdict->reason && allowed && !cpuclk_choice.source) {
		take(id);
		verdict->outcome = CPUCLK_TAKEN;
		verdict->reason = "announced, reads and advances";
	} else if (!verdict->reason) {
		verdict->outcome = CPUCLK_UNUSED;
		verdict->reason = id == CPUCLK_SOURCE_PMU ? "works; source=pmu would use it" :
							    "works, but another source was chosen";
	}
	if (source->stop)
		source->stop();
}

static long __init try_sources(void *unused)
{
	enum cpuclk_source_id id;

	for (id = 0; id < ARRAY_SIZE(sources); id++)
		try_source(id, &cpuclk_choice.verdicts[id]);
	return 0;
}

/* A source that was only tried may have something to end, too. */
void cpuclk_source_exit(void)
{
	enum cpuclk_source_id id;

	cpuclk_calibrate_exit();
	for (id = 0; id < ARRAY_SIZE(sources); id++)
		if (sources[id]->exit)
			sources[id]->exit();
}

int __init cpuclk_source_init(void)
{
	const struct cpuclk_verdict *verdicts = cpuclk_choice.verdicts;
	int wanted = cpuclk_params.source;

	cpus_read_lock();
	work_on_cpu(cpuclk_housekeeper(), try_sources, NULL);
	cpus_read_unlock();

	if (wanted < CPUCLK_SOURCE_NONE && !cpuclk_choice.source) {
		cpuclk_source_exit();
		pr_err("source=%s does not work: %s\n", cpuclk_source_names[wanted],
		       verdicts[wanted].reason);
		return -ENODEV;
	}
	if (cpuclk_choice.source) {
		cpuclk_choice.watch_msrs = verdicts[CPUCLK_SOURCE_MSR].outcome == CPUCLK_UNUSED;
		pr_info("source %s, MPERF at %u kHz\n", cpuclk_source_names[cpuclk_choice.id],
			cpuclk_mperf_khz());
	} else {
		pr_notice("no APERF and MPERF (%s), serving only the TSC's rates%s\n",
			  wanted == CPUCLK_SOURCE_NONE ? "source=none" :
							 verdicts[CPUCLK_SOURCE_MSR].reason,
			  verdicts[CPUCLK_SOURCE_PMU].outcome == CPUCLK_UNUSED ?
			  "; source=pmu would work" : "");
	}
	return 0;
}
