// SPDX-License-Identifier: MIT
/* The method "module": tasks are counted by the module's files, or else by its perf events. */
#include <sys/param.h>
#include <unistd.h>

#include "absence.h"
#include "backend.h"
#include "machine.h"
#include "system/perf_error.h"
#include "task_file.h"

/* Time for a task that has ended to leave an isolated CPU: 50 ms. */
#define UNREAD_TRIES	100
#define UNREAD_PAUSE_US	500

/* A command's cycles are those of this thread's tree, less the thread's own. An unused file is -1. */
struct files {
	int thread, tree, module_pin;
	struct cpuclk_task_counts first_thread, first_tree;
};

static const char *describe_file_error(int error)
{
	switch (-error) {
	case EMFILE:
		return "too many open files; raise \"ulimit -n\"";
	case ENODEV:
		return "the cpuclk module was unloaded; load it again";
	case ENODATA:
		return "a CPU lost its counters; see \"cpuclk info\"";
	default:
		return "the cpuclk module could not follow the tasks; see \"dmesg\"";
	}
}

static int thread_begin(struct cpuclk *clk)
{
	struct files *files = handle_state(clk, struct files);
	int error;

	clk->start_ns = clock_ns(CLOCK_MONOTONIC);
	error = task_file_read(files->thread, &files->first_thread);
	clk->begun = !error;
	return error;
}

static int thread_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	struct files *files = handle_state(clk, struct files);
	struct cpuclk_task_counts now;
	uint64_t gains[CLOCK_EVENTS];
	int error = task_file_read(files->thread, &now);

	if (error)
		return handle_fail(clk, error, describe_file_error(error));
	for (int i = 0; i < CLOCK_EVENTS; i++)
		gains[i] = now.totals[i] - files->first_thread.totals[i];
	return handle_result(clk, gains, clock_ns(CLOCK_MONOTONIC), result);
}

/*
 * The module interrupts no isolated CPU, so a task there is counted only once it leaves. The files
 * are read in the same order at both ends, so that the cycles between the two reads cancel.
 */
static int read_both(const struct files *files, struct cpuclk_task_counts *tree, struct cpuclk_task_counts *thread)
{
	int error, tries = UNREAD_TRIES;

	while (!(error = task_file_read(files->tree, tree)) && tree->unread && tries--)
		usleep(UNREAD_PAUSE_US);
	return error ?: task_file_read(files->thread, thread);
}

static int command_begin(struct cpuclk *clk)
{
	struct files *files = handle_state(clk, struct files);
	int error = read_both(files, &files->first_tree, &files->first_thread);

	clk->begun = !error;
	return error ? handle_fail(clk, error, describe_file_error(error)) : 0;
}

static int command_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	struct files *files = handle_state(clk, struct files);
	struct cpuclk_task_counts tree, thread;
	uint64_t gains[CLOCK_EVENTS];
	int error = read_both(files, &tree, &thread);

	if (error)
		return handle_fail(clk, error, describe_file_error(error));
	for (int i = 0; i < CLOCK_EVENTS; i++) {
		uint64_t all = tree.totals[i] - files->first_tree.totals[i];
		uint64_t own = thread.totals[i] - files->first_thread.totals[i];

		gains[i] = all - MIN(all, own);
	}
	handle_result(clk, gains, clock_ns(CLOCK_MONOTONIC), result);
	if (tree.stopped)
		result->flags |= CPUCLK_INCOMPLETE | CPUCLK_PRIVILEGED;
	if (tree.unread)
		result->flags |= CPUCLK_INCOMPLETE | CPUCLK_STILL_RUNNING;
	return 0;
}

/*
 * An open file does not keep the module loaded, but a perf event does, even one that is off.
 * Under a seccomp filter that is not worth the test of whether perf may be called.
 */
static int pin_module(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	int type;

	if (!pmu_number("cpuclk", "type", "", &type) || has_seccomp_filter())
		return -1;
	attr.type = type;
	return perf_open(&attr, 0, -1, -1);
}

static bool has_free_descriptor(int any_open)
{
	int fd = dup(any_open);

	return fd >= 0 && !close(fd);
}

