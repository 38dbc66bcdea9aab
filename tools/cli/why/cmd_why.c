// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk why: gathers the evidence on what holds each CPU back. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/cli.h"
#include "common/monitor.h"
#include "lib/module/absence.h"
#include "lib/module/module_files.h"
#include "lib/system/file.h"
#include "report.h"

#define DEFAULT_DIP_PERCENT 90

static struct cpu_list chosen_cpus;
static uint64_t watch_ns = NS_PER_S;
static bool as_json;

static const struct command_option options[] = {
	{ 'c', "cpu", "LIST", "only these CPUs, such as 0-3,8", .cpus = &chosen_cpus },
	{ 'i', "interval", "TIME", "how long to watch (default 1 s)", .interval_ns = &watch_ns },
	{ 0, "json", NULL, "one object, with each CPU by itself", .flag = &as_json },
	{}
};

/* What is read for all CPUs at once. */
struct tables {
	struct monitor monitor;
	struct cpu_clocks clocks[MAX_CPUS];
	struct cpu_limits limits_before[MAX_CPUS], limits[MAX_CPUS];
	struct cpu_settings settings[MAX_CPUS];
	int limits_error;
	struct refusal no_limits;
};

static void choose_cpus(struct why_report *report, const struct cpu_list *chosen)
{
	bool all = chosen->all || !memchr(chosen->has, true, sizeof(chosen->has));
	struct cpu_list present, online;

	if (!cpus_present(&present) || !cpus_online(&online))
		die("cannot list the CPUs in /sys/devices/system/cpu: %s; mount sysfs", strerror(errno));
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (chosen->has[cpu] && !present.has[cpu])
			errx(EXIT_USAGE, "--cpu: there is no CPU %d; 'lscpu' lists those here", cpu);
		if (!chosen->has[cpu] && !(all && online.has[cpu]))
			continue;
		report->cpus = resize_array(report->cpus, report->count + 1, sizeof(*report->cpus));
		report->cpus[report->count++].evidence = (struct evidence){
			.cpu = cpu,
			.offline = !online.has[cpu],
			.thermal = thermal_counts_read(cpu),
		};
	}
}

/* The monitor ends the program where nothing can measure, but sysfs may still have an answer. */
static bool can_measure(void)
{
	struct cpuclk_machine *machine;
	struct method_choice choice;

	if (machine_open(&machine, MACHINE_NEEDS_COUNTERS, METHOD_AUTO, &choice))
		return false;
	cpuclk_machine_close(machine);
	return true;
}

static void watch(struct tables *tables, uint64_t interval_ns)
{
	static struct monitor_request request;
	bool measuring = can_measure();
	struct refusal unused;

	request.interval_ns = interval_ns;
	if (measuring)
		monitor_start(&tables->monitor, &request);
	tables->limits_error = limits_read(tables->limits_before, &tables->no_limits);
	/* Limits are sampled once in each of the module's intervals, so wait for one at least. */
	if (measuring && !tables->limits_error && interval_ns < 2 * tables->monitor.timebase.interval_ns)
		interval_ns = 2 * tables->monitor.timebase.interval_ns;
	nanosleep(&(struct timespec){ interval_ns / NS_PER_S, interval_ns % NS_PER_S }, NULL);
	if (measuring)
		monitor_update(&tables->monitor, false);
	if (!tables->limits_error)
		tables->limits_error = limits_read(tables->limits, &tables->no_limits);
	clocks_read(tables->clocks, &unused);
	settings_read(tables->settings, &unused);
}

