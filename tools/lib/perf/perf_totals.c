// SPDX-License-Identifier: MIT
/*
 * The kernel's msr PMU subtracts one reading from the next, so a reset makes its count fall or
 * leap. But a counter that is zeroed again and again may stand higher at this read than at the
 * last, and then only seems slow. Three more rules cover that: MPERF must not fall far short of the
 * time in which the kernel was not idle, APERF must not fall far short of the clock before and
 * after, and after a reset the counters must run on for a while.
 */
#include <string.h>
#include <sys/param.h>

#include "msr_reset.h"
#include "perf_totals.h"
#include "system/scan.h"

#define MS 1e6

/* An SMI or a hypervisor can come between the reads of two counters. */
#define READ_GAP_NS	(1 * MS)

/* /proc/stat rounds each of idle, iowait and steal down to 10 ms. */
#define IDLE_ERROR_NS	(30 * MS)
/* Repeated resets take half of the counts or more; halts and a slewed clock take under a tenth. */
#define LEAST_SHARE	0.8
/* A CPU that hardly runs can still change its clock often, and halts for 10 us each time. */
#define HALTED_SHARE	0.005
#define COMPARED_NS	(200 * MS)

/* Under an eighth of the reference clock is below a processor's ordinary clocks. */
#define CRAWL_RATIO	0.125
/* Less running time than this says too little of the mean clock. */
#define JUDGED_NS	(10 * MS)

/* A counter that has run for this long cannot be zeroed without a shortfall that shows. */
#define PROVEN_NS	(50 * MS)
/* A CPU that hardly runs would take minutes for that. */
#define CALM_NS		(10000 * MS)

static double running_ns(const struct perf_sample *from, const struct perf_sample *to,
			 const struct cpuclk_machine *machine)
{
	return (double)(int64_t)(to->mperf - from->mperf) * NS_PER_S / machine->mperf_hz;
}

/* The most that can lie between the two. */
static double elapsed_ns(const struct perf_sample *from, const struct perf_sample *to)
{
	return to->raw_after_ns - from->raw_before_ns;
}

/* The least that the kernel can have been busy between the two, but for its rounding. */
static double kernel_busy_ns(const struct perf_sample *from, const struct perf_sample *to)
{
	if (!from->idle_read_ns || !to->idle_read_ns)
		return 0;
	return (double)(int64_t)(to->idle_read_ns - from->time_ns) -
	       (int64_t)(to->idle_ns - from->idle_ns);
}

/* As across a suspend. The kernel's clock can differ by its error and by its resolution. */
static bool tsc_has_jumped(const struct perf_sample *from, const struct perf_sample *to,
			   const struct cpuclk_machine *machine)
{
	double ns = (double)(int64_t)(to->tsc - from->tsc) * NS_PER_S / machine->tsc_hz;
	double least_ns = to->raw_before_ns - from->raw_after_ns;

	return ns <= 0 || (machine->tsc_stable && (ns < least_ns * 0.998 - 4 * MS ||
						    ns > elapsed_ns(from, to) * 1.002 + 4 * MS));
}

static bool fell_or_leapt(const struct perf_sample *from, const struct perf_sample *to,
			  const struct cpuclk_machine *machine)
{
	double mperf_ns = running_ns(from, to, machine);
	double aperf_ns = (double)(int64_t)(to->aperf - from->aperf) * NS_PER_S / machine->mperf_hz;

	return msr_fell_or_leapt(aperf_ns, mperf_ns, elapsed_ns(from, to) * 1.002 + READ_GAP_NS,
				 READ_GAP_NS);
}

static bool falls_short(const struct perf_sample *from, const struct perf_sample *to,
			const struct cpuclk_machine *machine)
{
	return running_ns(from, to, machine) <
	       (kernel_busy_ns(from, to) - IDLE_ERROR_NS) * LEAST_SHARE -
	       elapsed_ns(from, to) * HALTED_SHARE;
}

/* The clock of the last good interval over the reference clock, or 0. */
static double usual_ratio(const struct perf_totals *totals, const struct cpuclk_machine *machine)
{
	return totals->cpu.freq_khz * 1000.0 / machine->mperf_hz;
}

static double mean_ratio(const struct perf_sample *from, const struct perf_sample *to)
{
	return (double)(int64_t)(to->aperf - from->aperf) / (int64_t)(to->mperf - from->mperf);
}

static bool seems_to_crawl(const struct perf_totals *totals, const struct perf_sample *sample,
			   const struct cpuclk_machine *machine)
{
	return running_ns(&totals->last, sample, machine) >= JUDGED_NS &&
	       mean_ratio(&totals->last, sample) < MAX(usual_ratio(totals, machine) / 2, CRAWL_RATIO);
}

