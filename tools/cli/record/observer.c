// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "common/cli.h"
#include "common/when.h"
#include "finder.h"
#include "history.h"
#include "observer.h"
#include "why/watches.h"

#define SAMPLING_LOOKS	6
#define PROGRAM_LOOKS	3

static struct watches watches = { .scene.records = true };
static struct scene *const scene = &watches.scene;
static struct sample sample;
static const char *command;

static int64_t wall_ms(uint64_t time_ns)
{
	return (int64_t)(time_ns + watches.wall_offset_ns) / NS_PER_MS;
}

void observer_open(uint64_t watch_ns, const char *new_command)
{
	watches.watch_ns = watch_ns;
	command = new_command;
	scene->program = command ? getpid() : 0;
}

void observer_begin(const char *began)
{
	finder_end();
	watches_begin(&watches);
	sample.cpu_count = scene->cpus[scene->count - 1].cpu + 1;
	sample.values = resize_array(sample.values, sample.cpu_count, sizeof(*sample.values));
	for (int i = 0; i < sample.cpu_count * MEASURES; i++)
		sample.values[i / MEASURES][i % MEASURES] = NAN;
	finder_begin(watches.begun_ns, watches.watch_ns, command);
	history_begin_run(wall_ms(watches.begun_ns), began);
}

/* Without counters, a user has only cpufreq's samples of the clock. */
int observer_looks(void)
{
	return !scene->is_watching && scene->processor.has_aperf && scene->kind != MACHINE_GUEST ? SAMPLING_LOOKS :
	       command ? PROGRAM_LOOKS : 1;
}

void observer_look(void)
{
	scene_look(scene, MEANWHILE);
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

void observer_end_watch(bool is_last)
{
	static const struct workloads nobody;
	const char *broken = watches_end(&watches);

	if (!broken) {
		for (int i = 0; i < scene->count; i++)
			take_values(&watches.accounts[i], sample.values[scene->cpus[i].cpu]);
		sample.end_ms = wall_ms(watches.end_ns);
		sample.method = scene->method;
		sample.workloads = finder_add(scene, watches.accounts, watches.end_ns, is_last) ?: &nobody;
		history_add(&sample);
	}
	if (is_last || broken)
		history_write(true);
	if (is_last)
		finder_end();
	else if (broken)
		observer_begin(broken);
	else
		watches_next(&watches);
}
