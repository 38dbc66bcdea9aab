// SPDX-License-Identifier: MIT
/* Chooses the source of a task's cycles, by trying each for a moment. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "module/absence.h"
#include "module/module_files.h"
#include "module/task_file.h"
#include "plan.h"
#include "system/file.h"
#include "system/perf_error.h"
#include "system/threads.h"
#include "tsc.h"

#define BOTH_CLOCKS (ITEM(CYCLES) | ITEM(REF_CYCLES))
#define TRIAL_NS 1000000
#define NO_PERF_COUNTER "perf shows no counter of cycles here"

/* MPERF's rate is up to 1.3% off the TSC's, and it stands still while the clock changes. */
#define MPERF_TOLERANCE 0.02
#define HALT_TICKS 100000
/* Real clocks lie between 50 MHz and 6.5 GHz, and base clocks between 0.7 and 4.7 GHz. */
#define MIN_RATIO 0.01
#define MAX_RATIO 10.0

bool msr_counts_are_sound(uint64_t aperf, uint64_t mperf, uint64_t tsc)
{
	double slack = tsc * MPERF_TOLERANCE + HALT_TICKS;

	return mperf >= tsc - slack && mperf <= tsc + slack &&
	       aperf >= mperf * MIN_RATIO && aperf <= mperf * MAX_RATIO;
}

/* Returns the rate of the TSC. It spins, since sleep stops the TSC of some processors. */
static double time_tsc(void)
{
	struct tsc_stamp first = tsc_stamp(), last;

	while (tsc_raw_clock_ns() - first.ns < TRIAL_NS)
		continue;
	last = tsc_stamp();
	return tsc_hz_between(&first, &last);
}

/* Events that work for this thread may still be refused for another process. */
static int check_target(const struct plan *plan, struct refusal *refusal)
{
	return plan->target != TARGET_PROCESS ? 0 :
	       threads_check(plan->pid, &plan->counters, plan->clocks, refusal);
}

static int refuse_module(struct refusal *refusal, int error)
{
	if (error == -EACCES && file_switch(PARAMETER_DIR "restrict") > 0)
		return refuse(refusal, error, "the cpuclk module has restrict=1; run as root");
	if (error != -ENOENT)
		return refuse_perf(refusal, error, PARANOIA_KERNEL);
	if (!file_inode(SYS_DIR) || !file_inode(PMU_FOLDER))
		return refuse_absent_module(refusal);
	return refuse(refusal, -ENODEV, "the cpuclk module has no counters here; see \"cpuclk info\"");
}

static int use_module_events(struct plan *plan)
{
	static const char *const names[CLOCK_EVENTS] = {
		"aperf", "mperf", "aperf_estimated", "mperf_estimated",
	};

	for (int i = 0; i < CLOCK_EVENTS; i++)
		if (!counters_define_software(&plan->counters, i, "cpuclk", names[i]))
			return errno == EMFILE || errno == ENFILE ? -errno : -ENOENT;
	plan->source = SOURCE_MODULE_EVENTS;
	plan->clocks = ALL_CLOCKS;
	return counters_try(&plan->counters, plan->clocks, false);
}

static int use_module_files(struct plan *plan)
{
	int fd = task_file_open(THREAD_FILE);

	if (fd < 0)
		return fd;
	plan->source = SOURCE_MODULE_FILES;
	plan->clocks = 0;
	plan->task_file = fd;
	return 0;
}

/*
 * A thread reads the files, which is the cheaper way, and has the events only from a module
 * that lacks them. A command has the events if it may, as only they can start at its exec.
 */
static int start_module(void *job, struct refusal *refusal)
{
	struct plan *plan = job;
	int error = plan->target == TARGET_THREAD ? use_module_files(plan) : -ENOENT;
	uint64_t mperf_hz;

	if (error) {
		bool out_of_files = error == -EMFILE;

		error = use_module_events(plan);
		if (error && out_of_files)
			error = -EMFILE;
	}
	if (error && plan->target == TARGET_COMMAND) {
		int file_error = use_module_files(plan);

		if (!file_error || file_error == -EMFILE)
			error = file_error;
	}
	if (error)
		return refuse_module(refusal, error);
	plan->with_kernel = true;
	plan->ref_hz = file_number(SYS_DIR "mperf_hz", &mperf_hz) ? mperf_hz : 0;
	return check_target(plan, refusal);
}

void plan_define_generic(struct plan *plan, int number, uint64_t config, bool with_kernel)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = config,
		.exclude_kernel = !with_kernel,
		/* For other tasks, as in perf and in every event from libpfm4. */
		.exclude_guest = plan->target != TARGET_THREAD,
	};

	counters_define(&plan->counters, number, &attr, false);
}

/* A hypervisor, or the Pentium 4's driver, may accept an event that never counts. */
static int try_hardware(struct plan *plan, uint64_t clocks, bool with_kernel)
{
	plan_define_generic(plan, CYCLES, PERF_COUNT_HW_CPU_CYCLES, with_kernel);
	plan_define_generic(plan, REF_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES, with_kernel);
	plan->source = SOURCE_HARDWARE;
	plan->clocks = clocks;
	plan->with_kernel = with_kernel;
	return plan->held_clocks ? 0 : counters_try(&plan->counters, clocks, true);
}

