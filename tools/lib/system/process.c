// SPDX-License-Identifier: MIT
/*
 * The kernel adds a process's CPU time to that of the parent which reaps it. As a subreaper the
 * caller becomes the parent of every orphan, so RUSAGE_CHILDREN has all descendants that have
 * ended, and any that still runs is its child or lies below one.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "descendants.h"
#include "process.h"

/* A writer to a pipe ends a moment after its reader has, and on a busy machine some turns later. */
#define EXIT_GRACE_NS	100000000
#define EXIT_POLL_US	500
/* The looks at the descendants take no more than this share of a CPU. */
#define LOOK_DIVISOR	1000

static bool has_other_child(pid_t parent, const char *known, bool if_unknown)
{
	char *list = children_of(parent), *next = list;
	bool found = !list && if_unknown;

	for (long pid; list && (pid = strtol(next, &next, 10));)
		found |= !is_listed(known, pid);
	free(list);
	return found;
}

/* A child that has ended, 0 if all still run, or -1 if the caller has none. */
static pid_t peek_at_children(void)
{
	siginfo_t info = { 0 };

	return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) ? -1 : info.si_pid;
}

static uint64_t usage_ns(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_S +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
}

/* This grows with every child that is reaped. 0 if unknown. */
static uint64_t faults_of_children(pid_t pid)
{
	struct task_stat stat;

	task_stat_at(&stat, "/proc/%d", pid);
	return stat.child_faults;
}

void process_prepare_command(struct process *process)
{
	int was_subreaper = 0;

	prctl(PR_GET_CHILD_SUBREAPER, &was_subreaper);
	process->was_subreaper = was_subreaper;
	process->is_command = true;
	/* Without this nobody can tell whether an orphan runs on. */
	process->has_survivor = prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (peek_at_children() >= 0)
		process->first_children = children_of(getpid());
}

int process_begin(struct process *process, pid_t pid)
{
	struct rusage usage;

	if (pid <= 0 || clock_getcpuclockid(pid, &process->clock))
		return -ESRCH;
	process->pid = pid;
	process->cpu_ns = 0;
	process->traits = 0;
	process->next_look_ns = 0;
	process->began_privileged = traits_of(pid) & TRAIT_PRIVILEGED;
	process->other_ns = process->first_cpu_ns = clock_ns(process->clock);
	if (process->is_command) {
		getrusage(RUSAGE_CHILDREN, &usage);
		process->other_ns += usage_ns(&usage);
		process->other_faults = usage.ru_minflt;
		process->other_sleeps = usage.ru_nvcsw;
	} else {
		free(process->first_children);
		process->first_children = children_of(pid);
		process->other_faults = faults_of_children(pid);
		process->has_new_child = false;
	}
	return 0;
}

static void take_cpu_time(struct process *process, uint64_t total_ns)
{
	if (total_ns > process->other_ns)
		process->cpu_ns = total_ns - process->other_ns;
}

static void look_at_descendants(struct process *process)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), start_ns;
	bool has_ended = process->is_command && peek_at_children() == process->pid;

	if (!has_ended && now_ns < process->next_look_ns)
		return;
	start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	process->traits |= traits_of(process->pid);
	if (!has_ended)
		process->traits |= traits_below(process->is_command ? getpid() : process->pid, process->first_children);
	process->next_look_ns = now_ns + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * LOOK_DIVISOR;
}

static void follow(struct process *process)
{
	struct rusage usage;
	pid_t child;

	if (!process->is_command) {
		take_cpu_time(process, clock_ns(process->clock));
		process->has_new_child |= faults_of_children(process->pid) > process->other_faults ||
					  has_other_child(process->pid, process->first_children, false);
		return;
	}
	while ((child = peek_at_children()) > 0 && child != process->pid)
		if (wait4(child, NULL, WNOHANG, &usage) > 0 && is_listed(process->first_children, child))
			process->other_ns += usage_ns(&usage);
}

void process_cpus(const struct process *process, struct cpu_list *cpus)
{
	if (process->is_command)
		family_cpus(getpid(), process->first_children, cpus);
	else
		family_cpus(process->pid, process->first_children, cpus);
}

void process_poll(struct process *process, bool notes_traits)
{
	if (notes_traits)
		look_at_descendants(process);
	follow(process);
}

static bool descendant_runs(struct process *process)
{
	follow(process);
	return process->is_command && peek_at_children() >= 0 &&
	       (!process->first_children || has_other_child(getpid(), process->first_children, true));
}

void process_end(struct process *process)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + EXIT_GRACE_NS;
	struct rusage usage;
	bool runs;

	while ((runs = descendant_runs(process)) && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		usleep(EXIT_POLL_US);
	if (!process->is_command)
		return;
	getrusage(RUSAGE_CHILDREN, &usage);
	take_cpu_time(process, usage_ns(&usage));
	process->faults = usage.ru_minflt - process->other_faults;
	process->sleeps = usage.ru_nvcsw - process->other_sleeps;
	process->has_survivor |= runs;
}

void process_close(struct process *process)
{
	if (process->is_command)
		prctl(PR_SET_CHILD_SUBREAPER, process->was_subreaper);
	free(process->first_children);
}
