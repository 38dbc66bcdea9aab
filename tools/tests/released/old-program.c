// SPDX-License-Identifier: GPL-2.0-only
/*
 * A user of the first release. It is compiled against that release's header, which lies beside it,
 * and asks the shared library for that release's versions of the functions.
 */
#include <stdio.h>
#include <string.h>

#include "cpuclk.h"

__asm__(".symver cpuclk_open, cpuclk_open@CPUCLK_1\n"
	".symver cpuclk_begin, cpuclk_begin@CPUCLK_1\n"
	".symver cpuclk_end, cpuclk_end@CPUCLK_1\n"
	".symver cpuclk_close, cpuclk_close@CPUCLK_1\n"
	".symver cpuclk_strerror, cpuclk_strerror@CPUCLK_1");

/* Prints the result of a region of 100 million instructions, or the error. */
int main(int argc, char **argv)
{
	struct {
		struct cpuclk_result result;
		char after[8];
	} frame = { .after = "intact" };
	const struct cpuclk_result *result = &frame.result;
	struct cpuclk *clk;
	int error = cpuclk_open(&clk, argc > 1 && !strcmp(argv[1], "rdpmc") ? CPUCLK_RDPMC : 0);

	error = error ?: cpuclk_begin(clk);
	for (int round = 0; round < 250000; round++)
		__asm__ __volatile__(".fill 398, 1, 0x90");
	error = error ?: cpuclk_end(clk, &frame.result);
	cpuclk_close(clk);
	if (error)
		return !!printf("error %d: %s\n", error, cpuclk_strerror(error));
	printf("%lu %lu %lu %lu %lu %lu %s\n", result->cycles, result->ref_cycles, result->elapsed_ns,
	       result->overhead_cycles, result->estimated_cycles + result->estimated_ref_cycles,
	       result->flags & (CPUCLK_ESTIMATED | CPUCLK_REF_UNKNOWN | CPUCLK_USER_ONLY), frame.after);
	return 0;
}
