// SPDX-License-Identifier: GPL-2.0-only
/*
 * The method "timed" under a clock that drifts, and with coarse CPU time. The model cannot be timed
 * and silicon does neither to order, so the linker gives the library a made-up core and its time.
 */
#include <errno.h>
#include <math.h>

#include "check.h"
#include "lib/cpuclk.h"
#include "lib/system/perf_call.h"
#include "lib/system/file.h"
#include "lib/timed/timed.h"

#define TRUE_CYCLES	3000
#define READ_CYCLES	600
#define TIMING_CYCLES	2000000

__typeof__(clock_gettime) __wrap_clock_gettime;
__typeof__(file_open) __wrap_file_open;
__typeof__(perf_open) __wrap_perf_open;
__typeof__(timed_measure) __wrap_timed_measure;
__typeof__(timed_ramp_up) __wrap_timed_ramp_up;

static double now_ns, core_ghz, ghz_per_ms;
static uint64_t cpu_tick_ns = 1;
static bool fails_at_times;

static void spend(double cycles)
{
	double ns = cycles / core_ghz;

	now_ns += ns;
	core_ghz += ghz_per_ms * ns / 1e6;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	uint64_t ns;

	spend(READ_CYCLES);
	ns = now_ns;
	if (clock == CLOCK_THREAD_CPUTIME_ID)
		ns -= ns % cpu_tick_ns;
	*now = (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
	return 0;
}

/* Neither the module nor perf is there, whatever the host has. */
int __wrap_file_open(const char *path __attribute__((unused)))
{
	errno = ENOENT;
	return -1;
}

int __wrap_perf_open(struct perf_event_attr *attr __attribute__((unused)), pid_t task __attribute__((unused)),
		     int cpu __attribute__((unused)), int leader __attribute__((unused)))
{
	return -ENOENT;
}

int __wrap_timed_measure(uint64_t budget_ns __attribute__((unused)), struct timed_clock *clock)
{
	static int tries;
	bool fails = fails_at_times && tries++ % 8 >= 3;

	spend(TIMING_CYCLES / 2);
	*clock = (struct timed_clock){ .hz = fails ? 0 : core_ghz * 1e9, .tsc_hz = 2.7e9 };
	spend(TIMING_CYCLES / 2);
	return fails ? -EAGAIN : 0;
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
	const struct cpuclk_bench_options options = { .method = CPUCLK_METHOD_TIMED, .time_ns = 30000000 };
	struct cpuclk_bench_result result;

	story = name;
	core_ghz = first_ghz;
	ghz_per_ms = slope;
	CHECK(!cpuclk_bench(work, NULL, &options, &result));
	printf("%s: %.0f cycles, from %.2f to %.2f GHz\n", name, result.cycles_mean, first_ghz, core_ghz);
	CHECK(!slope || fabs(core_ghz / first_ghz - 1) > 0.1);
	/* A batch lasts at least 20 ticks. */
	CHECK(fabs(result.cycles / TRUE_CYCLES - 1) < (cpu_tick_ns > 1 ? 0.05 : 0.01));
	CHECK(fabs(result.cycles_mean / TRUE_CYCLES - 1) < (cpu_tick_ns > 1 ? 0.05 : 0.01));
	CHECK(result.flags & CPUCLK_ESTIMATED);
}

/* The outer handle's clock is fresh, and the inner one's has to be timed. */
static void a_nested_handle_adds_nothing(void)
{
	struct cpuclk_result inner_result, outer_result;
	struct cpuclk *inner, *outer;

	story = "nested";
	CHECK(!cpuclk_open(&inner, CPUCLK_ANY) && !cpuclk_open(&outer, CPUCLK_ANY));
	now_ns += 1e8;
	CHECK(!cpuclk_begin(outer) && !cpuclk_begin(inner));
	spend(300000);
	CHECK(!cpuclk_end(inner, &inner_result) && !cpuclk_end(outer, &outer_result));
	CHECK(fabs(outer_result.cycles / 300000.0 - 1) < 0.03);
	/* Long enough for the inner one to time the clock at its end. */
	CHECK(!cpuclk_begin(outer) && !cpuclk_begin(inner));
	spend(9e7);
	CHECK(!cpuclk_end(inner, &inner_result) && !cpuclk_end(outer, &outer_result));
	CHECK(outer_result.cycles - inner_result.cycles < 10000 && !outer_result.resolution_cycles);
	cpuclk_close(inner);
	cpuclk_close(outer);
}

static void coarse_cpu_time_is_declared(void)
{
	struct cpuclk_result result;
	struct cpuclk *clk;

	cpu_tick_ns = 10000000;
	drift_cancels("ticks of 10 ms", 3, 0);
	CHECK(!cpuclk_open(&clk, CPUCLK_ANY) && !cpuclk_begin(clk) && !cpuclk_end(clk, &result));
	CHECK(result.resolution_cycles == 30000000);
	cpuclk_close(clk);
}

int main(void)
{
	drift_cancels("steady", 3, 0);
	a_nested_handle_adds_nothing();
	fails_at_times = true;
	drift_cancels("the chains disagree five times in a row", 3, 0);
	fails_at_times = false;
	drift_cancels("rising", 2.5, 0.01);
	drift_cancels("falling", 3.5, -0.012);
	coarse_cpu_time_is_declared();
	return 0;
}
