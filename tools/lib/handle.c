// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "handle.h"
#include "system/clock.h"
#include "system/perf_error.h"
#include "system/threads.h"

/* Not 0, which is the owner of a handle that a fork has wiped. */
#define NO_SERIAL UINT64_MAX
#define MIN_POLL_MS 5

_Static_assert(sizeof(struct cpuclk_result) == 128, "callers have compiled this size in");

__thread uint64_t thread_serial = NO_SERIAL;

static long preemptions(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_nivcsw;
}

/* The details are taken outside the clocks, and the events inside, nearest to the region. */
static int begin_all(struct cpuclk *clk)
{
	int error;

	if (clk->details) {
		clk->start_preemptions = preemptions();
		clk->start_cpu = sched_getcpu();
	}
	error = clk->read_clocks.begin(clk);
	if (!error && clk->plan->target != TARGET_THREAD) {
		error = process_begin(&clk->process, clk->process.pid);
		clk->start_ns = clock_ns(CLOCK_MONOTONIC);
	}
	error = error ?: event_set_begin(&clk->events);
	clk->begun = !error;
	return error;
}

static void add_process(const struct cpuclk *clk, uint64_t end_ns, struct cpuclk_result *result)
{
	const struct process *process = &clk->process;

	result->elapsed_ns = end_ns - clk->start_ns;
	/* The scheduler's account of a running process lacks its children, which the events have. */
	result->cpu_ns = !process->is_command && clk->counters & ALL_CLOCKS ? clk->gains.cpu_ns : process->cpu_ns;
	if (process->has_survivor)
		result->flags |= CPUCLK_INCOMPLETE | CPUCLK_STILL_RUNNING;
}

/* A container may hide the file that has the reference rate. */
static double average_hz(const struct plan *plan, const struct cpuclk_result *result)
{
	if (plan->ref_hz && result->ref_cycles)
		return plan->ref_hz * result->cycles / result->ref_cycles;
	if (result->cpu_ns && !(result->flags & (CPUCLK_USER_ONLY | CPUCLK_PRIVILEGED)))
		return (double)NS_PER_S * result->cycles / result->cpu_ns;
	return 0;
}

static int end_all(struct cpuclk *clk, struct cpuclk_result *result)
{
	struct cpuclk_result *last = &clk->last;
	int error = 0, clock_error;
	uint64_t end_ns = 0;

	if (clk->plan->target != TARGET_THREAD) {
		end_ns = clock_ns(CLOCK_MONOTONIC);
		process_end(&clk->process);
	}
	if (clk->counters)
		error = event_set_end(&clk->events, &clk->gains);
	clk->failure = NULL;
	clock_error = clk->read_clocks.end(clk, last);
	if (clock_error) {
		*last = clk->blank;
		clk->failure = clk->failure ?: "a part of the time was not counted";
	}
	if (end_ns)
		add_process(clk, end_ns, last);
	last->freq_khz = last->freq_khz ?: average_hz(clk->plan, last) / 1000 + 0.5;
	if (clk->details && sched_getcpu() != clk->start_cpu)
		last->flags |= CPUCLK_MIGRATED;
	if (clk->details && preemptions() != clk->start_preemptions)
		last->flags |= CPUCLK_PREEMPTED;
	error = error ?: clk->gains.missed ? -EAGAIN : clock_error;
	clk->has_gains = !error;
	if (!error)
		*result = *last;
	return error;
}

/* For a later pass, in which the hardware's counters are needed for events. */
static const struct source no_clocks = { .ends = { clock_events_begin, clock_events_end } };

static int open_events(struct cpuclk *clk, struct refusal *refusal)
{
	const struct plan *plan = clk->plan;
	int error;

	if (!clk->counters)
		return 0;
	if (plan->target == TARGET_PROCESS)
		return threads_open(&clk->events, &plan->counters, clk->counters, plan->pid, refusal);
	error = event_set_add(&clk->events, &plan->counters, clk->counters, ALL_PMUS,
			      clk->process.pid ?: THIS_THREAD_ONLY);
	if (error)
		return refuse_perf(refusal, error, PARANOIA_KERNEL);
	if (plan->target == TARGET_THREAD)
		event_set_map(&clk->events);
	return 0;
}

static int fill_handle(struct cpuclk *clk, struct refusal *refusal)
{
	const struct plan *plan = clk->plan;
	int error;

	clk->blank.method = plan->choice.method;
	clk->blank.flags = (plan->with_kernel ? 0 : CPUCLK_USER_ONLY) |
			   (plan->source->estimates ? CPUCLK_ESTIMATED : 0) |
			   (plan->clocks == ITEM(CYCLES) ? CPUCLK_REF_UNKNOWN : 0) |
			   (plan->event_count && !plan->events_with_kernel ? CPUCLK_EVENTS_USER_ONLY : 0);
	clk->process.pid = plan->pid;
	clk->read_clocks = clk->source->ends;
	error = clk->source->open ? clk->source->open(clk, refusal) : 0;
	if (error)
		return error;
	clk->ends = clk->counters || clk->details || plan->target != TARGET_THREAD ?
		    (struct region_ends){ begin_all, end_all } : clk->read_clocks;
	if (plan->target != TARGET_COMMAND)
		return open_events(clk, refusal);
	process_prepare_command(&clk->process);
	return 0;
}

