// SPDX-License-Identifier: GPL-2.0-only
/* Where a program's threads ran and how long they waited, its quotas, and who competed with it. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/text.h"
#include "gather.h"
#include "lib/system/clock.h"
#include "lib/system/descendants.h"
#include "lib/system/file.h"

/* One look covers no more, and the search for a rival lasts no longer. */
#define MAX_PROCESSES	4096
#define MAX_SEARCH_NS	(NS_PER_S / 2)
/* A thread is held up by its CPU if it is runnable in nearly all of at least so many looks. */
#define MIN_LOOKS	2
/* A CPU counts for the program if it has this share of its running time. */
#define MIN_SHARE	0.02

struct thread {
	pid_t tid;
	double run_s, wait_s;
	/* The kernel books a wait as it ends. This much of one that goes on is booked here already. */
	double advance_s;
	int looks, runnable;
	/* Its time since it was last known to be held up. */
	double unjudged_s;
};

static void *threads;
static struct {
	double run_s, wait_s, held_up_s;
} cpus[MAX_CPUS];
static double look_s;
/* What the program gained in CPU time, with the processes that no look has seen. */
static double family_s;

static int compare_threads(const void *a, const void *b)
{
	return ((const struct thread *)a)->tid - ((const struct thread *)b)->tid;
}

static struct thread key_of(const char *task)
{
	return (struct thread){ .tid = atoi(strrchr(task, '/') + 1) };
}

bool read_task_times(const char *task, double *run_s, double *wait_s)
{
	char *text = file_text_at("%s/schedstat", task);
	unsigned long long run_ns, wait_ns;
	bool found = text && sscanf(text, "%llu %llu", &run_ns, &wait_ns) == 2;

	*run_s = found ? run_ns / 1e9 : 0;
	*wait_s = found ? wait_ns / 1e9 : 0;
	free(text);
	return found;
}

/* A thread that is new after the beginning has had all its time within the watch. */
static void look_at_thread(const char *task, enum phase phase)
{
	struct thread key = key_of(task), **known = tfind(&key, &threads, compare_threads), *thread;
	double run_s, wait_s, ran, waited;
	struct task_stat now;

	if (!read_task_times(task, &run_s, &wait_s) || !task_stat_at(&now, "%s", task))
		return;
	thread = known ? *known : memcpy(resize_array(NULL, 1, sizeof(key)), &key, sizeof(key));
	if (!known)
		tsearch(thread, &threads, compare_threads);
	ran = fmax(run_s - thread->run_s, 0);
	waited = fmax(wait_s - thread->wait_s, 0);
	thread->run_s = run_s;
	thread->wait_s = wait_s;
	if (phase == BEGIN)
		return;
	if (known && now.state == 'R' && !ran && !waited) {
		thread->advance_s += look_s;
		waited = look_s;
	} else {
		waited = fmax(waited - thread->advance_s, 0);
		thread->advance_s = 0;
	}
	thread->looks++;
	thread->runnable += now.state == 'R';
	cpus[now.cpu].run_s += ran;
	cpus[now.cpu].wait_s += waited;
	thread->unjudged_s += ran + waited;
	if (thread->looks >= MIN_LOOKS && thread->runnable * 100 >= thread->looks * CPUCLK_SATURATED_PERCENT) {
		cpus[now.cpu].held_up_s += thread->unjudged_s;
		thread->unjudged_s = 0;
	}
}

/* Of cpuclk itself only the threads of the load are work, and they are not looked at beside a program. */
static void look_at_family(const struct scene *scene, enum phase phase)
{
	pid_t queue[MAX_PROCESSES];
	int count = family_of(scene->program ?: getpid(), NULL, queue, scene->program ? MAX_PROCESSES : 1);
	struct task_stat stat;
	glob_t tasks;

	for (int at = 0; at < count; at++) {
		/* Each has the time of the children that it has reaped, so the sum loses nothing as they end. */
		if (phase != MEANWHILE && scene->program && task_stat_at(&stat, "/proc/%d", queue[at]))
			family_s += (double)stat.ticks / sysconf(_SC_CLK_TCK) * (phase == BEGIN ? -1 : 1);
		if (queue[at] == getpid() && scene->program)
			continue;
		quota_follow(queue[at]);
		if (!scene->program && !scene->loads)
			return;
		threads_of(queue[at], &tasks);
		for (size_t i = 0; i < tasks.gl_pathc; i++)
			if (key_of(tasks.gl_pathv[i]).tid != getpid())
				look_at_thread(tasks.gl_pathv[i], phase);
		globfree(&tasks);
	}
}

