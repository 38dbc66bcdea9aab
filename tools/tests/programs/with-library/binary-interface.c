// SPDX-License-Identifier: GPL-2.0-only
/* Prints what a compiled program has taken from the headers, for released/surface.sh. */
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "uapi/cpuclk.h"
#include "cpuclk.h"
#include "module/task_file.h"

#define NUMBER(name) printf("number " #name " %lu\n", (unsigned long)(name))
#define SIZE(type) printf("size " #type " %zu\n", sizeof(struct type))
#define MEMBER(type, name) (((struct type){}).name)
#define IS_DOUBLE(value) __builtin_types_compatible_p(typeof(value), double)
#define FIELD(type, name) printf("field " #type "." #name " at %zu, %zu bytes%s\n",	\
				 offsetof(struct type, name), sizeof(MEMBER(type, name)),	\
				 IS_DOUBLE(MEMBER(type, name)) ? ", double" : "")

static void regions(void)
{
	NUMBER(CPUCLK_RDPMC);
	NUMBER(CPUCLK_ANY);
	NUMBER(CPUCLK_DETAILS);
	NUMBER(CPUCLK_ESTIMATED);
	NUMBER(CPUCLK_REF_UNKNOWN);
	NUMBER(CPUCLK_USER_ONLY);
	NUMBER(CPUCLK_MIGRATED);
	NUMBER(CPUCLK_PREEMPTED);
	NUMBER(CPUCLK_EVENTS_USER_ONLY);
	NUMBER(CPUCLK_INCOMPLETE);
	NUMBER(CPUCLK_STILL_RUNNING);
	NUMBER(CPUCLK_PRIVILEGED);
	NUMBER(CPUCLK_OTHER_THREADS);
	NUMBER(CPUCLK_BELOW_FLOOR);
	NUMBER(CPUCLK_UNEVEN);
	NUMBER(CPUCLK_METHOD_MODULE);
	NUMBER(CPUCLK_METHOD_PERF);
	NUMBER(CPUCLK_METHOD_TIMED);
	printf("number TASK_FILE_READ %lu\n", CPUCLK_IOC_READ);	/* by its name in 0.2.0 */
	SIZE(cpuclk_result);
	FIELD(cpuclk_result, cycles);
	FIELD(cpuclk_result, ref_cycles);
	FIELD(cpuclk_result, elapsed_ns);
	FIELD(cpuclk_result, estimated_cycles);
	FIELD(cpuclk_result, estimated_ref_cycles);
	FIELD(cpuclk_result, overhead_cycles);
	FIELD(cpuclk_result, overhead_ref_cycles);
	FIELD(cpuclk_result, overhead_ns);
	FIELD(cpuclk_result, flags);
	FIELD(cpuclk_result, method);
	FIELD(cpuclk_result, ref_step);
	FIELD(cpuclk_result, resolution_cycles);
	FIELD(cpuclk_result, cpu_ns);
	FIELD(cpuclk_result, freq_khz);
	SIZE(cpuclk_clock);
	FIELD(cpuclk_clock, hz);
	FIELD(cpuclk_clock, spread);
	FIELD(cpuclk_clock, counted_hz);
	FIELD(cpuclk_clock, timed_hz);
	FIELD(cpuclk_clock, method);
	FIELD(cpuclk_clock, note);
}

