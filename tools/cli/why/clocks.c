// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's clock by the best of four ways, the clocks that it claims, and the load of --load. */
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "gather.h"
#include "lib/measure.h"
#include "lib/module/module_files.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "lib/system/tsc_timing.h"
#include "stalls.h"

#define MSR_MPERF		0xe7
#define MSR_APERF		0xe8
#define CPU_DIR			"/sys/devices/system/cpu/cpu%d/"
/* A governor has this long to answer the load. */
#define RAMP_US			300000
/* The module's background samples are waited for only if they come this often. */
#define MAX_SAMPLING_NS		(NS_PER_S / 2)
/* Above this, most of the cycles were guessed across resets. */
#define MAX_ESTIMATED		0.5
/* A load that keeps its CPU less busy than this has been held back, as by a quota. */
#define MIN_LOADED		0.75
#define MAX_KHZ			10e6
#define MIN_KERNEL_SAMPLES	5

/* APERF and MPERF, as they are read for one CPU. */
struct pair {
	double aperf, mperf, mperf_khz;
	uint64_t time_ns;
	const char *method;
};

static struct subject {
	struct pair first, last;
	/* Of cpufreq's scaling_cur_freq. */
	double sampled_khz;
	int samples;
	pthread_t thread;
	bool is_loaded, is_watched;
	double claimed_base_khz;
	struct cpuclk_clock by_load;
	double stalled;
} subjects[MAX_CPUS];

static struct monitor monitor;
/* Each load of the module gives its folder a new one. */
static uint64_t module_inode;
static struct plan plan;
static uint64_t load_ns;
static _Atomic enum phase load_phase = BEGIN;
static atomic_int ready_loads;

const struct monitor *clocks_monitor(void)
{
	return &monitor;
}

/* The TSC's rate is timed, since to ask perf for it would interrupt every CPU. */
double mperf_khz(void)
{
	static uint64_t hz;

	hz = hz ?: monitor.timebase.mperf_hz ?: tsc_measure_hz();
	return hz / 1e3;
}

/* To open and to close its counters the load sleeps, so it does both outside the watch. */
static void *keep_busy(void *argument)
{
	struct cpuclk *clk = plan.source ? measure_open(&plan) : NULL;
	struct subject *subject = argument;

	ready_loads++;
	while (load_phase == BEGIN)
		measure_spin();
	if (plan.source)
		measure_clock(&plan, clk, load_ns / 2, &subject->by_load);
	/* Where instructions cannot be timed, as in an emulator, gaps mean nothing either. */
	if (subject->by_load.timed_hz)
		subject->stalled = stalls_share(load_ns / 2e9);
	while (load_phase != END)
		measure_spin();
	cpuclk_close(clk);
	return NULL;
}

/* The affinity mask is respected, but a CPU that is named is loaded wherever the cpuset allows. */
void start_load(struct scene *scene)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
	enum method method = METHOD_AUTO;
	int loaded = 0;

	sched_getaffinity(0, sizeof(mask), mask);
	load_ns = scene->watch_ns ?: NS_PER_S;
	/* To count a thread, the kernel patches its own code, and for that interrupts every CPU. */
	for_each_cpu(cpu, scene)
		method = cpu->spared ? METHOD_TIMED : method;
	if (measure_choose(&plan, method))
		plan.source = NULL;
	for_each_cpu(cpu, scene) {
		struct subject *subject = &subjects[cpu->cpu];
		int error;

		if (!cpu->chosen || cpu->offline || cpu->spared ||
		    !(cpu->named || CPU_ISSET_S(cpu->cpu, sizeof(mask), mask)))
			continue;
		error = thread_start_on(cpu->cpu, &subject->thread, keep_busy, subject);
		if (error && cpu->named)
			die("cannot load CPU %d: %s", cpu->cpu,
			    error == EINVAL ? "it is outside this process's cpuset; leave it out of --cpu" :
					      strerror(error));
		subject->is_loaded = !error;
		loaded += !error;
	}
	while (ready_loads < loaded)
		usleep(RAMP_US / 100);
	if (loaded)
		usleep(RAMP_US);
}

/* Either way interrupts the CPU. CPPC counts in levels of performance, and anyone may read it. */
static struct pair read_pair(const struct scene *scene, const struct evidence *cpu)
{
	struct pair pair = { .time_ns = clock_ns(CLOCK_MONOTONIC_RAW) };
	uint64_t aperf, mperf;
	char *text;

