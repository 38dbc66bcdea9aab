// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/cli.h"
#include "lib/system/clock.h"
#include "lib/system/descendants.h"
#include "victims.h"

/* An episode is known within three watches of its start. */
#define WINDOWS			8
#define MAX_SIGHTINGS		256
#define THREADS_PER_WORKLOAD	64
#define MAX_THREADS		256
/* The scans earn this share of a CPU, and can save up so much. Half of that is kept for the ends of episodes. */
#define EARNED_DIVISOR		1000
#define COMMAND_DIVISOR		50
#define SAVED_NS		2e8
/* A count serves for an episode that covers this much of its window. */
#define WHOLE			0.95

/* At the window's end a thread wanted this CPU. If it may use no other, it has existed since @pinned_ns. */
struct sighting {
	int workload, cpu;
	uint64_t pinned_ns;
};

static struct window {
	uint64_t from_ns, to_ns;
	struct workloads workloads;
	/* The CPU time of all work, and the clocks of all CPUs and of those that were not slow. */
	double busy_s;
	struct mean mhz, healthy_mhz;
	/* Some CPU was slow in it, and the most urgency that it has had. */
	bool has_suspects;
	enum urgency urgency;
	/* Only with suspects: the CPUs that each workload may use. */
	char *allowed[MAX_WORKLOADS];
	struct sighting sightings[MAX_SIGHTINGS];
	int sighting_count;
} windows[WINDOWS], *filling = windows;

static struct workload command;
static double credit_ns = SAVED_NS;

static void clear(struct window *window, uint64_t from_ns)
{
	for (int i = 0; i < window->workloads.count; i++)
		free(window->allowed[i]);
	workloads_clear(&window->workloads);
	*window = (struct window){ .from_ns = from_ns };
}

static struct window *after(const struct window *window)
{
	return &windows[(window - windows + 1) % WINDOWS];
}

static void ignore_quota(const char *name __attribute__((unused)), struct usage gain __attribute__((unused)))
{
}

void victims_begin(uint64_t now_ns, const char *command_name)
{
	struct cgroup_scan scan = { .throttled = ignore_quota };

	cgroups_scan(&scan);
	workloads_clear(&scan.workloads);
	for (int i = 0; i < WINDOWS; i++)
		clear(&windows[i], now_ns);
	command = (struct workload){ (char *)command_name, 0, NAN, NAN, false };
}

void victims_note(const struct scene *scene, const struct account *accounts)
{
	command.cpu_seconds += scene->program_cpu_s;
	credit_ns = fmin(credit_ns + 1e9 * scene->seconds / (command.name ? COMMAND_DIVISOR : EARNED_DIVISOR), SAVED_NS);
	for (const struct account *account = accounts; account < accounts + scene->count; account++) {
		const struct evidence *cpu = account->cpu;
		double busy_s = scene->seconds * (isnan(cpu->demand) ? 1 : cpu->demand * (1 - cpu->steal));

		filling->busy_s += busy_s;
		mean_add(&filling->mhz, cpu->khz / 1e3 ?: NAN, busy_s);
		if (account->pace == PACE_SLOW || cpu->has_dipped)
			filling->has_suspects = true;
		else
			mean_add(&filling->healthy_mhz, cpu->khz / 1e3 ?: NAN, busy_s);
	}
}

static void add_sighting(struct sighting sighting)
{
	if (filling->sighting_count < MAX_SIGHTINGS)
		filling->sightings[filling->sighting_count++] = sighting;
}

/* Returns how many threads it has looked at. */
static int look_at_threads(int workload, int most)
{
	char *list = cgroup_threads(filling->workloads.items[workload].name), *next = list;
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
	struct task_stat stat;
	int count = 0;

	for (long tid; list && count < most && (tid = strtol(next, &next, 10)); count++) {
		bool pinned;

		if (tid == getpid() || !task_stat_at(&stat, "/proc/%ld/task/%ld", tid, tid) || stat.state != 'R')
			continue;
		pinned = !sched_getaffinity(tid, sizeof(mask), mask) && CPU_COUNT_S(sizeof(mask), mask) == 1;
		add_sighting((struct sighting){ workload, stat.cpu, pinned ? filling->to_ns - MIN(stat.age_ns, filling->to_ns) : UINT64_MAX });
	}
	free(list);
	return count;
}

static int longest_first(const void *left, const void *right)
{
	const struct workload *a = left, *b = right;

	return (a->cpu_seconds < b->cpu_seconds) - (a->cpu_seconds > b->cpu_seconds);
}

static void look_for_places(const struct scene *scene)
{
	struct workloads *list = &filling->workloads;

	qsort(list->items, list->count, sizeof(*list->items), longest_first);
	for (int i = 0, left = MAX_THREADS; i < list->count; i++) {
		if (command.name && !strcmp(list->items[i].name, command.name)) {
			for_each_cpu(cpu, scene)
				if (cpu->program_s)
					add_sighting((struct sighting){ i, cpu->cpu, UINT64_MAX });
		} else {
			filling->allowed[i] = cgroup_cpus(list->items[i].name);
			left -= look_at_threads(i, MIN(left, THREADS_PER_WORKLOAD));
		}
	}
}