/* A thread of another program that wants @cpu at this moment. */
static char *find_rival(unsigned int cpu)
{
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + MAX_SEARCH_NS;
	glob_t processes = {}, tasks;
	char *rival = NULL;
	struct task_stat now;

	glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &processes);
	/* The newest are the likeliest. */
	for (size_t at = processes.gl_pathc; at-- && !rival && clock_ns(CLOCK_MONOTONIC) < end_ns;) {
		pid_t pid = key_of(processes.gl_pathv[at]).tid;

		threads_of(pid, &tasks);
		for (size_t i = 0; pid != getpid() && !rival && i < tasks.gl_pathc; i++) {
			struct thread key = key_of(tasks.gl_pathv[i]);

			if (!tfind(&key, &threads, compare_threads) && task_stat_at(&now, "%s", tasks.gl_pathv[i]) &&
			    now.state == 'R' && now.cpu == cpu)
				rival = format_text("%s (pid %d)", printable(now.name), pid);
		}
		globfree(&tasks);
	}
	globfree(&processes);
	return rival;
}

/* Without a program, the quota is booked where the caller's cgroup has work that wants to run. */
static void place_callers_quota(struct scene *scene)
{
	char *list = quota_own_threads(), *next = list;
	struct task_stat now;

	for (long tid, count = 0; list && count < MAX_PROCESSES && (tid = strtol(next, &next, 10)); count++)
		if (tid != getpid() && task_stat_at(&now, "/proc/%ld", tid) && now.state == 'R' && scene->by_number[now.cpu])
			scene->by_number[now.cpu]->quota = scene->quota;
	free(list);
}

/*
 * The cgroup's figure is a mean. Work that waits while its CPU is idle was held by the quota too.
 * Other work costs it nothing as far as that fits into the time for which it is held anyway.
 * Not so under --load, where the watch itself is other work, and spends the same quota.
 */
static double quota_on(const struct scene *scene, const struct evidence *cpu)
{
	double ran = cpus[cpu->cpu].run_s, waited = cpus[cpu->cpu].wait_s;
	double others = fmax(cpu->demand - ran / scene->seconds - (scene->loads ? 0 : scene->quota), 0);

	if (!scene->quota || cpu->injected || !(cpu->demand < 1))
		return scene->quota;
	return fmax(scene->quota, fmin(waited / (ran + waited), 1 - ran / scene->seconds) - others);
}

/* A wait is a loss only as far as the machine had time that the program did not get. */
void reckon_program(struct scene *scene)
{
	double run_s = 0, wait_s = 0, spare_s = 0, most_s = 0;
	int crowded_cpu = -1;

	for_each_cpu(cpu, scene) {
		run_s += cpus[cpu->cpu].run_s;
		wait_s += cpus[cpu->cpu].wait_s;
		spare_s += cpu->spared || cpu->offline ? 0 : scene->seconds;
	}
	family_s = fmax(family_s, run_s);
	scene->program_cpu_s = family_s;
	/* Only a part of the running time was seen, so the spare time is scaled to that. */
	spare_s = family_s ? (spare_s - family_s) * run_s / family_s : spare_s;
	quota_reckon(scene, family_s);
	if (!scene->program && !scene->loads && scene->quota)
		place_callers_quota(scene);
	for_each_cpu(cpu, scene) {
		double ran = cpus[cpu->cpu].run_s, waited = cpus[cpu->cpu].wait_s;
		double lost = waited * fmin(fmax(spare_s, 0) / wait_s, 1);
		double allowed;

		if (!(ran + waited > MIN_SHARE * (run_s + wait_s) / scene->count)) {
			cpu->chosen &= !is_about_program(scene) || !(run_s + wait_s);
			continue;
		}
		cpu->program_s = ran + lost;
		cpu->holds_up_program = cpus[cpu->cpu].held_up_s >= (ran + waited) / 2;
		cpu->quota = quota_on(scene, cpu);
		/* The scheduler books these two as waiting too. */
		allowed = (1 - cpu->quota) * (1 - cpu->injected);
		cpu->waiting = fmax(waited / (ran + waited) - (1 - allowed), 0);
		if (is_about_program(scene) && cpu->program_s)
			cpu->crowded = fmax(1 - ran / cpu->program_s / allowed, 0);
		if (cpu->waiting >= MIN_WAITING && waited > most_s) {
			most_s = waited;
			crowded_cpu = cpu->cpu;
		}
	}
	if (crowded_cpu >= 0 && !scene->records)
		scene->rival = find_rival(crowded_cpu);
}

void gather_program(struct scene *scene, enum phase phase)
{
	static uint64_t looked_ns;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	look_s = (now_ns - looked_ns) / 1e9;
	looked_ns = now_ns;
	if (phase == BEGIN || phase == NEXT) {
		for_each_cpu(cpu, scene)
			memset(&cpus[cpu->cpu], 0, sizeof(*cpus));
		tdestroy(threads, free);
		threads = NULL;
		family_s = 0;
	}
	look_at_family(scene, phase == NEXT ? BEGIN : phase);
	quota_look();
	if (phase == BEGIN || phase == NEXT)
		quota_next();
}
