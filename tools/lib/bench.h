/* SPDX-License-Identifier: MIT */
/* cpuclk_bench() for a function that takes a size. Not installed. */
#ifndef CPUCLK_BENCH_H
#define CPUCLK_BENCH_H

#include "cpuclk.h"

int bench_sized(void (*function)(void *argument, size_t size), void *argument, size_t size,
		const struct cpuclk_bench_options *options, struct cpuclk_bench_result *result);

#endif
