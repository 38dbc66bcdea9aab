// SPDX-License-Identifier: MIT
/* The method "perf": the hardware's cycle events, or else APERF and MPERF from the kernel's msr PMU. */
#include <errno.h>
#include <unistd.h>

#include "backend.h"
#include "machine.h"
#include "msr_reset.h"
#include "rdpmc.h"
#include "system/perf_error.h"
#include "tsc.h"

#define BOTH_CLOCKS (ITEM(CYCLES) | ITEM(REF_CYCLES))
#define TRIAL_NS 1000000
/* The msr PMU estimates nothing, and counts the TSC in that place. */
#define MSR_TSC ESTIMATED_CYCLES

static const struct source hardware_source = {
	.key = "hardware",
	.description = "the hardware's cycle events",
	.takes_counters = true,
	.ends = { clock_events_begin, clock_events_end },
};

/* A hypervisor, or the Pentium 4's driver, may accept an event that never counts. */
static int try_hardware(struct plan *plan, uint64_t clocks, bool with_kernel)
{
	plan_define_generic(plan, CYCLES, PERF_COUNT_HW_CPU_CYCLES, with_kernel);
	plan_define_generic(plan, REF_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES, with_kernel);
	plan->clocks = clocks;
	plan->with_kernel = with_kernel;
	return plan->clocks_are_held ? 0 : counters_try(&plan->counters, clocks, true);
}

static int use_hardware(struct plan *plan)
{
	bool is_thread = plan->target == TARGET_THREAD, with_kernel = true;
	uint64_t held = is_thread ? thread_clocks_held(&with_kernel) : 0;
	int error;

	/* Under a filter even the test of whether perf may be called is a risk, so take it only for a gain. */
	if (!counters_exist(&plan->counters) && has_seccomp_filter())
		return -ENOENT;
	plan->source = is_thread ? &thread_clocks_source : &hardware_source;
	plan->clocks_are_held = held;
	error = try_hardware(plan, held ?: ITEM(CYCLES), with_kernel);
	if (error == -EACCES)
		error = try_hardware(plan, ITEM(CYCLES), false);
	if (error)
		return error == -ENODEV || error == -EINVAL || error == -EOPNOTSUPP ? -ENOENT : error;
	if (!held && try_hardware(plan, BOTH_CLOCKS, plan->with_kernel))
		plan->clocks = ITEM(CYCLES);
	/* The hardware's reference cycles run at the TSC's rate. A region has no use for that. */
	if (plan->clocks == BOTH_CLOCKS && (!is_thread || plan->rdpmc == RDPMC_NEVER))
		plan->ref_hz = tsc_time_hz(TRIAL_NS);
	return 0;
}

static bool met_reset(const struct gains *gains)
{
	return msr_task_met_reset(gains->counts[CYCLES], gains->counts[REF_CYCLES], gains->counts[MSR_TSC]);
}

/* The clock comes from the TSC, whose rate is known, and not from MPERF. */
static int msr_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	uint64_t ticks = clk->gains.counts[MSR_TSC];
	int error;

	if (met_reset(&clk->gains))
		return handle_fail(clk, -EAGAIN, "APERF or MPERF fell or leapt; the cpuclk module counts across such resets");
	clk->gains.counts[MSR_TSC] = 0;
	error = clock_events_end(clk, result);
	if (!error && ticks)
		result->freq_khz = clk->plan->ref_hz / 1000 * result->cycles / ticks + 0.5;
	return error;
}

static const struct source msr_source = {
	.key = "msr",
	.description = "APERF and MPERF, through perf",
	.ends = { clock_events_begin, msr_end },
};

static int use_msr(struct plan *plan)
{
	struct event_set events = { 0 };
	struct gains gains;
	int error;

	if (!counters_define_software(&plan->counters, CYCLES, "msr", "aperf") ||
	    !counters_define_software(&plan->counters, REF_CYCLES, "msr", "mperf") ||
	    !counters_define_software(&plan->counters, MSR_TSC, "msr", "tsc"))
		return -ENOENT;
	plan->source = &msr_source;
	plan->clocks = BOTH_CLOCKS | ITEM(MSR_TSC);
	plan->with_kernel = true;
	error = event_set_add(&events, &plan->counters, plan->clocks, ALL_PMUS, 0) ?: event_set_begin(&events);
	if (!error) {
		plan->ref_hz = tsc_time_hz(TRIAL_NS);
		error = event_set_end(&events, &gains);
	}
	event_set_close(&events);
	return error ?: met_reset(&gains) ? -ERANGE : 0;
}

static int count_tasks(void *job, struct refusal *refusal)
{
	struct plan *plan = job;
	int error = use_hardware(plan);

	/* The kernel denies an event before it looks for it, but no right brings a missing one. */
	if (error == -EACCES && !counters_exist(&plan->counters))
		error = -ENOENT;
	if (error && plan->rdpmc != RDPMC_ONLY) {
		int msr_error = use_msr(plan);

		if (!msr_error || error == -ENOENT)
			error = msr_error;
	}
	if (error == -ENOENT) {
		refuse(refusal, error, "perf shows no counter of cycles here; leave out --method for an estimate");
		refusal->no_counters = true;
		return -EOPNOTSUPP;
	}
	if (error == -ERANGE)
		return refuse(refusal, -ENODATA,
			      "APERF and MPERF stand still, or are being reset, and there is no other counter");
	return error ? refuse_perf(refusal, error, PARANOIA_KERNEL) : plan_check_target(plan, plan->clocks, refusal);
}

/*
 * The first page of any event has the factor with which the kernel turns ticks into time
 * (perf_event_open(2), "cap_user_time"). It is there only while the scheduler's clock is the
 * TSC and is stable. The kernel derives it from a whole number of kHz.
 */
int tsc_perf_hz(uint64_t *hz)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int fd = perf_open(&attr, 0, -1, -1);
	struct perf_event_mmap_page *page;
	uint32_t lock, mult, shift;

	if (fd < 0)
		return fd;
	page = perf_map(fd);
	close(fd);
	if (!page)
		return -ENOMEM;
	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		mult = page->cap_user_time ? page->time_mult : 0;
		shift = page->time_shift;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (__atomic_load_n(&page->lock, __ATOMIC_RELAXED) != lock);
	perf_unmap(page);
	if (!mult || shift > 32)
		return -EOPNOTSUPP;
	*hz = ((1000000ULL << shift) + mult / 2) / mult * 1000;
	return 0;
}

static int read_tsc_hz(void *job, struct refusal *refusal)
{
	int error = tsc_perf_hz(job);

	if (error == -EOPNOTSUPP)
		return refuse(refusal, error,
			      "perf has the rate only where the scheduler's clock is a stable TSC");
	if (error == -EACCES && perf_is_fatal())
		return refuse_perf(refusal, error, PARANOIA_USER);
	if (error == -EACCES)
		return refuse(refusal, error,
			      "perf is not allowed; it takes root, or kernel.perf_event_paranoid=2");
	return error ? refuse(refusal, error, "perf cannot be used: %s", strerror(-error)) : 0;
}

const struct backend perf_backend = {
	.caveat = "the kernel's counters, with no protection from resets",
	.start = {
		[JOB_COUNT_TASKS] = count_tasks,
		[JOB_WATCH_CPUS] = machine_start_perf,
		[JOB_TSC_HZ] = read_tsc_hz,
	},
};
