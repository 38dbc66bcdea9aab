// SPDX-License-Identifier: GPL-2.0-only
/* What "cpuclk why" adds below its answer. */
#include <inttypes.h>

#include "gather.h"
#include "report.h"

#define MSR_TSC 0x10

#define note(report, ...) json_array_append_new((report)->notes, json_sprintf(__VA_ARGS__))

static void note_past(struct why_report *report)
{
	static struct cpu_clocks clocks[MAX_CPUS];
	static struct cpu_limits limits[MAX_CPUS];
	uint64_t dips = 0, heat = 0;
	struct refusal unused;
	int worst_cpu = 0, worst = 0;
	double most = 0;

	clocks_read(clocks, &unused);
	limits_read(limits, &unused);
	for_each_cpu(cpu, report->scene) {
		const struct cpu_limits *own = &limits[cpu->cpu];

		if (!cpu->chosen)
			continue;
		dips += clocks[cpu->cpu].dips;
		heat += heat ?: thermal_throttle_total(cpu->cpu);
		for (int i = 0; own->busy_ns >= NS_PER_S / 2 && i < LIMITS; i++) {
			if (own->limited_ns[i] > most * own->busy_ns) {
				most = (double)own->limited_ns[i] / own->busy_ns;
				worst_cpu = cpu->cpu;
				worst = i;
			}
		}
	}
	if (most >= MIN_LIMITED)
		note(report,
		     "Since the module was loaded: %s for %.0f%% of CPU %d's busy time, and %" PRIu64
		     " dip%s; see 'cpuclk dips'.",
		     limit_names[worst], most * 100, worst_cpu, dips, dips == 1 ? "" : "s");
	else if (dips)
		note(report, "Since the module was loaded: %" PRIu64 " dip%s; see 'cpuclk dips'.", dips,
		     dips == 1 ? "" : "s");
	else if (heat)
		note(report, "The kernel has counted throttling for heat since boot, in cpuN/thermal_throttle.");
}

/* Only where the clock was not judged: otherwise the setting is a finding, or was seen not to act. */
static void note_setting(struct why_report *report)
{
	struct ceiling settings[MAX_CEILINGS];

	for_each_cpu(cpu, report->scene) {
		int count = find_ceilings(cpu, settings);

		if (!cpu->chosen || (cpu->khz && is_saturated(cpu)))
			continue;
		count += !count && report->answer.verdict == VERDICT_UNKNOWN && find_saving(cpu, settings);
		for (const struct ceiling *setting = settings; setting < settings + count; setting++) {
			if (!report->answer.findings[setting->reason].seen &&
			    (setting->reason != REASON_TURBO_OFF || cpu->khz <= 1.05 * setting->khz)) {
				note(report, "Under load this may hold CPU %d back: %s.", cpu->cpu, setting->seen);
				return;
			}
		}
	}
}

static void note_blind_spots(struct why_report *report)
{
	const struct scene *scene = report->scene;
	bool has_limits = false, has_spared = false;

	for_each_cpu(cpu, scene) {
		has_limits |= cpu->has_limits;
		has_spared |= cpu->chosen && cpu->spared;
	}
	if (scene->kind == MACHINE_GUEST)
		note(report, "A guest cannot see heat or power limits; ask on the host.");
	else if (!has_limits && !scene->privileged)
		note(report,
		     "With sudo, this also sees firmware's caps, and on Intel heat, power limits, PROCHOT and SMIs.");
	else if (!has_limits && scene->limits_error && !read_msr_of(scene, scene->cpus, MSR_TSC, &(uint64_t){ 0 }))
		note(report,
		     "With the module, or after 'modprobe msr', this also sees firmware's caps, and on Intel heat, power limits, PROCHOT and SMIs.");
	else if (!has_limits)
		note(report, "This processor does not report heat or power limits here, so those are unknown.");
	if (has_spared)
		note(report, "Isolated CPUs are left alone unless --cpu names them.");
}

void why_add_notes(struct why_report *report)
{
	note_past(report);
	note_setting(report);
	note_blind_spots(report);
}