bool perf_totals_want_spot_ratio(const struct perf_totals *totals, const struct perf_sample *sample,
				 const struct cpuclk_machine *machine)
{
	return totals->has_last && (totals->suspect || seems_to_crawl(totals, sample, machine));
}

/* A clock that has really fallen is still slow at the end of the interval. */
static bool aperf_falls_short(const struct perf_totals *totals, const struct perf_sample *sample,
			      const struct cpuclk_machine *machine)
{
	return seems_to_crawl(totals, sample, machine) &&
	       mean_ratio(&totals->last, sample) < sample->spot_ratio / 2;
}

/* A counter that is still being zeroed cannot have gained much since the last known reset. */
static bool resets_are_over(const struct perf_totals *totals, const struct perf_sample *sample,
			    const struct cpuclk_machine *machine)
{
	const struct perf_sample *reset = &totals->last_reset, *last = &totals->last;
	double ran_ns = running_ns(last, sample, machine);
	double usual_hz = (MAX(usual_ratio(totals, machine), sample->spot_ratio) ?: 1) *
			  machine->mperf_hz;
	bool never_halted = sample->mperf - last->mperf >= (sample->tsc - last->tsc) * 0.99 *
			    machine->mperf_hz / machine->tsc_hz;

	if (elapsed_ns(reset, last) > CALM_NS)
		return true;
	return (never_halted || running_ns(reset, sample, machine) >= PROVEN_NS) &&
	       sample->aperf - reset->aperf >= ran_ns / NS_PER_S * usual_hz * LEAST_SHARE;
}

/* As in the module, under 1 ms of running time is carried into the next interval. */
static void add_gains(struct perf_totals *totals, const struct perf_sample *sample,
		      const struct cpuclk_machine *machine)
{
	struct cpuclk_cpu *cpu = &totals->cpu;

	cpu->aperf += sample->aperf - totals->last.aperf;
	cpu->mperf += sample->mperf - totals->last.mperf;
	cpu->tsc += sample->tsc - totals->last.tsc;
	if (cpu->mperf - totals->clock_mperf < machine->mperf_hz / 1000)
		return;
	cpu->freq_khz = (double)(cpu->aperf - totals->clock_aperf) /
			(cpu->mperf - totals->clock_mperf) * machine->mperf_hz / 1000 + 0.5;
	totals->clock_aperf = cpu->aperf;
	totals->clock_mperf = cpu->mperf;
}

/* Returns the flags for the time since the last sample. */
static unsigned int judge(struct perf_totals *totals, const struct perf_sample *sample,
			  const struct cpuclk_machine *machine)
{
	const struct perf_sample *last = &totals->last;

	if (!totals->has_last || tsc_has_jumped(last, sample, machine)) {
		totals->last_reset = *sample;
		return CPUCLK_CPU_GAP;
	}
	if (fell_or_leapt(last, sample, machine) || falls_short(last, sample, machine) ||
	    falls_short(&totals->compared_from, sample, machine) ||
	    aperf_falls_short(totals, sample, machine)) {
		totals->cpu.resets++;
		totals->suspect = true;
		totals->last_reset = *sample;
	} else if (totals->suspect) {
		totals->suspect = !resets_are_over(totals, sample, machine);
	}
	return totals->suspect ? CPUCLK_CPU_GAP | CPUCLK_CPU_RESET : 0;
}

void perf_totals_update(struct perf_totals *totals, const struct perf_sample *sample,
			const struct cpuclk_machine *machine)
{
	const struct perf_sample *last = &totals->last;
	unsigned int flags = judge(totals, sample, machine);
	bool running;

	if (flags) {
		running = !totals->has_last || kernel_busy_ns(last, sample) > IDLE_ERROR_NS / 3;
	} else {
		add_gains(totals, sample, machine);
		running = running_ns(last, sample, machine) * 1000 >= elapsed_ns(last, sample);
	}
	if (totals->last_reset.time_ns == sample->time_ns ||
	    kernel_busy_ns(&totals->compared_from, sample) > COMPARED_NS)
		totals->compared_from = *sample;
	totals->has_last = true;
	totals->last = *sample;
	totals->cpu.flags = CPUCLK_CPU_COUNTED | flags;
	totals->cpu.time_ns = sample->time_ns;
	strncpy(totals->cpu.state, running ? "running" : "idle", sizeof(totals->cpu.state));
}
