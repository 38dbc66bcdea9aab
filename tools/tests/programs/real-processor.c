// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tells the tests, without any of cpuclk's code, whether this host can be timed: the status is 0
 * on silicon with a fine clock. Otherwise it prints why not.
 */
#include <cpuid.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

int main(void)
{
	struct timespec resolution;
	unsigned int leaf, vendor[4] = { 0 };

	/* QEMU's emulator gives this name in the hypervisors' leaf of CPUID. */
	__cpuid(0x40000000, leaf, vendor[0], vendor[1], vendor[2]);
	if (!strcmp((char *)vendor, "TCGTCGTCGTCG"))
		return !!puts("this host is emulated");
	if (clock_getres(CLOCK_MONOTONIC_RAW, &resolution) || resolution.tv_nsec > 1000)
		return !!puts("this host's clock counts ticks");
	return 0;
}
