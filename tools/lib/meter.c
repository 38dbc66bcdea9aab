// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "meter.h"
#include "system/clock.h"
#include "system/perf_error.h"
#include "system/threads.h"

#define POLL_MS 5
/* Short runs share a timed clock, which would otherwise take longer than they do. */
#define CLOCK_AGE_NS	20000000
#define RAMP_NS		8000000
/* Time for a task that was killed to leave its CPU: at least 50 ms. */
#define UNREAD_TRIES	100
#define UNREAD_PAUSE_US	500

static double timed_clock(struct plan *plan)
{
	return plan->source == SOURCE_TIMED && plan_has_cycles(plan) ?
	       estimate_clock(&plan->estimate, CLOCK_AGE_NS, RAMP_NS) : 0;
}

static void close_files(const struct meter *meter)
{
	if (meter->tree_file >= 0)
		close(meter->tree_file);
	if (meter->thread_file >= 0)
		close(meter->thread_file);
}

static int refuse_file(struct refusal *refusal, int error)
{
	switch (-error) {
	case EMFILE:
		return refuse(refusal, error, "too many open files; raise \"ulimit -n\"");
	case ENOENT:
	case ENODEV:
		return refuse(refusal, error, "the cpuclk module was unloaded; load it again");
	case ENODATA:
		return refuse(refusal, error, "a CPU lost its counters during the run; see \"cpuclk info\"");
	default:
		return refuse(refusal, error, "the cpuclk module could not follow the tasks: %s", strerror(-error));
	}
}

static bool has_free_descriptor(int any_open)
{
	int fd = dup(any_open);

	return fd >= 0 && !close(fd);
}

int meter_init(struct meter *meter, struct plan *plan, int pass, struct refusal *refusal)
{
	int fd;

	*meter = (struct meter){
		.plan = plan,
		.set = plan->passes[pass],
		.tree_file = -1,
		.thread_file = -1,
		.before_hz = timed_clock(plan),
	};
	if (plan->source != SOURCE_MODULE_FILES)
		return 0;
	fd = meter->thread_file = task_file_open(THREAD_FILE);
	if (fd >= 0 && plan->target == TARGET_COMMAND)
		fd = meter->tree_file = task_file_open(TREE_FILE);
	if (fd >= 0)
		return 0;
	if (fd == -EMFILE && has_free_descriptor(meter->thread_file))
		refuse(refusal, fd, "this process is inside 32 counts of " TREE_FILE " already, the most that can nest; start it outside of them");
	else
		refuse_file(refusal, fd);
	close_files(meter);
	return fd;
}

/* The module interrupts no isolated CPU, so a task there is counted only once it leaves. */
static int read_tree(int fd, struct cpuclk_task_counts *tree)
{
	int error, tries = UNREAD_TRIES;

	while (!(error = task_file_read(fd, tree)) && tree->unread && tries--)
		usleep(UNREAD_PAUSE_US);
	return error;
}

/* In the same order at both ends, so that the cycles between the two reads cancel. */
static int read_files(const struct meter *meter, struct cpuclk_task_counts *tree, struct cpuclk_task_counts *thread)
{
	int error = meter->tree_file < 0 ? 0 : read_tree(meter->tree_file, tree);

	return error ?: meter->thread_file < 0 ? 0 : task_file_read(meter->thread_file, thread);
}

static int attach_to_process(struct meter *meter, pid_t pid, struct refusal *refusal)
{
	int count = 0;

	if (clock_getcpuclockid(pid, &meter->cpu_clock))
		return refuse(refusal, -ESRCH, "the process has ended; see \"ps\"");
	if (meter->set)
		count = threads_open(pid, &meter->plan->counters, meter->set, &meter->gauges, refusal);
	if (count < 0)
		return count;
	meter->gauge_count = count;
	return 0;
}

int meter_attach(struct meter *meter, pid_t task, struct refusal *refusal)
{
	enum target target = meter->plan->target;
	int error;

	if (target == TARGET_PROCESS)
		return attach_to_process(meter, task, refusal);
	meter->cpu_clock = CLOCK_THREAD_CPUTIME_ID;
	meter->gauges = malloc(sizeof(*meter->gauges));
	error = !meter->gauges ? -ENOMEM :
		gauge_open(meter->gauges, &meter->plan->counters, meter->set, task,
			   target == TARGET_COMMAND ? GAUGE_FROM_EXEC : GAUGE_TASKS);
	if (error) {
		free(meter->gauges);
		close_files(meter);
		return refuse_perf(refusal, error, PARANOIA_KERNEL);
	}
	meter->gauge_count = 1;
	return 0;
}

void meter_start(struct meter *meter)
{
	meter->file_error = read_files(meter, &meter->first_tree, &meter->first_thread);
	meter->start_ns = clock_ns(CLOCK_MONOTONIC);
	if (meter->plan->target == TARGET_COMMAND)
		return;
	meter->first_cpu_ns = meter->last_cpu_ns = clock_ns(meter->cpu_clock);
	for (int i = 0; i < meter->gauge_count; i++)
		gauge_start(&meter->gauges[i]);
}

static void read_cpu_time(struct meter *meter)
{
	uint64_t cpu_ns = clock_ns(meter->cpu_clock);

	if (cpu_ns > meter->last_cpu_ns)
		meter->last_cpu_ns = cpu_ns;
}

