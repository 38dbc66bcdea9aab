/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * "cpuclk verify" holds the module against witnesses that owe it nothing. It therefore reads the
 * module's plain files, and shares none of the module's rules.
 */
#ifndef CPUCLK_VERIFY_H
#define CPUCLK_VERIFY_H

#include <err.h>

#include "common/cli.h"
#include "common/processor.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"

#define SYS		"/sys/kernel/cpuclk/"
#define PARAMS		"/sys/module/cpuclk/parameters/"
#define MSR_DRIVER	"/sys/class/msr"

/* The module may be gone again by the time that anyone reads these. */
#define SEE_PROBE	"load it and see /proc/cpuclk/probe"
#define KEEPS_RESETTING	"something resets the raw counters; load the module and see \"cpuclk resets\""

enum { MPERF, APERF, COUNTERS };

/* Each pair is MPERF, then APERF. */
#define MSR_PAIR	0xe7
#define MSR_AMD_RO_PAIR	0xc00000e7

extern struct processor processor;

/* The perf events that count beside the module. */
enum { HARDWARE_CYCLES, OWN_APERF, KERNEL_MPERF, KERNEL_APERF, EVENTS };

/* The module's totals for one CPU, and that CPU's raw counters just before and after them. */
struct reading {
	uint64_t before[COUNTERS], total[COUNTERS], after[COUNTERS];
	uint64_t time_ns, resets, aperf_estimated;
};

/* What a witness allows; NAN where it did not count. */
struct range {
	double low, high;
};

/* One CPU under load. */
struct trial {
	int cpu;
	struct reading first, last;
	bool raw_fell;			/* something reset the raw counters meanwhile */
	bool raw_fell_nearby;		/* or in the sleeps around the load, which turbostat measures too */
	double mperf_hz, tsc_hz;	/* medians, against CLOCK_MONOTONIC_RAW */
	double halted;			/* the share of the load in which MPERF stood still */
	struct range raw_khz;		/* the clock towards the end, by the raw counters */
	double freq_khz;		/* the module's; NAN where it has none */
	struct range events[EVENTS];	/* what each gained from first to last */
	double turbostat_mhz;		/* NAN where turbostat gave no row */
	struct range timed_hz;		/* by timing instructions, as cpuclk measure does */
	double loop_hz;			/* the module's cycles in that same loop, over its running time */
	double awake;			/* the least share of a sleep in which MPERF ran; NAN if the CPU had work */
	bool fell_asleep;		/* the raw counters restarted in every sleep */
};

struct trials {
	struct trial *each;
	int count;
	bool has_turbostat;
	const char *not_timed;		/* why timing gave no figure */
};

/* modules.c. Loads cpuclk unless it is there: from @path, or else by modprobe. Returns the status to exit with. */
int run_with_modules(const char *path, int (*checks)(void));

/* machine.c. Text is a file's first line, valid until the thread's next call; "" where none. */
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool write_text(const char *path, const char *text);
double clocks_per_count(void);
bool has_read_only_pair(void);
void spin_until(uint64_t ns);
void move_to(int cpu);
int open_msr(int cpu, int flags);
bool read_pair(int msr, uint32_t pair, uint64_t value[COUNTERS]);
void need_pair(int msr, uint32_t pair, uint64_t value[COUNTERS]);
struct reading take_reading(int cpu, int msr);

static inline uint64_t raw_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC_RAW);
}

/* load.c. freq_khz is held against the last @recent_seconds of the load. */
struct trials choose_cpus(void);
void run_load(struct trials *trials, double seconds, double recent_seconds);

/* timed.c */
void time_instructions(struct trials *trials);

/* turbostat.c. It measures from start to finish. */
void turbostat_start(void);
void turbostat_finish(struct trials *trials);

/* report.c */
enum outcome { PASS, FAIL, SKIP, FOUND };
void report_machine(void);
void report(enum outcome outcome, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
int report_result(bool compared);

/* judge.c. The second returns whether any CPU's totals could be compared. */
double totals_error(const struct reading *first, const struct reading *last, int counter);
bool judge_trials(const struct trials *trials);

/* limits.c and costs.c. They leave the caller on @cpu. */
void check_limits(int cpu);
void measure_costs(int cpu);

/* suspend.c and write.c. The first returns whether the machine slept. */
bool check_suspend(int cpu);
bool locked_down(void);
void check_write(int cpu);

#endif