/* 0 where a total has started again, with a new load of the module. */
static uint64_t gain(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

static void take_measurement(struct evidence *evidence, const struct monitor *monitor)
{
	const struct cpu *cpu = monitor->by_number[evidence->cpu];

	if (!cpu || !cpu->track.rates.known)
		return;
	evidence->measured = true;
	evidence->busy = cpu->track.rates.busy;
	/* A CPU that slept throughout still has the clock at which it last ran. */
	evidence->khz = evidence->busy ? cpu->track.rates.busy_hz / 1000 : 0;
	/* Some of cpufreq's drivers leave turbo out of their top clock. */
	if (evidence->khz > 1.05 * evidence->clocks.max_khz)
		evidence->clocks.max_khz = 0;
	/* Where all cores are alike, MPERF runs at their base clock. */
	if (!evidence->clocks.base_khz && !strcmp(cpu->topology.core_type, "uniform"))
		evidence->clocks.base_khz = monitor->timebase.mperf_hz / 1000;
}

/* Returns the kernel's count of thermal episodes since boot. */
static uint64_t gather(struct evidence *evidence, const struct tables *tables)
{
	const struct cpu_limits *before = &tables->limits_before[evidence->cpu];
	struct thermal_counts thermal = thermal_counts_read(evidence->cpu);

	evidence->clocks = tables->clocks[evidence->cpu];
	clocks_complete(evidence->cpu, &evidence->clocks);
	take_measurement(evidence, &tables->monitor);
	evidence->limits = tables->limits[evidence->cpu];
	evidence->limits.busy_ns = gain(before->busy_ns, evidence->limits.busy_ns);
	for (int i = 0; i < LIMITS; i++)
		evidence->limits.limited_ns[i] = gain(before->limited_ns[i],
						      evidence->limits.limited_ns[i]);
	evidence->thermal.episodes = gain(evidence->thermal.episodes, thermal.episodes);
	evidence->thermal.ms = gain(evidence->thermal.ms, thermal.ms);
	evidence->settings = tables->settings[evidence->cpu];
	cpufreq_read(evidence->cpu, &evidence->policy);
	return thermal.episodes;
}

static void note(struct why_report *report, json_t *sentence)
{
	json_array_append_new(report->notes, sentence);
}

static void note_blind_spots(struct why_report *report, const struct tables *tables)
{
	bool told = false, unmeasured = false;

	for (int i = 0; i < report->count; i++) {
		told |= tables->limits[report->cpus[i].evidence.cpu].known;
		unmeasured |= report->cpus[i].pace == PACE_UNMEASURED;
	}
	if (!report->method)
		note(report, json_string("No counter can be read by this user here; 'cpuclk measure' times the clock without one."));
	else if (unmeasured)
		note(report, json_string("Some CPUs gave no figure, as isolated ones do; 'cpuclk stat' shows their state."));

	if (tables->limits_error == -EACCES)
		note(report, json_string("With sudo, this also sees firmware's caps, and on Intel heat, power limits, PROCHOT and clock modulation."));
	else if (tables->limits_error == -ENODEV && !strcmp(absence_diagnose()->kind, "no_counters"))
		note(report, json_string("Heat and power limits cannot be seen on this machine; in a guest, ask on the host."));
	else if (tables->limits_error == -ENODEV)
		note(report, json_sprintf("The module would add past dips and firmware's caps, and on Intel heat, power limits, PROCHOT and clock modulation, but %s.",
					  tables->no_limits.text));
	else if (tables->limits_error)
		note(report, json_sprintf("Limits are unknown: %s.", tables->no_limits.text));
	else if (report->method != METHOD_MODULE)
		note(report, json_string("The module has no counters, and so samples no limits; 'cpuclk info' says why."));
	else if (!told)
		note(report, json_string("This processor does not report heat or power limits (AMD's and virtual ones never do), so those are unknown."));
}

static int run_why(void)
{
	static struct why_report report;
	static struct tables tables;
	uint64_t dip_percent, dips = 0, hot = 0;

	choose_cpus(&report, &chosen_cpus);
	watch(&tables, watch_ns);
	report.method = tables.monitor.choice.method;
	if (!file_number(PARAMETER_DIR "dip_percent", &dip_percent) || !dip_percent)
		dip_percent = DEFAULT_DIP_PERCENT;
	for (struct diagnosis *cpu = report.cpus; cpu < report.cpus + report.count; cpu++) {
		hot += gather(&cpu->evidence, &tables);
		dips += cpu->evidence.clocks.dips;
		cpu->evidence.slow_share = dip_percent / 100.0;
		diagnose(cpu);
	}

	report.notes = json_array();
	if (dips)
		note(&report, json_sprintf("Dips since the module was loaded: %" PRIu64 "; 'cpuclk dips' says when.", dips));
	if (hot)
		note(&report, json_string("The kernel has counted throttling for heat since boot, in cpuN/thermal_throttle."));
	note_blind_spots(&report, &tables);
	(as_json ? why_print_json : why_print_text)(&report);
	return 0;
}

const struct command why_command = {
	.name = "why",
	.summary = "what holds the clock back",
	.usage = "cpuclk why [OPTION]...\n"
		"Says at what clock the CPUs run, what holds them back, and what to do about it.\n",
	.epilogue = "Examples:\n"
		"  sudo cpuclk why\n"
		"  sudo cpuclk why -i 10 --json | jq '.cpus[].reasons'\n",
	.options = options,
	.main = run_why,
};
