// SPDX-License-Identifier: GPL-2.0-only
/* Where each CPU's time went, by the kernel's accounts. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gather.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "stalls.h"

/* /proc/stat counts in hundredths of a second, so a shorter watch says nothing. */
#define TICK_S			0.01
#define MIN_WATCH_S		(8 * TICK_S)
/* Linux's intel_idle gives C1E an exit latency of up to 10 us. In deeper states a core gives up its turbo. */
#define MAX_SHALLOW_US		10
/* An SMI that costs no timer tick lasts under 10 ms, so fewer than this take under 5%. */
#define MAX_HARMLESS_SMIS_PER_S	5

/* In seconds since boot. NAN is unknown. */
static struct times {
	double ticked, idle, stolen, waited;
	/* By cpuidle, which books a sleep as it ends: in all its states, and in the shallow ones. */
	double slept, shallow;
} first[MAX_CPUS], last[MAX_CPUS];
static double first_pressure, last_pressure;
static uint64_t begun_ns, read_ns;

static void read_stat(struct times *times)
{
	char *text = file_text("/proc/stat"), *rest = text;

	for (struct cpu_times t; next_cpu_times(&rest, &t);)
		times[t.cpu] = (struct times){ t.all_ns / 1e9, t.idle_ns / 1e9, t.stolen_ns / 1e9, NAN, NAN, NAN };
	free(text);
}

/* Some kernels have only the pressure, which is for all CPUs together. It costs far less, so the metrics read the rest only beside some. */
static void read_waits(const struct scene *scene, struct times *times, double *pressure)
{
	char *text = file_text("/proc/pressure/cpu"), *rest;
	unsigned long long total;
	unsigned int cpu;

	*pressure = text && sscanf(text, "some %*s %*s %*s total=%llu", &total) == 1 ? total / 1e6 : NAN;
	free(text);
	text = rest = scene->exports && scene->seconds && *pressure - first_pressure < MIN_WAITING * scene->seconds ? NULL : file_text("/proc/schedstat");
	for (const char *line; (line = strsep(&rest, "\n"));)
		if (sscanf(line, "cpu%u %*u %*u %*u %*u %*u %*u %*u %llu", &cpu, &total) == 2 && cpu < MAX_CPUS)
			times[cpu].waited = total / 1e9;
	free(text);
}

static void read_idle_states(int cpu, struct times *times)
{
	static const char format[] = "/sys/devices/system/cpu/cpu%d/cpuidle/state%d/%s";
	double latency_us;

	for (int state = 0; !isnan(latency_us = file_value_at(format, cpu, state, "latency")); state++) {
		double seconds = file_value_at(format, cpu, state, "time") / 1e6;

		times->slept = (state ? times->slept : 0) + seconds;
		times->shallow = (state ? times->shallow : 0) + (latency_us > MAX_SHALLOW_US ? 0 : seconds);
	}
}

/* The mask is in hexadecimal, with commas. Without one, all CPUs are clamped. */
static bool is_in_mask(const char *mask, int cpu)
{
	int place = 0;

	for (const char *at = mask + strlen(mask); at-- > mask;)
		if (strchr("0123456789abcdef", *at) && place++ == cpu / 4)
			return strtol((char []){ *at, '\0' }, NULL, 16) >> cpu % 4 & 1;
	return !place;
}

/* The state of other cooling devices can take an interrupt to read. */
static char *find_clamp(void)
{
	glob_t devices = {};
	char *clamp = NULL;

	glob("/sys/class/thermal/cooling_device*", 0, NULL, &devices);
	for (size_t i = devices.gl_pathc; i-- && !clamp;) {
		char *type = file_text_at("%s/type", devices.gl_pathv[i]);

		clamp = type && is_name(type, "intel_powerclamp") ? strdup(devices.gl_pathv[i]) : NULL;
		free(type);
	}
	globfree(&devices);
	return clamp;
}

static void read_injection(struct scene *scene)
{
	static char *clamp;
	double percent;
	char *mask;

	clamp = clamp ?: scene->is_thorough ? find_clamp() : NULL;
	percent = clamp ? file_value_at("%s/cur_state", clamp) : 0;
	if (!(percent > 0 && percent < 100))
		return;
	mask = file_text("/sys/module/intel_powerclamp/parameters/cpumask");
	for_each_cpu(cpu, scene)
		if (is_in_mask(mask ?: "", cpu->cpu))
			cpu->injected = percent / 100;
	free(mask);
}

static void read_own_times(struct scene *scene, int sign)
{
	double run_s, wait_s;

	read_task_times("/proc/self", &run_s, &wait_s);
	scene->own_run_s += sign * run_s;
	scene->own_wait_s += sign * wait_s;
}

/* The recorder reads them too seldom to size a loss by them. */
static void take_idle_states(const struct scene *scene, struct evidence *cpu, struct times *times)
{
	static struct times recorded[MAX_CPUS];
	struct times before = scene->records ? recorded[cpu->cpu] : first[cpu->cpu];

	times = scene->records ? &recorded[cpu->cpu] : times;
	read_idle_states(cpu->cpu, times);
	cpu->stays_awake = 2 * (times->shallow - before.shallow) > times->slept - before.slept;
}

