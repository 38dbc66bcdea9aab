/* SPDX-License-Identifier: MIT */
/* libcpuclk: the cycles that a region of the calling thread really takes. See libcpuclk(3). */
#ifndef CPUCLK_H
#define CPUCLK_H

#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For cpuclk_open(). With neither of the first two, the module counts. */
#define CPUCLK_RDPMC		0x1u	/* the hardware's counters, read with no system call */
#define CPUCLK_ANY		0x2u	/* the best method that works here; the result says which */
#define CPUCLK_DETAILS		0x8u	/* also tell of migration and preemption, and ref_step */

/* In the flags of a result. Later releases may set more. */
#define CPUCLK_ESTIMATED	0x1u	/* a part of the counts, or all, is an estimate */
#define CPUCLK_REF_UNKNOWN	0x2u	/* no reference cycles were counted: ignore those fields */
#define CPUCLK_USER_ONLY	0x4u	/* cycles in the kernel are left out */
#define CPUCLK_MIGRATED		0x8u	/* the thread ended on another CPU than it began on */
#define CPUCLK_PREEMPTED	0x10u	/* another task took its CPU for a while */
#define CPUCLK_EVENTS_USER_ONLY	0x20u	/* the named events in the kernel are left out */
#define CPUCLK_INCOMPLETE	0x40u	/* work may be missing from the counts; these three say why: */
#define CPUCLK_STILL_RUNNING	0x80u	/* a process that the command started has outlived it */
#define CPUCLK_PRIVILEGED	0x100u	/* a program gained privileges, and was counted no further */
#define CPUCLK_OTHER_THREADS	0x200u	/* other threads of the process worked during a benchmark */
#define CPUCLK_BELOW_FLOOR	0x400u	/* too short to tell from an empty call: the figure is a bound */
#define CPUCLK_UNEVEN		0x800u	/* rare calls carry much of the cost */

/* The method of a result. cpuclk_method_name() gives "module", "perf" or "timed". */
#define CPUCLK_METHOD_MODULE	1
#define CPUCLK_METHOD_PERF	2
#define CPUCLK_METHOD_TIMED	3

#define CPUCLK_MAX_EVENTS	32

/* The size is fixed. Later releases take new fields from "reserved", which is 0 until then. */
struct cpuclk_result {
	uint64_t cycles;		/* core clocks while this thread ran */
	uint64_t ref_cycles;		/* clocks at a fixed rate while this thread ran */
	uint64_t elapsed_ns;		/* wall time, whether it ran or not */
	uint64_t estimated_cycles;	/* the parts of the counts that were not read */
	uint64_t estimated_ref_cycles;
	uint64_t overhead_cycles;	/* what an empty region gives; not subtracted */
	uint64_t overhead_ref_cycles;
	uint64_t overhead_ns;
	uint64_t flags;
	uint64_t method;		/* with CPUCLK_ANY or CPUCLK_DETAILS; else 0 */
	uint64_t ref_step;		/* with CPUCLK_DETAILS: ref_cycles is a multiple of this */
	uint64_t resolution_cycles;	/* where CPU time is coarse, an estimate's step; else 0 */
	uint64_t cpu_ns;		/* of a command or process: its CPU time */
	uint64_t freq_khz;		/* and its average clock while it ran, or 0 */
	uint64_t reserved[2];
};

/* A field that is 0 takes its default. Leave "reserved" 0. */
struct cpuclk_bench_options {
	uint64_t time_ns;		/* how long to measure, in each pass: 0.1 s or more */
	uint64_t warmup_ns;		/* how long to call the function before that: 5 ms */
	uint64_t method;		/* a CPUCLK_METHOD_: the best that works */
	const char *events;		/* as for cpuclk_open_events(): none */
	uint64_t reserved[4];
};

/* For one call, without the cost of calling. Look at cycles_mean first; the other figures are medians. */
struct cpuclk_bench_result {
	double cycles;
	double cycles_low, cycles_high;	/* its 95% interval, which allows for drift */
	double ns;
	double instructions_per_cycle;	/* 0 where instructions cannot be counted */
	uint64_t method, flags;		/* the flags of all the batches together */
	uint64_t batches;		/* how many the cycles are the median of */
	uint64_t calls;			/* in one batch */
	uint64_t passes;		/* that the events needed */
	double cycles_mean;		/* what a caller pays: with rare expensive calls, without interruptions */
	double cycles_mean_low, cycles_mean_high;
	uint64_t reserved[3];
	double events[CPUCLK_MAX_EVENTS];	/* in the order of their names */
};

/* Of two functions' cycles_mean, with its 95% interval. The size is fixed. */
struct cpuclk_ratio {
	double ratio, ratio_low, ratio_high;
	uint64_t flags, method;
	uint64_t reserved[7];
};

/* For cpuclk_bench_table(). Where @argument is NULL, the function gets @size random bytes and a NUL. */
struct cpuclk_function {
	const char *name;
	void (*function)(void *argument, size_t size);
	void *argument;
};

