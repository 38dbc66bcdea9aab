// SPDX-License-Identifier: GPL-2.0-only
/*
 * A user of release 0.2.0. It is compiled against that release's header, which lies beside it,
 * and asks the shared library for that release's versions of the functions.
 */
#include <stdio.h>

#include "cpuclk.h"

__asm__(".irp name, bench, events, machine_close, machine_open, machine_read, method_name, open_events, tsc_hz\n"
	".symver cpuclk_\\name, cpuclk_\\name@CPUCLK_2\n"
	".endr");

/* 400 instructions, with those of the loop or the call. */
static void work(void *argument __attribute__((unused)))
{
	__asm__ __volatile__(".fill 397, 1, 0x90");
}

/* Prints shell assignments. Each structure has a word after it, which must stay as it is. */
int main(void)
{
	struct {
		struct cpuclk_result region;
		char first[8];
		struct cpuclk_bench_result bench;
		char second[8];
		struct cpuclk_cpu cpu;
		char third[8];
	} frame = { .first = "a", .second = "b", .third = "c" };
	const struct cpuclk_bench_options options = { .time_ns = 5000000, .events = "branches" };
	struct cpuclk_machine *machine;
	uint64_t branches, tsc_hz;
	struct cpuclk *clk;
	int cpus, error = cpuclk_open_events(&clk, CPUCLK_ANY | CPUCLK_DETAILS, "branches");

	error = error ?: cpuclk_begin(clk);
	for (int round = 0; round < 250000; round++)
		work(NULL);
	error = error ?: cpuclk_end(clk, &frame.region) ?: cpuclk_events(clk, &branches, 1) - 1;
	cpuclk_close(clk);
	error = error ?: cpuclk_bench(work, NULL, &options, &frame.bench) ?: cpuclk_tsc_hz(&tsc_hz);
	error = error ?: cpuclk_machine_open(&machine, CPUCLK_MACHINE_PERF);
	if (error)
		return !!printf("error %d: %s\n", error, cpuclk_strerror(error));
	cpus = cpuclk_machine_read(machine, &frame.cpu, 1);
	cpuclk_machine_close(machine);
	printf("method=%s cycles=%lu branches=%lu bench=%.0f tsc_hz=%lu cpus=%d mperf_hz=%lu after=%s%s%s\n",
	       cpuclk_method_name(frame.region.method), frame.region.cycles, branches, frame.bench.cycles, tsc_hz,
	       cpus, frame.cpu.mperf_hz, frame.first, frame.second, frame.third);
	return 0;
}
