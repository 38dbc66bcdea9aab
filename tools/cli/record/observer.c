// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/when.h"
#include "finder.h"
#include "history.h"
#include "lib/system/clock.h"
#include "observer.h"
#include "why/scene.h"

/* The settings of so many CPUs are read in a watch: while all is well, and while some are slow. */
#define ROUTINE_CPUS		1
#define SUSPECT_CPUS		16
#define ROUTINE_THOROUGH_NS	(300 * NS_PER_S)
#define SUSPECT_THOROUGH_NS	(3 * NS_PER_S)
/* Only a step or a suspend moves one of the kernel's clocks against another. */
#define LEAP_NS			(100 * NS_PER_MS)
/* A watch that ends so much too late says little of any moment in it. */
#define STALL_NS		(5 * NS_PER_S)
#define SAMPLING_LOOKS		6
#define PROGRAM_LOOKS		3

static struct scene scene = { .records = true };
static struct account *accounts;
static struct sample sample;
static const char *command;
static uint64_t watch_ns, begun_ns, thorough_ns;
static int64_t namespace_ns;

/* What must stay the same throughout a run. */
static struct conditions {
	int64_t wall_offset_ns, slept_ns;
	struct cpu_list online, isolated;
} at_start;

static uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - namespace_ns;
}

/* A preemption between the two reads must not pass for a step. */
static int64_t ahead_ns(clockid_t clock)
{
	uint64_t before_ns, other_ns;

	do {
		before_ns = now_ns();
		other_ns = clock_ns(clock);
	} while (now_ns() - before_ns > LEAP_NS / 10);
	return other_ns - before_ns;
}

static void read_conditions(struct conditions *conditions)
{
	conditions->wall_offset_ns = ahead_ns(CLOCK_REALTIME);
	conditions->slept_ns = ahead_ns(CLOCK_BOOTTIME);
	cpus_online(&conditions->online);
	cpus_isolated(&conditions->isolated);
}

/* Why the watch that has just ended cannot count, or NULL. */
static const char *find_break(uint64_t end_ns)
{
	static struct conditions now;

	read_conditions(&now);
	if (now.slept_ns - at_start.slept_ns > LEAP_NS)
		return "suspend";
	if (llabs(now.wall_offset_ns - at_start.wall_offset_ns) > LEAP_NS)
		return "clock_step";
	if (memcmp(now.online.has, at_start.online.has, MAX_CPUS) || memcmp(now.isolated.has, at_start.isolated.has, MAX_CPUS))
		return "hotplug";
	return scene.needs_restart ? "module" : end_ns - begun_ns > watch_ns + STALL_NS ? "stall" : NULL;
}

static int64_t wall_ms(uint64_t time_ns)
{
	return (int64_t)(time_ns + at_start.wall_offset_ns) / NS_PER_MS;
}

void observer_open(uint64_t new_watch_ns, const char *new_command)
{
	watch_ns = new_watch_ns;
	command = new_command;
	scene.program = command ? getpid() : 0;
	namespace_ns = clock_namespace_offset_ns();
}

void observer_begin(const char *began)
{
	static const struct cpu_list none;

	finder_end();
	read_conditions(&at_start);
	scene_open(&scene, &none);
	accounts = resize_array(accounts, scene.count, sizeof(*accounts));
	sample.cpu_count = scene.cpus[scene.count - 1].cpu + 1;
	sample.values = resize_array(sample.values, sample.cpu_count, sizeof(*sample.values));
	for (int i = 0; i < sample.cpu_count * MEASURES; i++)
		sample.values[i / MEASURES][i % MEASURES] = NAN;
	scene_look(&scene, BEGIN);
	begun_ns = thorough_ns = now_ns();
	finder_begin(begun_ns, watch_ns, command);
	history_begin_run(wall_ms(begun_ns), began);
}

/* Without counters, a user has only cpufreq's samples of the clock. */
int observer_looks(void)
{
	return !scene.is_watching && scene.processor.has_aperf && scene.kind != MACHINE_GUEST ? SAMPLING_LOOKS :
	       command ? PROGRAM_LOOKS : 1;
}

void observer_look(void)
{
	scene_look(&scene, MEANWHILE);
}

static void take_values(const struct account *account, float *values)
{
	const struct evidence *cpu = account->cpu;
	int limits = 0;

	for (int limit = 0; limit < LIMITS; limit++)
		limits |= (cpu->limited[limit] >= MIN_LIMITED) << limit;
	values[MEASURE_MHZ] = cpu->khz / 1e3 ?: NAN;
	values[MEASURE_BUSY] = 100 * (busy_share(cpu) > 1 ? 1 : busy_share(cpu));
	values[MEASURE_LOST] = 100 * account->loss;
	values[MEASURE_LOST_TIME] = isnan(cpu->demand) ? NAN : 100 * lost_time(account);
	values[MEASURE_LIMITS] = cpu->has_limits ? limits : NAN;
}

/* A slow CPU is read in its first watches, and then ever more seldom. The busy ones take turns, and so do all. */
static void choose_what_is_due(uint64_t end_ns)
{
	static unsigned int turn, any_turn;
	int suspects = 0, routine = 0;

	for (int i = 0; i < scene.count && suspects < SUSPECT_CPUS; i++) {
		struct evidence *cpu = &scene.cpus[i];
		int watches = finder_slow_watches(cpu->cpu);

		cpu->is_due = watches && (watches == 3 || !(watches & (watches - 1)));
		suspects += cpu->is_due;
	}
	for (int i = 0; i < scene.count && routine < ROUTINE_CPUS; i++) {
		struct evidence *cpu = &scene.cpus[turn++ % scene.count];

		cpu->is_due |= is_saturated(cpu);
		routine += is_saturated(cpu);
	}
	scene.cpus[any_turn++ % scene.count].is_due = true;
	scene.is_thorough = end_ns - thorough_ns > (suspects ? SUSPECT_THOROUGH_NS : ROUTINE_THOROUGH_NS);
	thorough_ns = scene.is_thorough ? end_ns : thorough_ns;
}

void observer_end_watch(bool is_last)
{
	static const struct workloads nobody;
	uint64_t end_ns = now_ns();
	const char *broken;

	scene_look(&scene, END);
	broken = find_break(end_ns);
	if (!broken) {
		scene_judge(&scene, accounts);
		for (int i = 0; i < scene.count; i++)
			take_values(&accounts[i], sample.values[scene.cpus[i].cpu]);
		sample.end_ms = wall_ms(end_ns);
		sample.method = scene.method;
		sample.workloads = finder_add(&scene, accounts, end_ns, is_last) ?: &nobody;
		history_add(&sample);
		accounts_free(accounts, scene.count);
	}
	if (is_last || broken)
		history_write(true);
	if (is_last) {
		finder_end();
	} else if (broken) {
		observer_begin(broken);
	} else {
		begun_ns = end_ns;
		scene_look(&scene, NEXT);
		choose_what_is_due(end_ns);
	}
}