#define CPUCLK_FUNCTION(function) { #function, function, NULL }

#define CPUCLK_TABLE_TEXT	0
#define CPUCLK_TABLE_MARKDOWN	1
#define CPUCLK_TABLE_JSON	2

/* Belongs to the thread that opened it. */
struct cpuclk;

#ifdef __has_attribute
#if __has_attribute(__noplt__)
#define CPUCLK_BIND_NOW __attribute__((__noplt__))
#endif
#endif
#ifndef CPUCLK_BIND_NOW
#define CPUCLK_BIND_NOW
#endif

/* These return 0, or a negative errno value for cpuclk_strerror(). */
int cpuclk_open(struct cpuclk **clk, unsigned int flags);
/* Also counts hardware events, such as "instructions,cache-misses,branch-misses". */
int cpuclk_open_events(struct cpuclk **clk, unsigned int flags, const char *events);
CPUCLK_BIND_NOW int cpuclk_begin(struct cpuclk *clk);
CPUCLK_BIND_NOW int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result);
#undef CPUCLK_BIND_NOW

/*
 * The first call of cpuclk_end() would have the dynamic linker look it up, inside the region.
 * A call through the global offset table is bound when the program is loaded. GCC has an
 * attribute for that, and clang has none.
 */
#if defined(__clang__) && (defined(__cplusplus) || defined(__STDC_VERSION__))
#define CPUCLK_GOT_ENTRY "cpuclk_end@GOTPCREL"
extern inline __attribute__((__gnu_inline__, __always_inline__))
int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	int (*end)(struct cpuclk *clk, struct cpuclk_result *result);

	__asm__("{movq " CPUCLK_GOT_ENTRY "(%%rip), %0|mov %0, [rip + " CPUCLK_GOT_ENTRY "]}" : "=r"(end));
	return end(clk, result);
}
#undef CPUCLK_GOT_ENTRY
#endif

/* Gives at most @room counts of the region that ended last, and returns how many events there are. */
int cpuclk_events(const struct cpuclk *clk, uint64_t *counts, unsigned int room);

void cpuclk_close(struct cpuclk *clk);

/* A handle for a running process, with its threads and the children that it starts from now on. */
int cpuclk_open_process(struct cpuclk **clk, unsigned int flags, const char *events, int pid);
/* A handle for one command with all its descendants. Open it before the fork. */
int cpuclk_open_command(struct cpuclk **clk, unsigned int flags, const char *events);
/* In place of cpuclk_begin(), while @child waits to exec. Reap it before cpuclk_end(). */
int cpuclk_begin_command(struct cpuclk *clk, int child);
/* Between the two: reaps a command's orphans, or notes a process's CPU time before it goes. */
int cpuclk_poll(struct cpuclk *clk);

/* The size is fixed. A clock is 0 where it has no figure that can be trusted. */
struct cpuclk_clock {
	double hz;			/* the counted clock, or else the timed one */
	double spread;			/* from its 10th to its 90th percentile, as a share of hz */
	double counted_hz, timed_hz;
	uint64_t method;
	const char *note;		/* why a figure is missing, or that the two differ; or NULL */
	uint64_t reserved[6];
};

/* Keeps the calling CPU busy, and gives the clock that it reaches. 0 takes a default. */
int cpuclk_measure(uint64_t method, uint64_t time_ns, struct cpuclk_clock *clock);

/* The cycles of one call of function(argument), on any machine. @options may be NULL. */
int cpuclk_bench(void (*function)(void *), void *argument, const struct cpuclk_bench_options *options,
		 struct cpuclk_bench_result *result);
/* The cycles of b over those of a, from calls that take turns. */
int cpuclk_bench_pair(void (*a)(void *), void *a_argument, void (*b)(void *), void *b_argument,
		      const struct cpuclk_bench_options *options, struct cpuclk_ratio *ratio);
/* Measures each function at each size, and prints a row for that. @format is a CPUCLK_TABLE_. */
int cpuclk_bench_table(const struct cpuclk_function *functions, size_t function_count, const size_t *sizes, size_t size_count,
		       const struct cpuclk_bench_options *options, int format, FILE *out);

const char *cpuclk_method_name(uint64_t method);

/* The rate of the time stamp counter, with or without the module. It can take 5 ms. */
int cpuclk_tsc_hz(uint64_t *hz);

/* For cpuclk_machine_open(). */
#define CPUCLK_MACHINE_NOW	0x1u	/* have every CPU sampled at each read */
#define CPUCLK_MACHINE_PERF	0x2u	/* where the module cannot serve, use perf */

/* In cpuclk_cpu.flags. Later releases may set more. */
#define CPUCLK_CPU_COUNTED	0x1u	/* the totals are known */
#define CPUCLK_CPU_GAP		0x2u	/* do not compare them with those of the last read */
#define CPUCLK_CPU_RESET	0x4u	/* by perf: the gap is from a reset, or may be */

