/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * cpuclk-verify holds the module against witnesses that owe it nothing. It therefore shares
 * no code with the module, and none that reads the module with the command.
 */
#ifndef VERIFY_H
#define VERIFY_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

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

struct processor {
	char vendor[13], brand[49];
	unsigned int family, model, stepping;
	unsigned int clocks_per_count;
	bool guest, ro_pair, rdpru;
};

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
	double mperf_hz, tsc_hz;	/* medians, against CLOCK_MONOTONIC_RAW */
	struct range raw_khz;		/* the clock towards the end, by the raw counters */
	double freq_khz;		/* the module's; NAN where it has none */
	struct range cycles, event;	/* by perf's cycles and cpuclk/aperf/, first to last */
	double turbostat_mhz;		/* NAN where turbostat gave no row */
	struct range timed_hz;		/* by timing instructions, as cpuclk measure does */
	double loop_hz;			/* the module's clock over that same loop */
};

struct trials {
	struct trial *each;
	int count;
	const char *no_turbostat;	/* why it gave no rows */
	const char *not_timed;		/* why timing gave no figure */
};

/* modules.c. Without @path, cpuclk is loaded already. Returns the status to exit with. */
int run_with_modules(const char *path, int (*checks)(void));

/* machine.c. Text is a file's first line, valid until the thread's next call; "" where none. */
struct processor identify(void);
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool write_text(const char *path, const char *text);
double number_of(const char *path);
uint64_t now_ns(void);
void spin_until(uint64_t ns);
bool is_isolated(int cpu);
bool move_to(int cpu);
int open_msr(int cpu, int flags);
bool read_pair(int msr, uint32_t pair, uint64_t value[COUNTERS]);
void need_pair(int msr, uint32_t pair, uint64_t value[COUNTERS]);
struct reading take_reading(int cpu, int msr);

/* load.c. freq_khz is held against the last @recent_seconds of the load. */
struct trials choose_cpus(void);
void run_load(struct trials *trials, double seconds, double recent_seconds);

/* timed.c */
void time_instructions(struct trials *trials);

/* turbostat.c. It measures from start to finish. */
void turbostat_start(void);
void turbostat_finish(struct trials *trials);

/* report.c */
enum verdict { PASS, FAIL, SKIP, FOUND };
void report_machine(void);
void report(enum verdict verdict, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
int report_result(bool compared);

/* compare.c. It returns whether any CPU's totals could be compared. */
double totals_error(const struct reading *first, const struct reading *last, int counter);
bool compare(const struct trials *trials);

/* limits.c. It leaves the caller on @cpu. */
void check_limits(int cpu);

/* suspend.c and write.c. The first returns whether the machine slept. */
bool check_suspend(int cpu);
bool locked_down(void);
void check_write(int cpu);

#endif