static void estimate_cycles(struct workload *workload, double mhz)
{
	workload->estimated_cycles = workload->cycles = workload->cpu_seconds * mhz * 1e6;
}

const struct workloads *victims_scan(const struct scene *scene, uint64_t now_ns, enum urgency urgency,
				     void (*throttled)(const char *name, struct usage gain))
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct cgroup_scan scan = { .throttled = throttled };
	struct window *window = filling;

	window->urgency = MAX(window->urgency, urgency);
	if (window->urgency != SCAN_NOW && credit_ns < (window->urgency == SCAN_SOON ? 0 : SAVED_NS / 2))
		return NULL;
	cgroups_scan(&scan);
	if (command.name && command.cpu_seconds)
		workloads_add(&scan.workloads, &command);
	command.cpu_seconds = 0;
	window->workloads = scan.workloads;
	window->to_ns = now_ns;
	if (window->has_suspects)
		look_for_places(scene);
	for (struct workload *item = window->workloads.items; item < window->workloads.items + window->workloads.count; item++)
		if (isnan(item->cycles))
			estimate_cycles(item, mean_of(window->mhz));
	filling = after(window);
	clear(filling, now_ns);
	credit_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	return &window->workloads;
}

uint64_t victims_scanned_ns(void)
{
	return filling->from_ns;
}

double victims_mhz(void)
{
	return mean_of(filling->mhz);
}

static double overlap_s(const struct slow_span *span, uint64_t from_ns, uint64_t to_ns)
{
	return fmax((double)MIN(span->to_ns, to_ns) - MAX(span->from_ns, from_ns), 0) / 1e9;
}

/* It was seen on a CPU while that was slow, or on one that it could not have left; or it may use no others. */
static bool was_there(const struct window *window, int workload, const struct cpu_list *slow, const struct slow_span *spans)
{
	static struct cpu_list allowed;

	for (const struct sighting *seen = window->sightings; seen < window->sightings + window->sighting_count; seen++)
		if (seen->workload == workload && slow->has[seen->cpu] && MIN(window->to_ns, seen->pinned_ns) <= spans[seen->cpu].to_ns)
			return true;
	if (!window->allowed[workload] || scan_cpus(window->allowed[workload], &allowed))
		return false;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (allowed.has[cpu] && !slow->has[cpu])
			return false;
	return true;
}

/* A dip shows only some time after its start, so the threads may have been looked for in a later window. */
static bool was_found_there(const struct window *window, const char *name, const struct cpu_list *slow, const struct slow_span *spans)
{
	int workload;

	while (!window->has_suspects && window != filling)
		window = after(window);
	workload = workloads_find(&window->workloads, name);
	return workload >= 0 && was_there(window, workload, slow, spans);
}

static void add_window(struct episode *episode, const struct slow_span *spans, const struct window *window,
		       uint64_t from_ns, uint64_t to_ns)
{
	double share = (double)(to_ns - from_ns) / (window->to_ns - window->from_ns), slow_s = 0;
	double slow_mhz = mean_of(episode->slowness.mhz), other_mhz = mean_of(window->healthy_mhz.weight ? window->healthy_mhz : window->mhz);
	static struct cpu_list slow;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		double seconds = episode->cpus.has[cpu] ? overlap_s(&spans[cpu], from_ns, to_ns) : 0;

		slow.has[cpu] = seconds > 0;
		slow_s += seconds;
	}
	for (int i = 0; i < window->workloads.count; i++) {
		struct workload part = window->workloads.items[i];
		bool is_counted = part.estimated_cycles < part.cycles && share >= WHOLE;
		int known = workloads_find(&episode->workloads, part.name);
		double there;

		/* All others together have run too little to keep the slow CPUs busy. */
		part.hit = was_found_there(window, part.name, &slow, spans) ||
			   (part.cpu_seconds > window->busy_s / 2 && window->busy_s - part.cpu_seconds < slow_s * mean_of(episode->slowness.busy) / 2);
		part.hit |= known >= 0 && episode->workloads.items[known].hit;
		part.cpu_seconds *= share;
		there = part.hit && !isnan(slow_mhz) ? fmin(slow_s / part.cpu_seconds, 1) : 0;
		if (!is_counted)
			estimate_cycles(&part, there ? there * slow_mhz + (1 - there) * other_mhz : other_mhz);
		workloads_add(&episode->workloads, &part);
	}
}

uint64_t victims_add(struct episode *episode, const struct slow_span *spans, uint64_t from_ns, uint64_t to_ns, bool has_ended)
{
	for (const struct window *window = after(filling); window != filling; window = after(window)) {
		if (window->to_ns <= from_ns || window->from_ns >= to_ns || (window->to_ns > to_ns && !has_ended))
			continue;
		add_window(episode, spans, window, MAX(from_ns, window->from_ns), MIN(to_ns, window->to_ns));
		from_ns = MIN(to_ns, window->to_ns);
	}
	return from_ns;
}