static int open_files(struct cpuclk *clk, struct refusal *refusal)
{
	struct files *files = handle_state(clk, struct files);
	int fd = task_file_open(THREAD_FILE);

	*files = (struct files){ .thread = fd, .tree = -1, .module_pin = -1 };
	if (fd >= 0 && clk->plan->target == TARGET_COMMAND) {
		clk->read_clocks = (struct region_ends){ command_begin, command_end };
		fd = task_file_open(TREE_FILE);
		files->tree = fd;
	} else if (fd >= 0) {
		files->module_pin = pin_module();
	}
	if (fd == -EMFILE && has_free_descriptor(files->thread))
		return refuse(refusal, fd, "this process is inside 32 counts of " TREE_FILE " already, the most that can nest; start it outside of them");
	fd = fd == -ENOENT ? -ENODEV : fd;
	return fd < 0 ? refuse(refusal, fd, "%s", describe_file_error(fd)) : 0;
}

static void close_files(struct cpuclk *clk)
{
	const struct files *files = handle_state(clk, struct files);
	const int fds[] = { files->tree, files->thread, files->module_pin };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

static const struct source files_source = {
	.key = "module",
	.description = "the cpuclk module",
	.sees_every_task = true,
	.open = open_files,
	.close = close_files,
	.ends = { thread_begin, thread_end },
};

static const struct source events_source = {
	.key = "module",
	.description = "the cpuclk module",
	.ends = { clock_events_begin, clock_events_end },
};

/* One file stays open with the plan, since the module's first open and last close are slow. */
static int use_files(struct plan *plan)
{
	plan->source = &files_source;
	plan->held_fd = task_file_open(THREAD_FILE);
	return MIN(plan->held_fd, 0);
}

static int use_events(struct plan *plan)
{
	static const char *const names[CLOCK_EVENTS] = {
		"aperf", "mperf", "aperf_estimated", "mperf_estimated",
	};

	for (int i = 0; i < CLOCK_EVENTS; i++)
		if (!counters_define_software(&plan->counters, i, "cpuclk", names[i]))
			return errno == EMFILE || errno == ENFILE ? -errno : -ENOENT;
	plan->source = &events_source;
	plan->clocks = ALL_CLOCKS;
	return counters_try(&plan->counters, plan->clocks, false);
}

static int refuse_module(struct refusal *refusal, int error)
{
	if (error == -EACCES && file_switch(PARAMETER_DIR "restrict") > 0)
		return refuse(refusal, error, "the cpuclk module has restrict=1; run as root");
	if (error != -ENOENT)
		return refuse_perf(refusal, error, PARANOIA_KERNEL);
	if (file_inode(SYS_DIR) && file_inode(PMU_FOLDER))
		return refuse(refusal, -ENODEV, "the cpuclk module has no counters here; see \"cpuclk info\"");
	return refuse_absent_module(refusal);
}

/* The files serve anyone, but cannot follow a process that is already running, and may be absent. */
static int count_tasks(void *job, struct refusal *refusal)
{
	struct plan *plan = job;
	int error = plan->target == TARGET_PROCESS ? -ENOENT : use_files(plan);
	uint64_t mperf_hz;

	if (error && error != -EMFILE)
		error = use_events(plan);
	if (error)
		return refuse_module(refusal, error);
	plan->with_kernel = true;
	plan->ref_hz = file_number(SYS_DIR "mperf_hz", &mperf_hz) ? mperf_hz : 0;
	return plan_check_target(plan, plan->clocks, refusal);
}

static int read_tsc_hz(void *hz, struct refusal *refusal)
{
	if (file_number(SYS_DIR "tsc_hz", hz))
		return 0;
	return errno == ENODATA ? refuse(refusal, -ENODATA, "the module knows no rate") :
	       refuse_unreadable(refusal, SYS_DIR "tsc_hz");
}

const struct backend module_backend = {
	.start = {
		[JOB_COUNT_TASKS] = count_tasks,
		[JOB_WATCH_CPUS] = machine_start_module,
		[JOB_TSC_HZ] = read_tsc_hz,
	},
};
