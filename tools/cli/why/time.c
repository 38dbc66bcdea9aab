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
static uint64_t begun_ns;

static void read_stat(struct times *times)
{
	char *text = file_text("/proc/stat"), *rest = text;
	unsigned long long t[8];
	unsigned int cpu;

	for (const char *line; (line = strsep(&rest, "\n")) && !strncmp(line, "cpu", 3);)
		if (line[3] != ' ' &&
		    sscanf(line, "cpu%u %llu %llu %llu %llu %llu %llu %llu %llu", &cpu, t, t + 1, t + 2, t + 3,
			   t + 4, t + 5, t + 6, t + 7) == 9 &&
		    cpu < MAX_CPUS)
			times[cpu] = (struct times){
				(t[0] + t[1] + t[2] + t[3] + t[4] + t[5] + t[6] + t[7]) * TICK_S,
				(t[3] + t[4]) * TICK_S, t[7] * TICK_S, NAN, NAN, NAN,
			};
	free(text);
}

/* Some kernels have only the pressure, which is for all CPUs together. */
static void read_waits(struct times *times, double *pressure)
{
	char *text = file_text("/proc/schedstat"), *rest = text;
	unsigned long long total;
	unsigned int cpu;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (sscanf(line, "cpu%u %*u %*u %*u %*u %*u %*u %*u %llu", &cpu, &total) == 2 && cpu < MAX_CPUS)
			times[cpu].waited = total / 1e9;
	free(text);
	text = file_text("/proc/pressure/cpu");
	*pressure = text && sscanf(text, "some %*s %*s %*s total=%llu", &total) == 1 ? total / 1e6 : NAN;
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

static void read_injection(struct scene *scene)
{
	char *mask = file_text("/sys/module/intel_powerclamp/parameters/cpumask");
	glob_t devices = {};

	glob("/sys/class/thermal/cooling_device*", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		char *type = file_text_at("%s/type", devices.gl_pathv[i]);
		/* The state of other devices can take an interrupt to read. */
		double percent = type && is_name(type, "intel_powerclamp") ?
				 file_value_at("%s/cur_state", devices.gl_pathv[i]) : 0;

		for_each_cpu(cpu, scene)
			if (percent > 0 && percent < 100 && is_in_mask(mask ?: "", cpu->cpu))
				cpu->injected = percent / 100;
		free(type);
	}
	globfree(&devices);
	free(mask);
}

static void read_own_times(struct scene *scene, int sign)
{
	double run_s, wait_s;

	read_task_times("/proc/self", &run_s, &wait_s);
	scene->own_run_s += sign * run_s;
	scene->own_wait_s += sign * wait_s;
}

/* The clock is read inside the two reads of the accounts, so a pause of cpuclk's own is no lost tick. */
void gather_time(struct scene *scene, enum phase phase)
{
	struct times *times = phase == BEGIN ? first : last;

	for_each_cpu(cpu, scene)
		times[cpu->cpu] = (struct times){ NAN, NAN, NAN, NAN, NAN, NAN };
	scene->seconds = (clock_ns(CLOCK_MONOTONIC) - begun_ns) / 1e9;
	read_stat(times);
	if (phase == BEGIN) {
		begun_ns = clock_ns(CLOCK_MONOTONIC);
		scene->seconds = 0;
	}
	if (phase != MEANWHILE) {
		read_waits(times, phase == BEGIN ? &first_pressure : &last_pressure);
		read_own_times(scene, phase == BEGIN ? -1 : 1);
	}
	if (phase == END)
		read_injection(scene);
	for_each_cpu(cpu, scene) {
		const struct times *a = &first[cpu->cpu], *b = &times[cpu->cpu];
		double seconds = fmax(scene->seconds, b->ticked - a->ticked);

		cpu->demand = NAN;
		if (seconds >= MIN_WATCH_S && b->ticked >= a->ticked && b->idle >= a->idle - TICK_S)
			cpu->demand = fmin(1 - (b->idle - a->idle) / seconds, 1);
		if (phase != MEANWHILE)
			read_idle_states(cpu->cpu, &times[cpu->cpu]);
		cpu->stays_awake = 2 * (b->shallow - a->shallow) > b->slept - a->slept;
	}
}

static void reckon_smis(struct scene *scene)
{
	const struct evidence *worst = NULL;
	double smi_s;

	for_each_cpu(cpu, scene) {
		bool lost_ticks = last[cpu->cpu].ticked - first[cpu->cpu].ticked < scene->seconds * 0.95 - TICK_S;

		if (cpu->chosen && is_active(cpu) && cpu->smis_per_s > (lost_ticks ? 0 : MAX_HARMLESS_SMIS_PER_S) &&
		    (!worst || cpu->smis_per_s > worst->smis_per_s))
			worst = cpu;
	}
	if (!worst)
		return;
	smi_s = stalls_time_smi(worst->cpu, worst->smis_per_s);
	for_each_cpu(cpu, scene)
		if (cpu->smis_per_s > 0)
			cpu->smi = isnan(smi_s) ? NAN : fmin(cpu->smis_per_s * smi_s, 0.99);
}

/* The counters' window lies within that of the accounts, so this is the least that was halted. */
static double halted_share(const struct evidence *cpu, double seconds, double counted_s)
{
	double wanted_s = counted_s - (1 - cpu->demand) * seconds;
	double left_s = wanted_s * (1 - cpu->steal) * (1 - fmax(cpu->injected - (1 - cpu->demand), 0));
	double halted_s = left_s - cpu->running * counted_s;

	if (wanted_s < counted_s / 2 || !(halted_s > 2 * TICK_S + cpu->steal * counted_s / 10))
		return 0;
	return halted_s / left_s;
}

void reckon_lost_time(struct scene *scene)
{
	for_each_cpu(cpu, scene) {
		const struct times *a = &first[cpu->cpu], *b = &last[cpu->cpu];
		double seconds = fmax(scene->seconds, b->ticked - a->ticked), stolen_s = b->stolen - a->stolen;
		double waited_s = isnan(b->waited) ? last_pressure - first_pressure : b->waited - a->waited;
		double slept_s = b->slept - a->slept;

		if (isnan(cpu->demand)) {
			cpu->demand = cpu->running;
			continue;
		}
		/* A few ticks may be the rounding, or the wakes of a CPU that has little to do. */
		if (stolen_s > (is_saturated(cpu) ? 1.5 : 4.5) * TICK_S)
			cpu->steal = fmin(stolen_s / (cpu->demand * seconds), 1);
		/* Some kernels only sample short sleeps, at the tick. A load in step with that looks higher. */
		if (!isnan(slept_s) && !isnan(cpu->running))
			cpu->demand = fmin(cpu->demand, fmax(cpu->running, 1 - slept_s / seconds));
		if (!isnan(slept_s) || cpu->demand * 100 >= CPUCLK_SATURATED_PERCENT)
			cpu->halted = halted_share(cpu, seconds, cpu->counted_s);
		waited_s -= scene->own_run_s + scene->own_wait_s;
		if (!scene->program && !scene->loads && is_saturated(cpu) && !cpu->injected && waited_s > 0)
			cpu->waiting = waited_s / (waited_s + seconds);
	}
	reckon_smis(scene);
	/* The load's gaps hold all of these together. */
	for_each_cpu(cpu, scene)
		cpu->halted = fmax(cpu->halted, 1 - (1 - cpu->stalled) / (1 - cpu->steal) / (1 - fmax(cpu->smi, 0)));
}
