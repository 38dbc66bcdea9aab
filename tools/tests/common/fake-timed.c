// SPDX-License-Identifier: GPL-2.0-only
/* The model cannot be timed. In build/cpuclk-timed, TIMED_MHZ stands in for a real result. */
#include <stdlib.h>

#include "lib/timed/timed.h"

__typeof__(timed_measure) __real_timed_measure, __wrap_timed_measure;

int __wrap_timed_measure(uint64_t budget_ns, struct timed_clock *clock)
{
	int error = __real_timed_measure(budget_ns, clock);
	const char *mhz = getenv("TIMED_MHZ");

	if (mhz)
		*clock = (struct timed_clock){ .hz = atof(mhz) * 1e6 };
	return mhz ? 0 : error;
}
