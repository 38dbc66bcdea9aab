// SPDX-License-Identifier: MIT
/*
 * A walk through a large family takes too long to be made often. But process numbers are given out
 * in order, so each poll needs to look only at those that are new, and at the clocks of the living.
 */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "system/clock.h"
#include "system/file.h"
#include "census.h"

#define LAST_PID	"/proc/sys/kernel/ns_last_pid"
/* A process is seen if it lives for this share of the run so far, or for this long. */
#define AGE_DIVISOR	100
#define LONGEST_GAP_NS	20000000
/* The account is in whole microseconds. */
#define ROUNDING_NS	10000

/* 0 for a thread, or a process that has been reaped. */
static uint64_t cpu_time_of(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_ns(clock) ?: 1;
}

static bool is_living(const struct census *census, pid_t pid)
{
	for (int i = 0; i < census->count; i++)
		if (census->living[i].pid == pid)
			return true;
	return false;
}

static void add(struct census *census, pid_t pid)
{
	struct living *more = reallocarray(census->living, census->count + 1, sizeof(*more));

	if (!more)
		return;
	census->living = more;
	more[census->count++] = (struct living){ .pid = pid };
}

void census_begin(struct census *census, const struct process *command)
{
	census->start_ns = clock_ns(CLOCK_MONOTONIC);
	add(census, command->pid);
	file_number(LAST_PID, &census->last_pid);
}

static void consider(struct census *census, const struct process *command, pid_t pid)
{
	struct task_stat stat;

	if (!cpu_time_of(pid) || is_living(census, pid) || !task_stat_at(&stat, "/proc/%d", pid))
		return;
	if (is_living(census, stat.parent))
		census->parent_ignores |= traits_of(stat.parent) & TRAIT_IGNORES_SIGCHLD;
	else if (stat.parent != getpid() || is_listed(command->first_children, pid))
		return;
	add(census, pid);
}

static void find_newborn(struct census *census, const struct process *command)
{
	uint64_t last_pid, pid_max = 0;

	if (!census->last_pid || !file_number(LAST_PID, &last_pid))
		return;
	if (last_pid < census->last_pid) {
		file_number("/proc/sys/kernel/pid_max", &pid_max);
		while (++census->last_pid < pid_max)
			consider(census, command, census->last_pid);
		census->last_pid = 1;
	}
	while (census->last_pid < last_pid)
		consider(census, command, ++census->last_pid);
}

uint64_t census_poll(struct census *census, const struct process *command)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	find_newborn(census, command);
	for (int i = census->count; i--;) {
		struct living *living = &census->living[i];
		uint64_t cpu_ns = cpu_time_of(living->pid);

		if (!cpu_ns) {
			*living = census->living[--census->count];
		} else if (cpu_ns > living->cpu_ns) {
			census->seen_ns += cpu_ns - living->cpu_ns;
			living->cpu_ns = cpu_ns;
		}
	}
	return now_ns + MIN((now_ns - census->start_ns) / AGE_DIVISOR, LONGEST_GAP_NS);
}

bool census_finds_loss(const struct census *census, const struct process *command, uint64_t step_ns)
{
	return census->parent_ignores || command->traits & TRAIT_IGNORES_SIGCHLD ||
	       (!command->has_survivor && census->seen_ns > command->first_cpu_ns + command->cpu_ns + MAX(step_ns, ROUNDING_NS));
}
