// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: simulate FILE CPUS HOURS EPISODES MEGABYTES [NAME]
 * Makes up a recording that ends at 08:00 UTC on 2026-12-31, and gives it to the recorder's own
 * writer, with 30 days to keep. NAME is the cgroup that the episodes hit. The older samples are
 * only as fine as they would be kept. It prints a line of shell assignments.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/cli.h"
#include "lib/system/clock.h"
#include "record/history.h"

#define END_MS		1798704000000
#define HOUR_MS		3600000LL
#define POD		"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod%08x_0000_4000_8000_000000000000.slice/cri-containerd-%064x.scope"

static struct history_rules rules = { 1000, 30 * 24 * HOUR_MS, .boot_id = "made up", .processor = "a made-up processor" };
static struct episode episode;
static float values[MAX_CPUS][MEASURES];
static int cpus;

static void add_workloads(struct workloads *list, int count, double seconds, int64_t time_ms)
{
	for (int i = 0; i < count; i++) {
		char *name = format_text(POD, (int)(time_ms / HOUR_MS), i);

		workloads_add(list, &(struct workload){ name, seconds / (i + 2), 3e9 * seconds / (i + 2), 3e9 * seconds / (i + 2), false });
		free(name);
	}
}

static void begin_episode(int64_t start_ms, int64_t most_ms, char *name)
{
	static const enum limit limits[] = { LIMIT_PROCHOT, LIMIT_THERMAL, LIMIT_POWER };
	int count = episode.id % 3 == 1 ? 1 : MAX(cpus / 2, 1), first = lrand48() % (cpus / count) * count;
	int64_t length_ms = MIN(300 + lrand48() % 600000, most_ms);
	enum limit limit = limits[episode.id % 3];
	struct slowness *slow = &episode.slowness;

	workloads_clear(&episode.workloads);
	episode = (struct episode){ episode.id + 1, start_ms, start_ms + length_ms, history_recorded_ms(), .parts = 1 };
	memset(episode.cpus.has + first, true, count);
	slow->cpu_seconds = count * length_ms / 1e3;
	slow->min_mhz = 800 * (1 + (episode.id - 1) % 3);
	mean_add(&slow->mhz, slow->min_mhz, 1);
	mean_add(&slow->expected_mhz, 3200, 1);
	mean_add(&slow->lost, 1 - slow->min_mhz / 3200, 1);
	slow->reasons[limit] = 1;
	strcpy(slow->evidence, limit_texts[limit]);
	strcpy(slow->advice, advice_for(&(struct scene){ .kind = MACHINE_SERVER }, (enum reason)limit, &(struct finding){}));
	workloads_add(&episode.workloads, &(struct workload){ name, slow->cpu_seconds, slow->mhz.sum * 1e6 * slow->cpu_seconds, 0, true });
	add_workloads(&episode.workloads, cpus > 64 ? 14 : 0, length_ms / 1e3, start_ms);
	workloads_add(&episode.workloads, &(struct workload){ "/system.slice/backup.service", length_ms / 4e3, 8e5 * length_ms, 8e5 * length_ms, false });
	episode_write(&episode);
}

static void make_values(int64_t from_ms, int64_t to_ms)
{
	double share = fmax(MIN(to_ms, episode.end_ms) - MAX(from_ms, episode.start_ms), 0) / (to_ms - from_ms);

	for (int cpu = 0; cpu < cpus; cpu++) {
		double loss = episode.cpus.has[cpu] && share ? share * mean_of(episode.slowness.lost) : 0;
		bool idles = !loss && (to_ms / HOUR_MS + cpu * 8 / cpus) % 7 == 0;

		values[cpu][MEASURE_MHZ] = 3200 * (1 - loss) - 50 * drand48();
		values[cpu][MEASURE_BUSY] = idles ? 2 : 100;
		values[cpu][MEASURE_LOST] = idles ? NAN : 100 - values[cpu][MEASURE_MHZ] / 32;
		values[cpu][MEASURE_LOST_TIME] = 0;
		values[cpu][MEASURE_LIMITS] = loss ? 1 << LIMIT_PROCHOT : 0;
	}
}

static int64_t step_at(int64_t age_ms)
{
	for (int level = 0; level_rules[level].rows; level++)
		if (age_ms <= level_rules[level].rows * MAX(level_rules[level].step_ms, 1000) + 600000)
			return MAX(level_rules[level].step_ms, 1000);
	return 600000;
}

static long peak_kb(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

int main(int argc, char **argv)
{
	int64_t start_ms = argc > 5 ? END_MS - atof(argv[3]) * HOUR_MS : 0, time_ms = start_ms, every_ms, next_ms, bytes = 0;
	struct workloads workloads = {};
	uint64_t hour_ns = 0;
	long early_kb = 0;
	struct stat status;
	const char *fault;

	if (!start_ms)
		errx(2, "usage: simulate FILE CPUS HOURS EPISODES MEGABYTES [NAME]");
	cpus = atoi(argv[2]);
	every_ms = (END_MS - start_ms) / MAX(atoi(argv[4]), 1);
	next_ms = atoi(argv[4]) ? start_ms + every_ms / 2 : END_MS;
	rules.max_bytes = atof(argv[5]) * 1e6;
	store_open_to_write(argv[1]);
	history_open(&rules);
	history_begin_run(time_ms, "start");
	for (int tick = 1; time_ms < END_MS; tick++) {
		int64_t from_ms = time_ms;
		uint64_t start_ns;

		time_ms = MIN(time_ms + step_at(END_MS - time_ms), END_MS);
		for (; next_ms < time_ms; next_ms += every_ms)
			begin_episode(next_ms, every_ms / 3, argv[6] ?: "/batch.slice/nightly-build.service");
		make_values(from_ms, time_ms);
		add_workloads(&workloads, 16, (time_ms - from_ms) / 1e3, time_ms);
		start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		history_add(&(struct sample){ time_ms, "module", cpus, values, &workloads });
		workloads_clear(&workloads);
		/* As often as the recorder in the hour that is timed. Before that, larger steps save time. */
		if (tick % (time_ms > END_MS - HOUR_MS ? 5 : 40) == 0 || time_ms == END_MS) {
			history_write(time_ms == END_MS);
			prune(&rules);
			fault = store_commit(rules.max_bytes);
			if (fault || stat(argv[1], &status))
				errx(1, "cannot commit: %s", fault ?: "the file is gone");
			bytes = MAX(bytes, status.st_size);
		}
		hour_ns += time_ms > END_MS - HOUR_MS ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns : 0;
		early_kb = early_kb ?: time_ms > start_ms + (END_MS - start_ms) / 4 ? peak_kb() : 0;
	}
	store_close();
	printf("most_bytes=%ld cpu_percent=%.3f early_kb=%ld last_kb=%ld\n", bytes, hour_ns / 36e9, early_kb, peak_kb());
	return 0;
}
