// SPDX-License-Identifier: GPL-2.0-only
/* What is made of perf's counts: a simulated CPU, whose counters others write. */
#include <math.h>

#include "check.h"
#include "lib/perf/perf_totals.h"

#define MS 1000000ULL

/* The CPU runs at 3 GHz, MPERF at 2 GHz and the TSC at 2.1 GHz. */
static const struct cpuclk_machine machine = {
	.mperf_hz = 2000000000, .tsc_hz = 2100000000, .tsc_stable = true,
};

static struct {
	uint64_t now_ms, idle_ms, aperf, mperf, tsc;
	/* The true and the reported MPERF of the last interval. */
	uint64_t worked, reported;
	/* The core's clock now, over the reference clock. */
	double ratio;
	struct perf_totals totals;
} cpu;

static unsigned int read_now(void)
{
	uint64_t before = cpu.totals.cpu.mperf, ns = cpu.now_ms * MS;
	struct perf_sample sample = {
		.aperf = cpu.aperf, .mperf = cpu.mperf, .tsc = cpu.tsc,
		.raw_before_ns = ns, .raw_after_ns = ns + 20000, .time_ns = ns + 20000,
		.idle_ns = cpu.idle_ms / 10 * 10 * MS, .idle_read_ns = ns,
	};

	if (perf_totals_want_spot_ratio(&cpu.totals, &sample, &machine))
		sample.spot_ratio = cpu.ratio;
	perf_totals_update(&cpu.totals, &sample, &machine);
	cpu.reported = cpu.totals.cpu.mperf - before;
	return cpu.totals.cpu.flags & ~CPUCLK_CPU_COUNTED;
}

static void begin(const char *name)
{
	story = name;
	memset(&cpu, 0, sizeof(cpu));
	cpu.now_ms = 1000;
	cpu.ratio = 1.5;
	cpu.aperf = 3ULL << 40;
	cpu.mperf = 2ULL << 40;
	CHECK(read_now() == CPUCLK_CPU_GAP);
}

/* Both counters are zeroed in about one millisecond of @reset_ms, unless that is 0. */
static void pass(int ms, int percent, int reset_ms)
{
	for (cpu.worked = 0; ms--; cpu.now_ms++) {
		bool works = (int)below(100) < percent;

		cpu.tsc += 2100000;
		cpu.aperf += works * llround(2000000 * cpu.ratio);
		cpu.mperf += works * 2000000;
		cpu.worked += works * 2000000;
		cpu.idle_ms += !works;
		if (reset_ms && cpu.now_ms % reset_ms == 0)
			cpu.aperf = 0, cpu.mperf = 0;
	}
}

#define MARKED (CPUCLK_CPU_GAP | CPUCLK_CPU_RESET)

static void one_write(const char *name, uint64_t *counter, uint64_t value)
{
	begin(name);
	pass(500, 100, 0);
	*counter = value;
	pass(500, 100, 0);
	CHECK(read_now() == MARKED && !cpu.reported && cpu.totals.cpu.resets == 1);
	pass(1000, 50, 0);
	CHECK(!read_now() && cpu.reported == cpu.worked && cpu.totals.cpu.freq_khz == 3000000);
}

static void aperf_alone_again_and_again(void)
{
	begin("APERF alone is zeroed, and stands higher at each read");
	for (int tail_ms = 50; tail_ms < 300; tail_ms += 50) {
		pass(1000 - tail_ms, 100, 0);
		cpu.aperf = 0;
		pass(tail_ms, 100, 0);
		CHECK(read_now() == MARKED);
	}
}

static void aperf_alone_since_before_the_start(void)
{
	begin("APERF alone is zeroed every 20 ms, and never falls between two reads");
	cpu.aperf = 0;
	cpu.totals.has_last = false;
	read_now();
	for (int tail_ms = 2; tail_ms < 20; tail_ms += 2) {
		pass(500, 100, 0);
		cpu.aperf = tail_ms * 3000000;
		CHECK(read_now() == MARKED && !cpu.totals.cpu.freq_khz);
	}
}

static void a_real_crawl_is_believed(void)
{
	begin("the clock falls to 100 MHz, and stays there");
	pass(500, 100, 0);
	CHECK(!read_now());
	cpu.ratio = 0.05;
	pass(500, 100, 0);
	CHECK(!read_now() && cpu.totals.cpu.freq_khz == 100000);
}

/* Each loss is too small for /proc/stat to show, and the counters never fall. */
static void small_losses(void)
{
	int reads = 0;

	begin("2% busy, and zeroed just before each read");
	cpu.aperf = 0;
	cpu.mperf = 0;
	cpu.totals.has_last = false;
	read_now();
	do {
		pass(1000, 2, 0);
		cpu.aperf = 0;
		cpu.mperf = 0;
	} while (read_now() != MARKED && ++reads < 10);
	CHECK(reads < 6);
	story = "and then with a little more left at each read";
	for (int left_ms = 2; left_ms < 8; left_ms += 2) {
		pass(1000, 2, 0);
		cpu.aperf = left_ms * 3000000;
		cpu.mperf = left_ms * 2000000;
		CHECK(read_now() == MARKED);
	}
}

static void an_idle_cpu_recovers(void)
{
	int marked = 0;

	begin("one reset, and then no work");
	cpu.mperf = 0;
	for (int i = 0; i < 20; i++) {
		pass(1000, 0, 0);
		marked += read_now() == MARKED;
	}
	CHECK(marked <= 12 && cpu.totals.cpu.resets == 1 && !strcmp(cpu.totals.cpu.state, "idle"));
}

static void the_tsc_is_set_back(void)
{
	begin("the TSC is set back by 10 ms");
	pass(1000, 50, 0);
	cpu.tsc -= 21000000;
	CHECK(read_now() == CPUCLK_CPU_GAP && !cpu.totals.cpu.resets);
}

static void no_false_resets(void)
{
	int interval_ms = PICK(((int []){ 1, 10, 100, 1000 }));

	begin("nobody writes");
	for (int i = 0; i < 50; i++) {
		pass(interval_ms, PICK(((int []){ 0, 1, 50, 100 })), 0);
		CHECK(!read_now() && cpu.reported == cpu.worked);
	}
}

/* The resets began before the first read, so that no count has to fall. */
static void no_wrong_numbers(void)
{
	int reset_ms = 5 + below(2000), percent = 20 + below(81);

	begin("hidden resets");
	pass(reset_ms, percent, reset_ms);
	cpu.totals.has_last = false;
	read_now();
	for (int i = 0; i < 20; i++) {
		pass(1000, percent, reset_ms);
		CHECK(read_now() == MARKED ? !cpu.reported : cpu.reported == cpu.worked);
	}
}

int main(void)
{
	seed_cases();
	one_write("MPERF is zeroed", &cpu.mperf, 0);
	one_write("APERF is zeroed", &cpu.aperf, 0);
	one_write("MPERF leaps", &cpu.mperf, (2ULL << 40) + 1100000000);
	one_write("APERF leaps", &cpu.aperf, 1ULL << 50);
	aperf_alone_again_and_again();
	aperf_alone_since_before_the_start();
	a_real_crawl_is_believed();
	small_losses();
	an_idle_cpu_recovers();
	the_tsc_is_set_back();
	for (int round = 0; round < 40; round++) {
		no_false_resets();
		no_wrong_numbers();
	}
	return 0;
}