int handle_open(struct cpuclk **result, const struct plan *plan, int pass, bool details, struct refusal *refusal)
{
	const struct source *source = pass && plan->source->takes_counters ? &no_clocks : plan->source;
	struct cpuclk *clk = mmap(NULL, sizeof(*clk), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static uint64_t serials;
	int error;

	if (clk == MAP_FAILED)
		return refuse(refusal, -ENOMEM, "out of memory");
	if (thread_serial == NO_SERIAL)
		thread_serial = __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED);
	clk->owner = thread_serial;
	clk->plan = plan;
	clk->source = source;
	clk->counters = plan->passes[pass];
	clk->details = details && plan->target == TARGET_THREAD;
	error = fill_handle(clk, refusal);
	/* A child of fork() would read its parent's counts, and lacks perf's pages. */
	if (!error && plan->caller_may_fork && madvise(clk, sizeof(*clk), MADV_WIPEONFORK))
		error = refuse(refusal, -errno, "the handle cannot be kept from a child");
	if (error)
		cpuclk_close(clk);
	else
		*result = clk;
	return error;
}

void cpuclk_close(struct cpuclk *clk)
{
	if (!clk)
		return;
	if (clk->source && clk->source->close)
		clk->source->close(clk);
	event_set_close(&clk->events);
	process_close(&clk->process);
	free(clk->own_plan);
	munmap(clk, sizeof(*clk));
}

int handle_begin_command(struct cpuclk *clk, pid_t child, struct refusal *refusal)
{
	int error;

	clk->process.pid = child;
	error = open_events(clk, refusal);
	if (error)
		return error;
	error = begin_all(clk);
	return error ? refuse(refusal, error, "%s", clk->failure ?: strerror(-error)) : 0;
}

struct count handle_count(const struct cpuclk *clk, int counter)
{
	const struct cpuclk_result *last = &clk->last;
	struct count count = { .method = last->method, .flags = last->flags };

	if (counter >= CLOCK_EVENTS) {
		count.value = clk->counters & ~clk->gains.missed & ITEM(counter) ? (double)clk->gains.counts[counter] : NAN;
		count.flags &= ~CPUCLK_ESTIMATED;
	} else if (clk->failure || clk->source == &no_clocks ||
		   (counter == REF_CYCLES && last->flags & CPUCLK_REF_UNKNOWN)) {
		count.value = NAN;
	} else {
		count.value = counter == CYCLES ? last->cycles : last->ref_cycles;
		count.estimated = counter == CYCLES ? last->estimated_cycles : last->estimated_ref_cycles;
		count.resolution = counter == CYCLES ? last->resolution_cycles : 0;
	}
	return count;
}

static int check_owner(const struct cpuclk *clk)
{
	return !clk ? -EINVAL : clk->owner != thread_serial ? -EPERM : 0;
}

int cpuclk_begin(struct cpuclk *clk)
{
	return check_owner(clk) ?: clk->ends.begin(clk);
}

int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	int error = result ? check_owner(clk) : -EINVAL;

	return error ?: clk->begun ? clk->ends.end(clk, result) : -EINVAL;
}

int cpuclk_begin_command(struct cpuclk *clk, int child)
{
	int error = check_owner(clk);
	struct refusal unused;

	if (!error && (!clk->process.is_command || clk->process.pid || child <= 0))
		error = -EINVAL;
	return error ?: handle_begin_command(clk, child, &unused);
}

int handle_poll_ms(const struct cpuclk *clk)
{
	int64_t left_ms = (int64_t)(clk->next_poll_ns - clock_ns(CLOCK_MONOTONIC)) / 1000000 + 1;

	if (clk->source->sees_every_task)
		return -1;
	/* An estimate needs the CPU time of a running process, which is gone once its parent has reaped it. */
	return left_ms < MIN_POLL_MS || (clk->source->estimates && !clk->process.is_command) ? MIN_POLL_MS : left_ms;
}

int cpuclk_poll(struct cpuclk *clk)
{
	int error = check_owner(clk);
	uint64_t wanted_ns;

	if (error || !clk->begun || !clk->process.pid)
		return error;
	process_poll(&clk->process, !clk->source->sees_every_task);
	wanted_ns = clk->source->poll ? clk->source->poll(clk) : UINT64_MAX;
	clk->next_poll_ns = MIN(clk->process.next_look_ns, wanted_ns);
	return 0;
}

int cpuclk_events(const struct cpuclk *clk, uint64_t *counts, unsigned int room)
{
	int error = room && !counts ? -EINVAL : check_owner(clk);

	if (error)
		return error;
	if (room && clk->plan->event_count && !clk->has_gains)
		return -EINVAL;
	for (int event = 0; event < clk->plan->event_count && room--; event++)
		counts[event] = clk->gains.counts[clk->plan->event_counter[event]];
	return clk->plan->event_count;
}