	if (scene->processor.has_aperf && read_msr_of(scene, cpu, MSR_MPERF, &mperf) && read_msr_of(scene, cpu, MSR_APERF, &aperf))
		return (struct pair){ aperf, mperf, mperf_khz(), pair.time_ns, "msr" };
	text = cpu->spared ? NULL : file_text_at(CPU_DIR "acpi_cppc/feedback_ctrs", cpu->cpu);
	if (text && sscanf(text, "ref:%lf del:%lf", &pair.mperf, &pair.aperf) == 2) {
		pair.method = "cppc";
		pair.mperf_khz = 1000 * file_value_at(CPU_DIR "acpi_cppc/nominal_freq", cpu->cpu) *
				 file_value_at(CPU_DIR "acpi_cppc/reference_perf", cpu->cpu) /
				 file_value_at(CPU_DIR "acpi_cppc/nominal_perf", cpu->cpu);
		if (!(pair.mperf_khz > 0 && pair.mperf_khz < MAX_KHZ))
			pair.mperf_khz = mperf_khz();
	}
	free(text);
	return pair;
}

/*
 * The kernel works this out from the two counters at each tick of a busy CPU. Where it cannot, as
 * in a guest or without a tick, it gives the clock that was asked for, which is no measurement.
 */
static void sample_kernel_s_clock(const struct scene *scene, const struct evidence *cpu, struct subject *subject)
{
	double khz;

	if (!scene->processor.has_aperf || scene->kind == MACHINE_GUEST || cpu->isolated || !is_saturated(cpu))
		return;
	khz = file_value_at(CPU_DIR "cpufreq/scaling_cur_freq", cpu->cpu);
	if (khz > 0 && khz < MAX_KHZ) {
		subject->sampled_khz += khz;
		subject->samples++;
	}
}

/* The recorder takes the module's background samples as they are. */
static void start_monitor(struct scene *scene)
{
	static struct monitor_request request = { .interval_ns = FOREVER_NS, .quiet = true };

	request.prefers_now = !scene->records;
	request.method = scene->wanted_method;
	request.is_public = scene->exports;
	monitor_stop(&monitor);
	module_inode = file_inode(SYS_DIR);
	scene->needs_restart = false;
	scene->is_watching = monitor_try_start(&monitor, &request) && (scene->records || monitor.timebase.sampling_ns <= MAX_SAMPLING_NS);
	if (scene->is_watching && monitor.timebase.sampling_ns && !scene->records)
		monitor_update(&monitor, true);
	scene->lag_s = scene->is_watching && scene->records && monitor.timebase.sampling_ns ? rates_due_ns(&monitor.timebase) / 1e9 : 0;
}

/* A module that has just been loaded may have no counts yet, and one with restrict=1 none for this user. */
static bool has_better_way(const struct scene *scene)
{
	struct cpuclk_machine *machine;
	struct method_choice choice;

	if (file_inode(SYS_DIR) != module_inode)
		return true;
	if (!module_inode || scene->wanted_method > METHOD_MODULE || (scene->is_watching && monitor.choice.method == METHOD_MODULE) ||
	    machine_open(&machine, MACHINE_NEEDS_COUNTERS, METHOD_MODULE, &choice))
		return false;
	cpuclk_machine_close(machine);
	return scene->is_watching || monitor_is_possible();
}

void gather_clocks(struct scene *scene, enum phase phase)
{
	bool begins = phase == BEGIN || phase == NEXT;

	if (phase == BEGIN)
		start_monitor(scene);
	if (phase == END && scene->is_watching)
		monitor_update(&monitor, !scene->records);
	scene->is_watching &= !monitor.failed;
	scene->needs_restart |= phase == END && scene->records && (monitor.failed || has_better_way(scene));
	for_each_cpu(cpu, scene) {
		struct subject *subject = &subjects[cpu->cpu];
		const struct cpu *watched = scene->is_watching ? monitor.by_number[cpu->cpu] : NULL;

		if (begins || !watched)
			subject->is_watched = watched && watched->track.sample.flags & CPUCLK_CPU_COUNTED &&
					      strcmp(watched->track.sample.state, "stale");
		if (begins)
			subject->samples = subject->sampled_khz = 0;
		if (subject->is_watched || cpu->offline)
			subject->first = subject->last = (struct pair){};
		else if (phase == NEXT)
			subject->first = subject->last;
		else if (phase != MEANWHILE && (cpu->is_due || subject->first.method))
			*(phase == BEGIN ? &subject->first : &subject->last) = read_pair(scene, cpu);
		else if (phase == MEANWHILE && !subject->first.method)
			sample_kernel_s_clock(scene, cpu, subject);
	}
	if (phase == BEGIN)
		load_phase = MEANWHILE;
}