/* A row of /proc/cpuclk/stat. The size is fixed; later fields come out of "reserved". */
struct cpuclk_cpu {
	uint32_t cpu;
	uint32_t flags;
	char state[16];			/* "running", "idle", "stale", "offline", "unsupported"... */
	uint64_t time_ns;		/* of the sample, by CLOCK_MONOTONIC */
	uint64_t tsc;
	uint64_t aperf;			/* core clocks while the CPU ran */
	uint64_t mperf;			/* clocks at the rate mperf_hz while it ran */
	uint64_t freq_khz;		/* the clock at which it last ran, or 0 */
	uint64_t resets;
	uint64_t aperf_estimated;	/* the parts of the totals that were not read */
	uint64_t mperf_estimated;
	uint64_t mperf_hz;
	uint64_t reserved[4];
};

/* Every CPU's totals. One thread at a time may use it. */
struct cpuclk_machine;

int cpuclk_machine_open(struct cpuclk_machine **machine, unsigned int flags);
/* Fills at most @room, and returns how many CPUs there are, or a negative errno value. */
int cpuclk_machine_read(struct cpuclk_machine *machine, struct cpuclk_cpu *cpus, unsigned int room);
void cpuclk_machine_close(struct cpuclk_machine *machine);

/* The cause of an error and its fix, as one line. Do not free it. */
const char *cpuclk_strerror(int error);

/* The compiler must work out @value, and finish all stores, before this point. */
#define CPUCLK_KEEP(value) __extension__({ __asm__ __volatile__("" : : "g"(value) : "memory"); })

/*
 * No one constraint of an asm suits every type, so these choose one: a general register for an
 * integer or a pointer, a vector register for what lives in one, and else memory.
 * cpuclk_if_() is the operand where the condition holds; in the dead branches it is a stand-in that
 * any asm takes. g++ lacks the builtin for that, but only needs a bit-field to be disguised.
 */
#if defined(__cplusplus) && !defined(__clang__)
#define cpuclk_if_(condition, x) ((void)(condition), (__typeof__(x)&)(const __typeof__(x)&)(x))
#else
#define cpuclk_if_(condition, x) __builtin_choose_expr(condition, x, *(float *)sizeof(float))
#endif
#define cpuclk_class_(x) __builtin_classify_type(x)
#define cpuclk_integer_(x) (cpuclk_class_(x) >= 1 && cpuclk_class_(x) <= 4)
#define cpuclk_size_(x) sizeof(__typeof__(cpuclk_if_(!cpuclk_integer_(x), x)))
#define cpuclk_general_(x) (cpuclk_integer_(x) || (cpuclk_class_(x) == 5 && cpuclk_size_(x) == 8))
/* The class 8 is floating point. A vector has none, or 19 from GCC 14 and clang 18. */
#define cpuclk_vector_(x) (cpuclk_class_(x) == 8 ? cpuclk_size_(x) <= 8 : \
	(cpuclk_class_(x) < 0 || cpuclk_class_(x) == 19) && cpuclk_size_(x) >= 16 && cpuclk_size_(x) <= cpuclk_widest_)
#if defined(__AVX512F__)
#define cpuclk_widest_ 64
#elif defined(__AVX__)
#define cpuclk_widest_ 32
#else
#define cpuclk_widest_ 16
#endif

/* Given the choice, clang takes memory. GCC demands that choice for a class, even in dead code. */
#ifdef __clang__
#define cpuclk_register_ "+r"
#define cpuclk_vector_register_ "+x"
#else
#define cpuclk_register_ "+g"
#define cpuclk_vector_register_ "+x,m"
#endif

/* The compiler must forget what it knows of @variable, so that it cannot work ahead with it. */
#define CPUCLK_HIDE(variable) __extension__({ \
	if (cpuclk_vector_(variable)) \
		__asm__ __volatile__("" : cpuclk_vector_register_(cpuclk_if_(cpuclk_vector_(variable), variable)) : : "memory"); \
	else if (cpuclk_general_(variable)) \
		__asm__ __volatile__("" : cpuclk_register_(variable) : : "memory"); \
	else \
		__asm__ __volatile__("" : "+m"(cpuclk_if_(!cpuclk_general_(variable), variable)) : : "memory"); \
})

#if defined(__GNUC__) && (defined(__cplusplus) || __STDC_VERSION__ + 0 >= 199901L)
/* The time stamp counter, after all earlier instructions and before any later one. */
static inline uint64_t cpuclk_tsc(void)
{
	uint32_t low, high;

	__asm__ __volatile__("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
	return low + UINT64_C(0x100000000) * high;
}

/* Rounds down. @hz is from cpuclk_tsc_hz(); this is exact for any count, and up to 18 GHz. */
static inline uint64_t cpuclk_tsc_to_ns(uint64_t ticks, uint64_t hz)
{
	return ticks / hz * 1000000000 + ticks % hz * 1000000000 / hz;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
