// SPDX-License-Identifier: MIT
#include <errno.h>

#include "backend.h"
#include "tsc.h"

int tsc_choose_hz(enum method wanted, uint64_t *hz, struct method_choice *choice)
{
	return backend_choose(JOB_TSC_HZ, wanted, hz, choice);
}

int cpuclk_tsc_hz(uint64_t *hz)
{
	struct method_choice choice;

	if (!hz)
		return -EINVAL;
	/* The module's error would send the caller to modprobe, for what no method can do here. */
	return tsc_choose_hz(METHOD_AUTO, hz, &choice) ? -ENODATA : 0;
}

uint64_t tsc_best_hz(void)
{
	uint64_t hz;

	return cpuclk_tsc_hz(&hz) ? 0 : hz;
}