/* A reset would spoil the pair, so its running time must agree with the kernel's accounts. */
static bool take_pair(struct evidence *cpu, const struct pair *first, const struct pair *last)
{
	double mperf = last->mperf - first->mperf, khz = (last->aperf - first->aperf) / mperf * last->mperf_khz;
	double running = mperf / last->mperf_khz * 1e6 / (last->time_ns - first->time_ns);

	if (!first->method || first->method != last->method || !(mperf > 0 && khz > 0 && khz < MAX_KHZ) ||
	    !(fabs(running - cpu->demand) < 0.1))
		return false;
	cpu->khz = khz;
	return true;
}

/* Returns the method, or NULL. */
static const char *take_clock(struct evidence *cpu, const struct subject *subject)
{
	const struct rates *rates = subject->is_watched ? &monitor.by_number[cpu->cpu]->track.rates : NULL;

	if (rates && rates->known && rates->estimated < MAX_ESTIMATED) {
		cpu->running = rates->busy;
		cpu->counted_s = rates->window_ns / 1e9;
		cpu->khz = rates->old_clock ? 0 : rates->busy_hz / 1e3;
	}
	if (rates && (cpu->khz || !subject->by_load.timed_hz))
		return method_names[monitor.choice.method];
	if (take_pair(cpu, &subject->first, &subject->last))
		return subject->last.method;
	cpu->khz = subject->by_load.hz / 1e3;
	if (cpu->khz)
		return method_names[subject->by_load.counted_hz ? plan.choice.method : METHOD_TIMED];
	if (subject->samples < MIN_KERNEL_SAMPLES || !is_saturated(cpu))
		return NULL;
	cpu->khz = subject->sampled_khz / subject->samples;
	cpu->is_sampled = true;
	return "cpufreq";
}

/* The registers have had their say. Some of cpufreq's drivers leave turbo out of their top clock. */
static void complete_claims(const struct scene *scene, struct evidence *cpu)
{
	bool uniform = !strcmp(cpu->place.core_type, "uniform");
	bool states_clocks = uniform && scene->kind != MACHINE_GUEST;
	double stated_khz = cpu->top_khz ?: states_clocks * scene->processor.top_mhz * 1e3;

	if (cpu->is_due && !cpu->policy.own_base_khz && !cpu->base_khz)
		subjects[cpu->cpu].claimed_base_khz = cpufreq_base_khz(cpu->cpu);
	cpu->base_khz = cpu->policy.own_base_khz ?: cpu->base_khz ?: subjects[cpu->cpu].claimed_base_khz ?:
			states_clocks * scene->processor.base_mhz * 1e3;
	/* Where all cores are alike, MPERF runs at their base clock. */
	if (!cpu->base_khz && uniform && cpu->khz)
		cpu->base_khz = round(mperf_khz() / 1e3) * 1e3;
	cpu->top_khz = cpu->policy.turbo_khz > 1.05 * cpu->base_khz ? cpu->policy.turbo_khz : stated_khz;
	if (cpu->khz > 1.05 * cpu->top_khz)
		cpu->top_khz = 0;
	/* On a processor that has no turbo, its switch is off for good. */
	if (stated_khz && stated_khz <= cpu->base_khz) {
		cpu->policy.turbo_off = NULL;
		cpu->settings.turbo_off = false;
	}
}

void reckon_clocks(struct scene *scene)
{
	load_phase = END;
	for_each_cpu(cpu, scene) {
		const struct subject *subject = &subjects[cpu->cpu];
		const char *method;

		if (subject->is_loaded)
			pthread_join(subject->thread, NULL);
		if (cpu->offline)
			continue;
		cpu->stalled = subject->stalled;
		cpu->holds_up_program = subject->is_loaded && cpu->demand >= MIN_LOADED;
		method = take_clock(cpu, subject);
		scene->method = scene->method ?: method;
		complete_claims(scene, cpu);
	}
}
