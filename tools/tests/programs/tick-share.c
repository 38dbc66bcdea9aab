// SPDX-License-Identifier: GPL-2.0-only
/* Prints what the kernel's tick and its other chores add to two seconds of work, in ppm. */
#include "model.h"

int main(void)
{
	uint64_t start;

	pin(0);
	start = now_ns();
	burn(5000000);
	printf("%lu\n", (now_ns() - start) / 2000 - 1000000);
	return 0;
}
