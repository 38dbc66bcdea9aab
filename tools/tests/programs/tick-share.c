// SPDX-License-Identifier: GPL-2.0-only
/* Prints what the kernel's tick adds to work on a quiet machine, in ppm: the least of five tries. */
#include "model.h"

int main(void)
{
	uint64_t least_ns = UINT64_MAX, start, took;

	pin(0);
	for (int try = 0; try < 5; try++) {
		start = now_ns();
		burn(250000);
		took = now_ns() - start;
		least_ns = took < least_ns ? took : least_ns;
	}
	printf("%lu\n", least_ns / 100 - 1000000);
	return 0;
}