static void benchmarks(void)
{
	SIZE(cpuclk_bench_options);
	FIELD(cpuclk_bench_options, time_ns);
	FIELD(cpuclk_bench_options, warmup_ns);
	FIELD(cpuclk_bench_options, method);
	FIELD(cpuclk_bench_options, events);
	SIZE(cpuclk_bench_result);
	FIELD(cpuclk_bench_result, cycles);
	FIELD(cpuclk_bench_result, cycles_low);
	FIELD(cpuclk_bench_result, cycles_high);
	FIELD(cpuclk_bench_result, ns);
	FIELD(cpuclk_bench_result, instructions_per_cycle);
	FIELD(cpuclk_bench_result, method);
	FIELD(cpuclk_bench_result, flags);
	FIELD(cpuclk_bench_result, batches);
	FIELD(cpuclk_bench_result, calls);
	FIELD(cpuclk_bench_result, passes);
	FIELD(cpuclk_bench_result, cycles_mean);
	FIELD(cpuclk_bench_result, cycles_mean_low);
	FIELD(cpuclk_bench_result, cycles_mean_high);
	FIELD(cpuclk_bench_result, events);
	SIZE(cpuclk_ratio);
	FIELD(cpuclk_ratio, ratio);
	FIELD(cpuclk_ratio, ratio_low);
	FIELD(cpuclk_ratio, ratio_high);
	FIELD(cpuclk_ratio, flags);
	FIELD(cpuclk_ratio, method);
	SIZE(cpuclk_function);
	NUMBER(CPUCLK_TABLE_TEXT);
	NUMBER(CPUCLK_TABLE_MARKDOWN);
	NUMBER(CPUCLK_TABLE_JSON);
}

static void machine(void)
{
	NUMBER(CPUCLK_MACHINE_NOW);
	NUMBER(CPUCLK_MACHINE_PERF);
	NUMBER(CPUCLK_CPU_COUNTED);
	NUMBER(CPUCLK_CPU_GAP);
	NUMBER(CPUCLK_CPU_RESET);
	SIZE(cpuclk_cpu);
	FIELD(cpuclk_cpu, cpu);
	FIELD(cpuclk_cpu, flags);
	FIELD(cpuclk_cpu, state);
	FIELD(cpuclk_cpu, time_ns);
	FIELD(cpuclk_cpu, tsc);
	FIELD(cpuclk_cpu, aperf);
	FIELD(cpuclk_cpu, mperf);
	FIELD(cpuclk_cpu, freq_khz);
	FIELD(cpuclk_cpu, resets);
	FIELD(cpuclk_cpu, aperf_estimated);
	FIELD(cpuclk_cpu, mperf_estimated);
	FIELD(cpuclk_cpu, mperf_hz);
}

/* These structures may grow, since the header gives their sizes. */
static void map(void)
{
	NUMBER(CPUCLK_MAP_VERSION);
	NUMBER(CPUCLK_OFFLINE);
	NUMBER(CPUCLK_RUNNING);
	NUMBER(CPUCLK_IDLE);
	NUMBER(CPUCLK_STALE);
	NUMBER(CPUCLK_UNSUPPORTED);
	FIELD(cpuclk_map_header, version);
	FIELD(cpuclk_map_header, header_size);
	FIELD(cpuclk_map_header, slot_size);
	FIELD(cpuclk_map_header, sample_size);
	FIELD(cpuclk_map_header, slots);
	FIELD(cpuclk_map_header, loaded);
	FIELD(cpuclk_map_header, mperf_hz);
	FIELD(cpuclk_map_header, tsc_hz);
	FIELD(cpuclk_map_header, interval_ns);
	FIELD(cpuclk_map_header, overdue_ns);
	FIELD(cpuclk_map_header, state_names);
	FIELD(cpuclk_map_slot, seq);
	FIELD(cpuclk_map_slot, present);
	FIELD(cpuclk_map_slot, left_alone);
	FIELD(cpuclk_map_slot, isolated_since);
	FIELD(cpuclk_map_slot, resets);
	FIELD(cpuclk_map_slot, samples[0].time_ns);
	FIELD(cpuclk_map_sample, tsc);
	FIELD(cpuclk_map_sample, aperf);
	FIELD(cpuclk_map_sample, mperf);
	FIELD(cpuclk_map_sample, aperf_estimated);
	FIELD(cpuclk_map_sample, mperf_estimated);
	FIELD(cpuclk_map_sample, freq_khz);
	FIELD(cpuclk_map_sample, state);
}

int main(void)
{
	regions();
	benchmarks();
	machine();
	map();
	return 0;
}
