// SPDX-License-Identifier: GPL-2.0-only
/* Prints what cpuclk_tsc_hz() gives. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "cpuclk.h"

int main(void)
{
	uint64_t hz;
	int error = cpuclk_tsc_hz(&hz);

	if (error)
		errx(1, "%s", cpuclk_strerror(error));
	if (cpuclk_tsc_hz(NULL) != -EINVAL)
		errx(1, "a null pointer is not refused");
	return printf("%" PRIu64 "\n", hz) < 0;
}