static int use_hardware(struct plan *plan)
{
	int error;

	if (plan->held_clocks)
		return try_hardware(plan, plan->held_clocks, plan->held_with_kernel);
	error = try_hardware(plan, ITEM(CYCLES), true);
	if (error == -EACCES)
		error = try_hardware(plan, ITEM(CYCLES), false);
	if (error)
		return error == -ENODEV || error == -EINVAL || error == -EOPNOTSUPP ? -ENOENT : error;
	if (try_hardware(plan, BOTH_CLOCKS, plan->with_kernel))
		plan->clocks = ITEM(CYCLES);
	/* The hardware's reference cycles run at the TSC's rate. */
	plan->ref_hz = plan->clocks == BOTH_CLOCKS && !plan->rdpmc_only ? time_tsc() : 0;
	return 0;
}

static int use_msr(struct plan *plan)
{
	struct tally tallies[MAX_ITEMS] = { 0 };
	struct gauge gauge;
	int error;

	if (!counters_define_software(&plan->counters, CYCLES, "msr", "aperf") ||
	    !counters_define_software(&plan->counters, REF_CYCLES, "msr", "mperf") ||
	    !counters_define_software(&plan->counters, MSR_TSC, "msr", "tsc"))
		return -ENOENT;
	plan->source = SOURCE_MSR;
	plan->clocks = BOTH_CLOCKS | ITEM(MSR_TSC);
	plan->with_kernel = true;
	error = gauge_open(&gauge, &plan->counters, plan->clocks, 0, GAUGE_TASKS);
	if (error)
		return error;
	gauge_start(&gauge);
	plan->ref_hz = time_tsc();
	gauge_stop(&gauge);
	error = gauge_add(&gauge, tallies);
	gauge_close(&gauge);
	return error ?: msr_counts_are_sound(tallies[CYCLES].count, tallies[REF_CYCLES].count,
					     tallies[MSR_TSC].count) ? 0 : -ERANGE;
}

static int start_perf(void *job, struct refusal *refusal)
{
	struct plan *plan = job;
	int error = use_hardware(plan);

	/* The kernel denies an event before it looks for it, but no right brings a missing one. */
	if (error == -EACCES && !counters_exist(&plan->counters))
		error = -ENOENT;
	if (error && !plan->rdpmc_only) {
		int msr_error = use_msr(plan);

		if (!msr_error || error == -ENOENT)
			error = msr_error;
	}
	if (error == -ENOENT)
		return refuse(refusal, error, NO_PERF_COUNTER);
	if (error == -ERANGE)
		return refuse(refusal, -ENODATA,
			      "APERF and MPERF stand still, or are being reset, and there is no other counter");
	return error ? refuse_perf(refusal, error, PARANOIA_KERNEL) : check_target(plan, refusal);
}

static int start_timed(void *job, struct refusal *refusal)
{
	struct plan *plan = job;

	plan->source = SOURCE_TIMED;
	plan->clocks = 0;
	plan->with_kernel = true;
	return estimate_start(&plan->estimate, refusal);
}

int plan_clocks(struct plan *plan, enum method wanted)
{
	static const method_start_t starts[METHODS] = {
		[METHOD_MODULE] = start_module,
		[METHOD_PERF] = start_perf,
		[METHOD_TIMED] = start_timed,
	};
	int error;

	counters_init(&plan->counters);
	error = method_choose(starts, wanted, plan, &plan->choice);
	if (error && (wanted != METHOD_AUTO || plan->target == TARGET_THREAD))
		return error;
	if (error)
		plan->choice.method = METHOD_TIMED;
	plan->pass_count = 1;
	plan->passes[0] = plan->clocks;
	return 0;
}

void plan_close(struct plan *plan)
{
	if (plan->choice.method == METHOD_MODULE && plan->source == SOURCE_MODULE_FILES)
		close(plan->task_file);
}

const char *plan_note(const struct plan *plan, char text[PLAN_NOTE_SIZE])
{
	const struct refusal *why_not = plan->choice.why_not;
	struct refusal denial;
	char *end = text;

	*end = '\0';
	if (strstr(why_not[METHOD_MODULE].text, WITHOUT_COUNTERS) &&
	    !strcmp(why_not[METHOD_PERF].text, NO_PERF_COUNTER))
		return strcpy(text, "this processor shows no cycle counter, as in most virtual machines");
	for (enum method method = METHOD_MODULE; method < plan->choice.method; method++)
		if (*why_not[method].text && strcmp(why_not[method].text, why_not[method - 1].text))
			end += sprintf(end, "%s%s", *text ? ". Also, " : "", why_not[method].text);
	if ((!plan->with_kernel || (plan->event_count && !plan->events_with_kernel)) &&
	    !strstr(text, "perf_event_paranoid")) {
		refuse_perf(&denial, -EACCES, PARANOIA_KERNEL);
		sprintf(end, "%s kernel mode: %s", *text ? ". For" : "for", denial.text);
	}
	return *text ? text : NULL;
}
