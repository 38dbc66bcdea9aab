// SPDX-License-Identifier: GPL-2.0-only
/*
 * cpuclk_bench() by the method "timed", under a clock that drifts. The model cannot be timed and
 * silicon does not drift to order, so the linker gives the library a made-up core and its time.
 */
#include <math.h>

#include "check.h"
#include "lib/cpuclk.h"
#include "lib/system/clock.h"
#include "lib/timed/timed.h"

#define TRUE_CYCLES	3000
#define READ_CYCLES	600
#define TIMING_CYCLES	2000000

__typeof__(clock_gettime) __wrap_clock_gettime;
__typeof__(timed_measure) __wrap_timed_measure;
__typeof__(timed_ramp_up) __wrap_timed_ramp_up;

static double now_ns, core_ghz, ghz_per_ms;

static void spend(double cycles)
{
	double ns = cycles / core_ghz;

	now_ns += ns;
	core_ghz += ghz_per_ms * ns / 1e6;
}

int __wrap_clock_gettime(clockid_t clock __attribute__((unused)), struct timespec *now)
{
	spend(READ_CYCLES);
	*now = (struct timespec){ (uint64_t)now_ns / NS_PER_S, (uint64_t)now_ns % NS_PER_S };
	return 0;
}

int __wrap_timed_measure(uint64_t budget_ns __attribute__((unused)), struct timed_clock *clock)
{
	spend(TIMING_CYCLES / 2);
	*clock = (struct timed_clock){ .hz = core_ghz * 1e9, .tsc_hz = 2.7e9 };
	spend(TIMING_CYCLES / 2);
	return 0;
}

void __wrap_timed_ramp_up(uint64_t limit_ns)
{
	now_ns += limit_ns;
}

static void work(void *argument __attribute__((unused)))
{
	spend(TRUE_CYCLES);
}

static void drift_cancels(const char *name, double first_ghz, double slope)
{
	const struct cpuclk_bench_options options = { .method = CPUCLK_METHOD_TIMED };
	struct cpuclk_bench_result result;

	story = name;
	core_ghz = first_ghz;
	ghz_per_ms = slope;
	CHECK(!cpuclk_bench(work, NULL, &options, &result));
	printf("%s: %.0f cycles, from %.2f to %.2f GHz\n", name, result.cycles, first_ghz, core_ghz);
	CHECK(!slope || fabs(core_ghz / first_ghz - 1) > 0.1);
	CHECK(fabs(result.cycles / TRUE_CYCLES - 1) < 0.01);
	CHECK(result.flags & CPUCLK_ESTIMATED);
}

int main(void)
{
	drift_cancels("steady", 3, 0);
	drift_cancels("rising", 2.5, 0.01);
	drift_cancels("falling", 3.5, -0.012);
	return 0;
}