int meter_poll(struct meter *meter)
{
	read_cpu_time(meter);
	return meter->plan->source == SOURCE_TIMED ? POLL_MS : -1;
}

/*
 * The kernel takes the events away from a set-user-ID program, and does not say so. Some time
 * is always unseen, before the exec and after the exit: hence the wide margins.
 */
static bool is_mostly_unseen(uint64_t seen_ns, uint64_t cpu_ns)
{
	return cpu_ns > 25 * seen_ns || cpu_ns > 2 * seen_ns + 5000000;
}

static double average_hz(const struct plan *plan, const struct tally *tallies)
{
	const struct tally *ref = &tallies[plan->source == SOURCE_MSR ? MSR_TSC : REF_CYCLES];
	double cycles = tallies[CYCLES].count;

	if (ref->count && plan->ref_hz)
		return plan->ref_hz * cycles / ref->count;
	/* The running time includes the kernel's. */
	if (plan->with_kernel && tallies[CYCLES].running_ns)
		return NS_PER_S * cycles / tallies[CYCLES].running_ns;
	return 0;
}

static void judge_clock_events(const struct plan *plan, const struct tally *tallies,
			       struct measurement *result)
{
	const struct tally *cycles = &tallies[CYCLES];

	result->unseen_work = plan->target == TARGET_COMMAND &&
			      is_mostly_unseen(cycles->running_ns + cycles->missed_ns, result->cpu_ns);
	if (plan->target == TARGET_PROCESS)
		result->cpu_ns = cycles->running_ns + cycles->missed_ns;	/* with its children */
	result->reset = plan->source == SOURCE_MSR &&
			!msr_counts_are_sound(cycles->count, tallies[REF_CYCLES].count,
					      tallies[MSR_TSC].count);
	if (result->reset)
		result->counted &= ~ALL_CLOCKS;
	else if (!(result->missed & ALL_CLOCKS))
		result->hz = average_hz(plan, tallies);
	if (plan->source != SOURCE_MODULE_EVENTS) {
		result->counts[ESTIMATED_CYCLES] = 0;
		result->counted |= ITEM(ESTIMATED_CYCLES) | ITEM(ESTIMATED_REF_CYCLES);
	}
}

static void judge_files(const struct meter *meter, const struct cpuclk_task_counts *tree,
			const struct cpuclk_task_counts *thread, struct measurement *result)
{
	const uint64_t *counts = result->counts;
	double ref_hz = meter->plan->ref_hz;

	for (int i = 0; i < CLOCK_EVENTS; i++) {
		uint64_t all = tree->totals[i] - meter->first_tree.totals[i];
		uint64_t own = thread->totals[i] - meter->first_thread.totals[i];

		result->counts[i] = meter->tree_file < 0 ? own : all - MIN(all, own);
	}
	result->counted |= ALL_CLOCKS;
	result->unseen_work = tree->stopped;
	result->unread_work = tree->unread;
	/* A container may hide the file that has the reference rate. */
	if (ref_hz && counts[REF_CYCLES])
		result->hz = ref_hz * counts[CYCLES] / counts[REF_CYCLES];
	else if (result->cpu_ns && !result->unseen_work)
		result->hz = (double)NS_PER_S * counts[CYCLES] / result->cpu_ns;
}

static void estimate_clocks(const struct meter *meter, struct measurement *result)
{
	timed_clock(meter->plan);
	if (!estimate_counts(&meter->plan->estimate, meter->before_hz, result->cpu_ns, result->counts))
		return;
	result->counted |= ALL_CLOCKS;
	if (result->cpu_ns)
		result->hz = (double)NS_PER_S * result->counts[CYCLES] / result->cpu_ns;
}

int meter_stop(struct meter *meter, uint64_t cpu_ns, struct measurement *result,
	       struct refusal *refusal)
{
	struct tally tallies[MAX_ITEMS] = { 0 };
	struct cpuclk_task_counts tree = { 0 }, thread = { 0 };
	int error = 0, file_error;

	*result = (struct measurement){
		.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - meter->start_ns,
		.cpu_ns = cpu_ns,
	};
	file_error = meter->file_error ?: read_files(meter, &tree, &thread);
	for (int i = 0; i < meter->gauge_count; i++)
		gauge_stop(&meter->gauges[i]);
	if (meter->plan->target != TARGET_COMMAND) {
		read_cpu_time(meter);
		result->cpu_ns = meter->last_cpu_ns - meter->first_cpu_ns;
	}
	for (int i = 0; i < meter->gauge_count && !error; i++)
		error = gauge_add(&meter->gauges[i], tallies);
	threads_close(meter->gauges, meter->gauge_count);
	close_files(meter);
	if (file_error)
		return refuse_file(refusal, file_error);
	if (error)
		return refuse(refusal, error, "the kernel gave no count for an open event; see \"dmesg\"");

	for_each_item(number, meter->set) {
		result->counts[number] = tallies[number].count;
		if (tallies[number].missed_ns)
			result->missed |= ITEM(number);
	}
	result->counted = meter->set & ~result->missed;
	if (meter->plan->source == SOURCE_TIMED)
		estimate_clocks(meter, result);
	else if (meter->plan->source == SOURCE_MODULE_FILES)
		judge_files(meter, &tree, &thread, result);
	else if (meter->set & ITEM(CYCLES))
		judge_clock_events(meter->plan, tallies, result);
	return 0;
}
