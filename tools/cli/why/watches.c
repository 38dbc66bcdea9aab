// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/when.h"
#include "lib/system/clock.h"
#include "watches.h"

/* The settings of so many CPUs are read in a watch: while all is well, and while some are slow. */
#define ROUTINE_CPUS		1
#define SUSPECT_CPUS		16
#define EXPORT_ROUTINE_NS	(40 * NS_PER_S)
#define ROUTINE_THOROUGH_NS	(300 * NS_PER_S)
#define SUSPECT_THOROUGH_NS	(3 * NS_PER_S)
/* Only a step or a suspend moves one of the kernel's clocks against another. */
#define LEAP_NS			(100 * NS_PER_MS)
/* A watch that ends so much too late says little of any moment in it. */
#define STALL_NS		(5 * NS_PER_S)
/* A slow watch counts as slow throughout, but a crowd on a CPU with less work than this was there for a moment. */
#define MIN_CROWDED_DEMAND	0.25

static uint64_t thorough_ns;
static int64_t namespace_ns;
static int slow_watches[MAX_CPUS], judged;

/* What must stay the same from one watch to the next. */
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

static const char *find_break(const struct watches *watches)
{
	static struct conditions now;

	read_conditions(&now);
	if (now.slept_ns - at_start.slept_ns > LEAP_NS)
		return "suspend";
	if (llabs(now.wall_offset_ns - at_start.wall_offset_ns) > LEAP_NS)
		return "clock_step";
	if (memcmp(now.online.has, at_start.online.has, MAX_CPUS) || memcmp(now.isolated.has, at_start.isolated.has, MAX_CPUS))
		return "hotplug";
	if (watches->scene.needs_restart)
		return "module";
	return watches->end_ns - watches->begun_ns > watches->watch_ns + STALL_NS ? "stall" : NULL;
}

void watches_begin(struct watches *watches)
{
	static const struct cpu_list none;

	accounts_free(watches->accounts, judged);
	judged = 0;
	memset(slow_watches, 0, sizeof(slow_watches));
	namespace_ns = clock_namespace_offset_ns();
	read_conditions(&at_start);
	watches->wall_offset_ns = at_start.wall_offset_ns;
	scene_open(&watches->scene, &none);
	watches->accounts = resize_array(watches->accounts, watches->scene.count, sizeof(*watches->accounts));
	scene_look(&watches->scene, BEGIN);
	watches->begun_ns = thorough_ns = now_ns();
}

const char *watches_end(struct watches *watches)
{
	const char *broken;

	watches->end_ns = now_ns();
	scene_look(&watches->scene, END);
	broken = find_break(watches);
	if (broken)
		return broken;
	for_each_cpu(cpu, &watches->scene)
		if (cpu->demand < MIN_CROWDED_DEMAND)
			cpu->waiting = cpu->crowded = 0;
	scene_judge(&watches->scene, watches->accounts);
	for (judged = 0; judged < watches->scene.count; judged++) {
		const struct account *account = &watches->accounts[judged];

		slow_watches[judged] = account->pace == PACE_SLOW || account->cpu->has_dipped ? slow_watches[judged] + 1 : 0;
	}
	return NULL;
}

/*
 * A slow CPU is read in its first watches, and then ever more seldom. The busy ones take turns, and so do all.
 * Each verdict of the metrics stands alone, so for them all are read while any is slow, and else seldom.
 */
static void choose_what_is_due(struct scene *scene, uint64_t end_ns)
{
	static unsigned int turn, any_turn;
	static uint64_t routine_ns;
	bool has_routine = !scene->exports || end_ns - routine_ns > EXPORT_ROUTINE_NS;
	int suspects = 0, routine = 0;

	for (int i = 0; i < scene->count && suspects < SUSPECT_CPUS; i++) {
		int watches = slow_watches[i];

		scene->cpus[i].is_due = watches && (scene->exports || watches == 3 || !(watches & (watches - 1)));
		suspects += scene->cpus[i].is_due;
	}
	for_each_cpu(cpu, scene)
		cpu->is_due |= scene->exports && suspects;
	for (int i = 0; has_routine && i < scene->count && routine < ROUTINE_CPUS; i++) {
		struct evidence *cpu = &scene->cpus[turn++ % scene->count];

		cpu->is_due |= is_saturated(cpu);
		routine += is_saturated(cpu);
	}
	if (has_routine) {
		scene->cpus[any_turn++ % scene->count].is_due = true;
		routine_ns = end_ns;
	}
	scene->is_thorough = end_ns - thorough_ns > (suspects ? SUSPECT_THOROUGH_NS : ROUTINE_THOROUGH_NS);
	thorough_ns = scene->is_thorough ? end_ns : thorough_ns;
}

void watches_next(struct watches *watches)
{
	accounts_free(watches->accounts, judged);
	judged = 0;
	watches->begun_ns = watches->end_ns;
	scene_look(&watches->scene, NEXT);
	choose_what_is_due(&watches->scene, watches->end_ns);
}
