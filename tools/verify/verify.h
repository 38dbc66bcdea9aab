/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * cpuclk-verify holds the module against witnesses that owe it nothing. It therefore shares
 * no code with the module or the command.
 */
#ifndef VERIFY_H
#define VERIFY_H

#include <err.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SYS "/sys/kernel/cpuclk/"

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
	uint64_t time_ns, resets;
};

/* One CPU under load. */
struct trial {
	int cpu;
	struct reading first, last;
	bool raw_fell;			/* something reset the raw counters meanwhile */
	double mperf_hz, tsc_hz;	/* medians, against CLOCK_MONOTONIC_RAW */
	double low_khz, high_khz;	/* the range of the clock, by the raw counters */
	double freq_khz;		/* the module's; NAN where it has none */
	double cycles, event_aperf;	/* by perf; NAN where the event did not count */
	double turbostat_mhz;		/* NAN where turbostat gave no row */
};

struct trials {
	struct trial *each;
	int count;
	const char *no_turbostat;	/* why it gave no rows */
};

extern atomic_int interrupted;

/* machine.c. Text is a file's first line, valid until the thread's next call; "" where none. */
struct processor identify(void);
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool write_text(const char *path, const char *text);
double number_of(const char *path);
uint64_t now_ns(void);
void spin_until(uint64_t ns);
bool move_to(int cpu);
int open_msr(int cpu, int flags);
bool read_pair(int msr, uint32_t pair, uint64_t value[COUNTERS]);
void need_pair(int msr, uint32_t pair, uint64_t value[COUNTERS]);
struct reading take_reading(int cpu, int msr);

/* load.c */
struct trials choose_cpus(void);
void run_load(struct trials *trials, double seconds);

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

/* suspend.c and write.c. The first returns whether the machine slept. */
bool check_suspend(int cpu);
bool locked_down(void);
void check_write(int cpu);

#endif