/* The clock is read inside the two reads of the accounts, so a pause of cpuclk's own is no lost tick. */
void gather_time(struct scene *scene, enum phase phase)
{
	struct times *times = phase == BEGIN ? first : last;
	bool begins = phase == BEGIN || phase == NEXT;

	if (begins)
		scene->own_run_s = scene->own_wait_s = 0;
	for_each_cpu(cpu, scene) {
		first[cpu->cpu] = phase == NEXT ? last[cpu->cpu] : first[cpu->cpu];
		times[cpu->cpu] = (struct times){ NAN, NAN, NAN, NAN, NAN, NAN };
	}
	scene->seconds = begins ? 0 : (clock_ns(CLOCK_MONOTONIC) - begun_ns) / 1e9;
	if (phase != NEXT) {
		read_stat(times);
		read_ns = clock_ns(CLOCK_MONOTONIC);
	}
	begun_ns = begins ? read_ns : begun_ns;
	if (phase == NEXT)
		first_pressure = last_pressure;
	else if (phase != MEANWHILE && (!scene->records || scene->exports))
		read_waits(scene, times, begins ? &first_pressure : &last_pressure);
	if (phase != MEANWHILE && (!scene->records || scene->program))
		read_own_times(scene, begins ? -1 : 1);
	if (phase == NEXT)
		return;
	if (phase == END)
		read_injection(scene);
	for_each_cpu(cpu, scene) {
		const struct times *a = &first[cpu->cpu], *b = &times[cpu->cpu];
		double seconds = fmax(scene->seconds, b->ticked - a->ticked);

		cpu->demand = NAN;
		if (seconds >= MIN_WATCH_S && b->ticked >= a->ticked && b->idle >= a->idle - TICK_S)
			cpu->demand = fmin(1 - (b->idle - a->idle) / seconds, 1);
		if (phase != MEANWHILE && cpu->is_due && !(begins && scene->records))
			take_idle_states(scene, cpu, &times[cpu->cpu]);
	}
}

static bool has_lost_ticks(const struct scene *scene, const struct evidence *cpu)
{
	return last[cpu->cpu].ticked - first[cpu->cpu].ticked < scene->seconds * 0.95 - TICK_S;
}

static void reckon_smis(struct scene *scene)
{
	const struct evidence *worst = NULL;
	double smi_s;

	for_each_cpu(cpu, scene)
		if (cpu->chosen && is_active(cpu) && cpu->smis_per_s > (has_lost_ticks(scene, cpu) ? 0 : MAX_HARMLESS_SMIS_PER_S) &&
		    (!worst || cpu->smis_per_s > worst->smis_per_s))
			worst = cpu;
	if (!worst)
		return;
	/* On a CPU that never sleeps, lost ticks prove long stalls. */
	smi_s = scene->records ? NAN : stalls_time_smi(worst->cpu, worst->smis_per_s, is_saturated(worst) && has_lost_ticks(scene, worst));
	for_each_cpu(cpu, scene)
		if (cpu->smis_per_s > 0)
			cpu->smi = isnan(smi_s) ? NAN : fmin(cpu->smis_per_s * smi_s, 0.99);
}

/* The counters' window lies within that of the accounts, but for @lag_s. So this is the least that was halted. */
static double halted_share(const struct evidence *cpu, double seconds, double counted_s, double lag_s)
{
	double wanted_s = counted_s - (1 - cpu->demand) * seconds;
	double left_s = wanted_s * (1 - cpu->steal) * (1 - fmax(cpu->injected - (1 - cpu->demand), 0));
	double halted_s = left_s - cpu->running * counted_s;

	if (wanted_s < counted_s / 2 || !(halted_s > 2 * TICK_S + lag_s + cpu->steal * counted_s / 10))
		return 0;
	return halted_s / left_s;
}

void reckon_lost_time(struct scene *scene)
{
	for_each_cpu(cpu, scene) {
		const struct times *a = &first[cpu->cpu], *b = &last[cpu->cpu];
		double seconds = fmax(scene->seconds, b->ticked - a->ticked), stolen_s = b->stolen - a->stolen;
		double waited_s = isnan(b->waited - a->waited) ? last_pressure - first_pressure : b->waited - a->waited;
		double slept_s = b->slept - a->slept;

		if (isnan(cpu->demand)) {
			cpu->demand = cpu->running;
			continue;
		}
		/* A tick may be the rounding, and a few in each second the wakes of a CPU that has little to do. */
		if (stolen_s > (is_saturated(cpu) ? 1.5 : 4.5 * fmax(seconds, 1)) * TICK_S)
			cpu->steal = fmin(stolen_s / (cpu->demand * seconds), 1);
		/* Some kernels only sample short sleeps, at the tick. A load in step with that looks higher. */
		if (!isnan(slept_s) && !isnan(cpu->running))
			cpu->demand = fmin(cpu->demand, fmax(cpu->running, 1 - slept_s / seconds));
		if (!isnan(slept_s) || cpu->demand * 100 >= CPUCLK_SATURATED_PERCENT)
			cpu->halted = halted_share(cpu, seconds, cpu->counted_s, scene->lag_s + (scene->lag_s ? fabs(cpu->counted_s - seconds) : 0));
		waited_s -= scene->own_run_s + scene->own_wait_s;
		if (!scene->program && !scene->loads && is_saturated(cpu) && !cpu->injected && waited_s > 0)
			cpu->waiting = waited_s / (waited_s + seconds);
	}
	reckon_smis(scene);
	/* The load's gaps hold all of these together. */
	for_each_cpu(cpu, scene)
		cpu->halted = fmax(cpu->halted, 1 - (1 - cpu->stalled) / (1 - cpu->steal) / (1 - fmax(cpu->smi, 0)));
}
